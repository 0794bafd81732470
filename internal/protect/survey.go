package protect

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// limits bound one pass over a project.
type limits struct {
	entries int // names read from folders
	records int // files recorded
	bytes   int // hashed; past it, any touch counts as a change
	mounts  int
}

var defaultLimits = limits{entries: 500_000, records: 20_000, bytes: 64 << 20, mounts: 400}

// A survey is one pass over the places that the sandbox can write.
type survey struct {
	roots        []string // the workspace first
	limits, left limits
	visited      map[visit]bool
	ahead        map[string]listing

	records   map[string]record
	mounts    map[string]treatment
	unmounted int
	unread    map[string]bool // folders that we may not list
	cutShort  bool
}

type visit struct {
	as, path, workTree string
	how                treatment
}

type record struct {
	mode     fs.FileMode
	touched  time.Time
	content  string              // a hash, a link's target, or "" if not read
	settings map[string][]string // of a git config file
}

func newSurvey(roots []string, budget limits) *survey {
	return &survey{
		roots: roots, limits: budget, left: budget, ahead: map[string]listing{},
		visited: map[visit]bool{}, records: map[string]record{}, mounts: map[string]treatment{}, unread: map[string]bool{},
	}
}

// run goes breadth first, and dependencies last, so that a limit cuts off what matters least.
func (s *survey) run() {
	top := s.roots[0]
	queue := []string{top}
	s.repository(filepath.Join(top, ".git"), readOnly)
	for _, outside := range s.roots[1:] {
		s.gitDir(outside, top, readOnly)
		if within(top, outside) { // a bare repository that holds its worktrees
			queue = append(queue, outside)
		}
	}
	var dependencies []string
	for ; len(queue) > 0; queue = queue[1:] {
		folder := queue[0]
		if folder != top && dependencyFolders[filepath.Base(folder)] {
			dependencies = append(dependencies, folder)
			continue
		}
		s.readAhead(queue)
		for _, entry := range s.search(folder, readOnly) {
			// The project may be on a file system that ignores case.
			switch name := strings.ToLower(entry.Name()); {
			case isSettings(name):
				s.add(filepath.Join(folder, entry.Name()), readOnly)
			case sharedFolders[name] != nil:
				queue = append(queue, s.sharedFolder(filepath.Join(folder, entry.Name()), sharedFolders[name])...)
			case entry.IsDir() && filepath.Join(folder, entry.Name()) != top:
				queue = append(queue, filepath.Join(folder, entry.Name()))
			}
		}
	}
	for queue := dependencies; len(queue) > 0; queue = queue[1:] {
		s.readAhead(queue)
		for _, entry := range s.search(queue[0], watch) {
			if entry.IsDir() {
				queue = append(queue, filepath.Join(queue[0], entry.Name()))
			}
		}
	}
}

// search deals with a repository in folder, and returns the other entries.
func (s *survey) search(folder string, how treatment) []fs.DirEntry {
	return slices.DeleteFunc(s.list(folder), func(entry fs.DirEntry) bool {
		// Git takes any folder with the right contents for a bare repository.
		if strings.EqualFold(entry.Name(), "HEAD") && isGitDir(folder) {
			s.gitDir(folder, folder, watch)
		}
		if strings.EqualFold(entry.Name(), ".git") {
			s.repository(filepath.Join(folder, ".git"), how)
		}
		return entry.Name() == ".git"
	})
}

// sharedFolder returns the folders in it that are still to be searched.
func (s *survey) sharedFolder(folder string, written map[string]bool) (search []string) {
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		s.add(folder, readOnly)
		return nil
	}
	s.mount(folder, pin)
	for _, entry := range s.list(folder) {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.Name() == "package.json": // opencode rewrites it at start, and installs what it lists
			s.add(path, watch)
		case !written[entry.Name()]:
			s.add(path, readOnly)
		case entry.IsDir():
			search = append(search, path)
		}
	}
	return search
}

func (s *survey) writable(path string) bool {
	return slices.ContainsFunc(s.roots, func(root string) bool { return within(path, root) })
}

func (s *survey) first(v visit) bool {
	seen := s.visited[v]
	s.visited[v] = true
	return !seen
}

func (s *survey) mount(path string, how treatment) {
	if how == watch || s.mounts[path] >= how || !s.writable(path) || slices.Contains(s.roots, path) || !exists(path) {
		return
	}
	if s.left.mounts == 0 {
		s.unmounted++
		return
	}
	s.left.mounts--
	s.mounts[path] = how
}

// add treats a file, or a folder with all that it holds.
func (s *survey) add(path string, how treatment) {
	if s.writable(path) && !slices.Contains(s.roots, path) && s.first(visit{as: "file", path: path, how: how}) {
		s.mount(path, how)
		s.record(path, how)
	}
}

func (s *survey) record(path string, how treatment) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		if !missing(err) {
			s.unread[filepath.Dir(path)] = true
		}
	case info.IsDir():
		for _, entry := range s.list(path) {
			// Git never runs the samples that it puts in each new repository.
			if name := entry.Name(); filepath.Base(path) != "hooks" || !strings.HasSuffix(name, ".sample") {
				s.record(filepath.Join(path, name), how)
			}
		}
	case s.left.records == 0:
		s.cutShort = true
	default:
		s.left.records--
		r := record{mode: info.Mode(), touched: touched(info), settings: s.records[path].settings}
		if link, err := os.Readlink(path); err == nil {
			r.content = link
			s.add(locate(filepath.Dir(path), link), how)
		} else if content, ok := s.read(path); ok {
			sum := sha256.Sum256(content)
			r.content = string(sum[:])
		}
		s.records[path] = r
	}
}

func (s *survey) read(path string) ([]byte, bool) {
	if s.left.bytes <= 0 {
		return nil, false
	}
	content, err := readSmall(path)
	s.left.bytes -= len(content)
	return content, err == nil
}
