package models

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"drawbar/internal/statefile"
)

const receiptFile = "receipt.json"

// A receipt says what is installed under a name. It outlives the files, so that
// a hub model which is lost comes back from the same commit with the same hashes.
type receipt struct {
	Version string `json:"version"`
	Files   []file `json:"files"`
	Binary  string `json:"binary,omitempty"` // the last build that found the built-in model to be its own
}

// A file is known by its size and a hash.
type file struct {
	Name    string `json:"name"`
	From    string `json:"from,omitempty"` // its path in a repository or an archive
	Size    int64  `json:"size"`
	SHA256  string `json:"sha256"`
	GitBlob string `json:"-"` // all that a hub knows of a small file
}

func sizeOf(files []file) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return size
}

// receipt returns nil if name was never pulled.
func (s *Store) receipt(name Name) (*receipt, error) {
	data, err := os.ReadFile(filepath.Join(s.home(name), receiptFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the receipt of %s: %w", name, err)
	}
	var r receipt
	if json.Unmarshal(data, &r) != nil || !filepath.IsLocal(r.Version) || len(r.Files) == 0 ||
		slices.ContainsFunc(r.Files, func(f file) bool { return !filepath.IsLocal(f.Name) || !sha256Hex().MatchString(f.SHA256) }) {
		return nil, fmt.Errorf("the receipt of %s is damaged\nhint: run `drawbar models rm %[1]s`, and pull it again", name)
	}
	return &r, nil
}

func (s *Store) writeReceipt(name Name, r *receipt) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return statefile.Write(filepath.Join(s.home(name), receiptFile), append(data, '\n'))
}

func (s *Store) folder(name Name, r *receipt) string { return filepath.Join(s.home(name), r.Version) }

// present is the quick check: every file is there, at its size.
func (s *Store) present(name Name, r *receipt) bool {
	return r != nil && (name != Runtime || r.Version == s.release.version) && !slices.ContainsFunc(r.Files, func(f file) bool {
		info, err := os.Stat(filepath.Join(s.folder(name, r), f.Name))
		return err != nil || info.Size() != f.Size
	})
}

// intact is the full check: version is installed, and every file has its hash.
func (s *Store) intact(name Name, r *receipt, version string) bool {
	return s.present(name, r) && r.Version == version && !slices.ContainsFunc(r.Files, func(f file) bool {
		return f.verify(filepath.Join(s.folder(name, r), f.Name)) != nil
	})
}

// verify checks the content at path against the hash that is known, and fills in SHA256.
func (f *file) verify(path string) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	sum, blob := sha256.New(), sha1.New()
	var into io.Writer = sum
	pinned, want := sum, f.SHA256
	if want == "" {
		fmt.Fprintf(blob, "blob %d\x00", f.Size)
		into, pinned, want = io.MultiWriter(sum, blob), blob, f.GitBlob
	}
	if _, err := io.Copy(into, content); err != nil {
		return err
	}
	if got := hex.EncodeToString(pinned.Sum(nil)); got != want {
		return fmt.Errorf("its hash is %s, not the pinned %s", got, want)
	}
	f.SHA256 = hex.EncodeToString(sum.Sum(nil))
	return nil
}

// install moves a finished folder into place. Nothing counts as installed until the receipt names it.
func (s *Store) install(name Name, r *receipt, ready string) error {
	keep := []string{receiptFile, r.Version}
	if before, _ := s.receipt(name); before != nil {
		keep = append(keep, before.Version) // a run that began before an upgrade may restart its worker
	}
	if err := errors.Join(os.MkdirAll(s.home(name), 0o700), os.RemoveAll(s.folder(name, r))); err != nil {
		return err
	}
	if err := os.Rename(ready, s.folder(name, r)); err != nil {
		return err
	}
	if err := s.writeReceipt(name, r); err != nil {
		return err
	}
	entries, _ := os.ReadDir(s.home(name))
	for _, entry := range entries {
		if !slices.Contains(keep, entry.Name()) {
			_ = os.RemoveAll(filepath.Join(s.home(name), entry.Name())) // only space is at stake
		}
	}
	return os.RemoveAll(s.partial(name))
}
