package protect

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// repository treats a .git entry and all that it leads to.
func (s *survey) repository(dotGit string, how treatment) {
	info, err := os.Lstat(dotGit)
	if err != nil {
		return
	}
	if info.Mode().Type() == os.ModeSymlink && isDir(dotGit) {
		s.mount(dotGit, how)
		s.records[dotGit] = record{mode: info.Mode(), content: gitDirOf(dotGit)}
	} else if !info.IsDir() {
		s.add(dotGit, how)
	}
	if gitDir := gitDirOf(dotGit); gitDir != "" {
		s.gitDir(gitDir, filepath.Dir(dotGit), how)
	}
}

// gitDir treats a git directory. workTree is "" where it is not known.
func (s *survey) gitDir(dir, workTree string, how treatment) {
	if !s.writable(dir) || !s.first(visit{"git", dir, workTree, how}) {
		return
	}
	s.mount(dir, min(how, pin))
	for _, name := range slices.Sorted(maps.Keys(gitControls)) {
		s.add(locate(dir, name), min(how, gitControls[name]))
	}
	for _, name := range []string{"config", "config.worktree"} {
		s.gitConfig(filepath.Join(dir, name), workTree, how, maxIncludeDepth)
	}
	if common := commonDirOf(dir); common != dir {
		// The back-pointer decides what a later run may write.
		s.add(filepath.Join(dir, "gitdir"), how)
		s.gitDir(common, workTree, how)
	}
	if s.first(visit{as: "parts", path: dir, how: how}) {
		s.gitDirsIn(filepath.Join(dir, "worktrees"), how)
		s.gitDirsIn(filepath.Join(dir, "modules"), how)
	}
}

// gitDirsIn goes down until it meets git directories, since a submodule's name may have slashes.
func (s *survey) gitDirsIn(folder string, how treatment) {
	if info, err := os.Lstat(folder); err != nil {
		return
	} else if !info.IsDir() {
		s.add(folder, watch)
		return
	}
	if exists(filepath.Join(folder, "HEAD")) || exists(filepath.Join(folder, "config")) && !isDir(filepath.Join(folder, "config")) {
		s.gitDir(folder, "", how)
		if isGitDir(folder) {
			return
		}
	}
	s.mount(folder, min(how, pin))
	for _, entry := range s.list(folder) {
		if !entry.Type().IsRegular() {
			s.gitDirsIn(filepath.Join(folder, entry.Name()), how)
		}
	}
}

const maxIncludeDepth = 10 // as in git

// gitConfig treats what a config file leads to.
func (s *survey) gitConfig(file, workTree string, how treatment, depth int) {
	if !s.first(visit{"config", file, workTree, how}) {
		return
	}
	content, ok := s.read(file)
	if !ok {
		s.cutShort = s.cutShort || s.left.bytes <= 0
		return
	}
	settings := map[string][]string{}
	for key, value := range parseConfig(string(content)) {
		s.left.entries, s.left.bytes = s.left.entries-1, s.left.bytes-len(key)
		if s.left.entries <= 0 || s.left.bytes <= 0 {
			s.cutShort = true
			break
		}
		settings[key] = append(settings[key], value)
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(value, "~/") {
			value = home + value[1:]
		}
		switch {
		case value == "":
		case key == "include.path" || strings.HasPrefix(key, "includeif.") && strings.HasSuffix(key, ".path"):
			if included := locate(filepath.Dir(file), value); depth > 0 {
				s.add(included, how)
				s.gitConfig(included, workTree, how, depth-1)
			}
		case workTree == "":
		case key == "core.hookspath":
			s.hooks(locate(workTree, value), workTree, how)
		case key == "core.fsmonitor" && strings.Contains(value, "/"):
			s.add(locate(workTree, value), how)
		}
	}
	if r, ok := s.records[file]; ok {
		r.settings = settings
		s.records[file] = r
	}
}

func (s *survey) hooks(folder, workTree string, how treatment) {
	if !within(workTree, target(folder)) {
		s.add(folder, how)
		return
	}
	for _, name := range hookNames {
		s.add(locate(folder, name), how)
	}
}
