package guest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"drawbar/internal/discover/host"
)

const (
	maxCopies   = 20_000
	maxCopySize = 16 << 20
)

var errPlanted = errors.New("it leads through the project to a place outside it")

// planted reports whether the agent could have made source a link to one of the user's other files.
func (s *seeder) planted(source string) bool {
	return s.host.InProject(source) && !s.host.InProject(host.Resolve(source))
}

func (s *seeder) leadsToSecrets(source string) bool {
	resolved := host.Resolve(source)
	return s.planted(source) || s.secrets.holds(resolved) || s.secrets.within(resolved)
}

// copyTree copies a file, or a folder of items such as skills. People link
// folders and items to wherever they keep them, so those links are followed. An
// item may be a stranger's, so a link inside one is followed only within it.
func (s *seeder) copyTree(source, name string) {
	entries, err := os.ReadDir(source)
	if err != nil || s.leadsToSecrets(source) {
		s.copyItem(source, name)
		return
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") { // such as the skills that Codex installs itself
			s.copyItem(filepath.Join(source, entry.Name()), path.Join(name, entry.Name()))
		}
	}
}

func (s *seeder) copyItem(source, name string) {
	item := host.Resolve(source)
	if s.leadsToSecrets(source) {
		s.once(name, fmt.Sprintf("%q is left out of the sandbox: it may lead to credentials", source))
		return
	}
	_ = filepath.WalkDir(item, func(file string, entry fs.DirEntry, err error) error {
		copied := name + file[len(item):]
		switch {
		case err != nil:
			s.check(file, err)
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", ".venv", "__pycache__"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
		case secretFile().MatchString(entry.Name()):
			s.once(copied, fmt.Sprintf("%q is left out of the sandbox: files of that name hold credentials", file))
		case len(s.now.Files) >= maxCopies:
			s.once("", fmt.Sprintf("only the first %d files of your rules and skills are in the sandbox", maxCopies))
			return fs.SkipAll
		case entry.Type() == fs.ModeSymlink && !host.Within(host.Resolve(file), item) && !host.Within(host.Resolve(file), "/nix/store"):
			s.once(copied, fmt.Sprintf("%q is left out of the sandbox: it is a link out of its folder", file))
		default:
			s.check(file, s.copyFile(file, copied))
		}
		return nil
	})
}

// copyFile does nothing if neither side has changed since the last run.
func (s *seeder) copyFile(source, name string) error {
	info, err := os.Stat(source)
	switch {
	case host.Missing(err) || err == nil && !info.Mode().IsRegular():
		return nil
	case err != nil:
		return err
	case info.Size() > maxCopySize:
		s.once(name, fmt.Sprintf("%q is left out of the sandbox: it is larger than %d MiB", source, maxCopySize>>20))
		return nil
	}
	state := stamp{Source: source + " " + version(info)}
	if existing, ok := s.home.stat(name); ok {
		state.Copy = version(existing)
	}
	if state != s.before.Files[name] {
		data, err := host.ReadOpened(os.OpenFile(source, host.ReadFlags, 0))
		if err != nil {
			return err
		}
		if utf8.Valid(data) {
			data = []byte(withoutTokens(string(data)))
		}
		if err := s.home.write(name, data, 0o600|info.Mode()&0o100); err != nil {
			return err
		}
		if written, ok := s.home.stat(name); ok {
			state.Copy = version(written)
		}
	}
	s.now.Files[name] = state
	return nil
}

func version(info fs.FileInfo) string {
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode())
}
