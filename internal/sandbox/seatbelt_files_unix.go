//go:build unix

package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const macRoots = "/etc/ssl/cert.pem"

// Path returns where a file that namespaces show in /run/drawbar is here, such as [CAFile].
func (s *Seatbelt) Path(name string) string { return filepath.Join(s.files(), filepath.Base(name)) }

// TempDir returns the command's TMPDIR, which is removed at the end.
func (s *Seatbelt) TempDir() string { return filepath.Join(s.folder, "tmp") }

func (s *Seatbelt) files() string { return filepath.Join(s.folder, "files") }

func (s *Seatbelt) writeFiles(spec Spec) error {
	roots, _ := os.ReadFile(macRoots) // every server that the command meets is the proxy, so ours is enough
	files := map[string][]byte{CAFile: spec.CA, BundleFile: slices.Concat(roots, []byte("\n"), spec.CA)}
	maps.Copy(files, spec.Files)
	for _, folder := range []string{s.files(), s.TempDir()} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			return err
		}
	}
	for name, content := range files {
		if filepath.Dir(name) != filepath.Dir(CAFile) {
			return fmt.Errorf("Seatbelt cannot put a file at %q", name)
		}
		if err := os.WriteFile(s.Path(name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// linkIntoHome makes what is shown of the real home folder appear in the private one, where
// tools look for it. What the agent has put in a link's place stays, and no link of its is followed out.
func linkIntoHome(spec Spec, shown []string) error {
	private, err := os.OpenRoot(spec.PrivateHome)
	if err != nil {
		return err
	}
	defer private.Close()
	for _, name := range slices.Sorted(slices.Values(slices.Concat(spec.ReadOnly, spec.Writable))) {
		below, err := filepath.Rel(spec.Home, name)
		if err == nil && filepath.IsLocal(below) && slices.Contains(shown, canonical(name)) && private.MkdirAll(filepath.Dir(below), 0o700) == nil {
			_ = private.Symlink(name, below)
		}
	}
	return nil
}
