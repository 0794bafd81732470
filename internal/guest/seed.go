package guest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"drawbar/internal/discover/host"
	"drawbar/internal/login"
	"drawbar/internal/plain"
)

// Seed is what is left to do after [SeedHome].
type Seed struct {
	ReadOnly []string // host paths to bind read-only, each at its own path
	Problems []string // for the person; safe to print
}

// ledgerFile is in the private HOME. An agent that edits it changes only what
// happens to files that it could edit anyway.
const ledgerFile = ".drawbar-seed.json"

// A ledger says what a run seeded, so that the next can tell the host's part of
// the private HOME from the agent's.
type ledger struct {
	Files    map[string]stamp
	Settings map[string]map[string]any
	Told     map[string]string // by file, what the person has been told was left out
}

// A stamp tells whether either side of a copy has changed.
type stamp struct{ Source, Copy string }

type seeder struct {
	Seed
	host        Host
	home        private
	secrets     secretPlaces
	logins      []host.Login
	before, now ledger
}

// SeedHome brings the user's agent settings, rules and git identity into
// privateHome, which the sandbox sees at h.Home. Everything is a copy, with secrets
// taken out. What the host defines is set again on every call; what the agent added is kept.
//
// The supply's settings are laid over their files in the same way, and its files for HOME are written whole.
//
// An error means that privateHome is unusable. A file that is, is a problem in the Seed.
func SeedHome(h Host, privateHome string, supply login.Supply) (Seed, error) {
	if err := os.MkdirAll(privateHome, 0o700); err != nil {
		return Seed{}, fmt.Errorf("make the private HOME: %w", err)
	}
	root, err := os.OpenRoot(privateHome)
	if err != nil {
		return Seed{}, fmt.Errorf("open the private HOME: %w", err)
	}
	defer root.Close()

	s := &seeder{host: h, home: private{root}, secrets: secretPlacesOf(h), logins: supply.Settings}
	s.now = ledger{map[string]stamp{}, map[string]map[string]any{}, map[string]string{}}
	recorded, _ := s.home.read(ledgerFile)
	_ = host.DecodeJSON(recorded, &s.before) // without it everything is seeded anew

	for _, tool := range tools {
		s.seedTool(tool)
	}
	s.seedGit()
	s.seedText(".profile", []byte(loginProfile))
	for name, content := range supply.Home {
		s.seedLogin(name, content)
	}
	for name := range s.before.Files {
		if _, still := s.now.Files[name]; !still {
			s.home.remove(name)
		}
	}

	if record, err := json.Marshal(s.now); err == nil && !bytes.Equal(record, recorded) {
		s.check(ledgerFile, s.home.write(ledgerFile, record, 0o600))
	}
	return s.Seed, nil
}

func (s *seeder) seedTool(t tool) {
	dir := t.hostDir(s.host)
	for _, file := range t.settings {
		s.seedSettings(filepath.Join(dir, file.name), path.Join(t.dir, file.name), file)
	}
	for name, keep := range t.lines {
		s.seedLines(filepath.Join(dir, name), path.Join(t.dir, name), keep)
	}
	for _, pattern := range t.copies {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			s.copyTree(filepath.Join(dir, name), path.Join(t.dir, name))
		}
	}
	for _, pattern := range t.readOnly {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			source := filepath.Join(dir, name)
			// A stranger's repository may hold a link to anywhere, and .git a token in a URL.
			direct := host.Resolve(source) == filepath.Join(host.Resolve(dir), name)
			if direct && path.Base(name) != ".git" && isDir(source) && !s.secrets.exposedBy(source) {
				s.ReadOnly = append(s.ReadOnly, source)
			}
		}
	}
}

// seedText writes a file that we made from the host's. The agent's edits to it
// last until the host's changes.
func (s *seeder) seedText(name string, text []byte) {
	if len(text) == 0 {
		return
	}
	made := stamp{Source: fmt.Sprintf("%x", sha256.Sum256(text))}
	if _, there := s.home.stat(name); there && s.before.Files[name] == made || s.check(name, s.home.write(name, text, 0o600)) {
		s.now.Files[name] = made
	}
}

// seedLogin writes a file of decoys. A log-out inside the sandbox lasts only for that run.
func (s *seeder) seedLogin(name string, content []byte) {
	if existing, _ := s.home.read(name); bytes.Equal(existing, content) || s.check(name, s.home.write(name, content, 0o600)) {
		s.now.Files[name] = stamp{}
	}
}

// readHost returns a settings file of the host, or nothing if it has none.
func (s *seeder) readHost(source string) ([]byte, error) {
	if s.planted(source) {
		return nil, errPlanted
	}
	data, err := host.ReadText(source)
	if host.Missing(err) {
		return nil, nil
	}
	return data, err
}

// check reports whether err is nil, and makes it a problem if not.
func (s *seeder) check(name string, err error) bool {
	if err != nil {
		s.problem("bring %q into the sandbox's HOME: %v", name, err)
	}
	return err == nil
}

// once tells the person of something that is meant to be so, and only when it is news.
func (s *seeder) once(name, message string) {
	if s.now.Told[name] = plain.Line(message); s.before.Told[name] != s.now.Told[name] {
		s.problem("%s", message)
	}
}

func (s *seeder) problem(format string, args ...any) {
	s.Problems = append(s.Problems, plain.Line(fmt.Sprintf(format, args...)))
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
