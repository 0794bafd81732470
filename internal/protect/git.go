package protect

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/plain"
)

// pointer reads a file that holds one path, after prefix, and makes it absolute.
func pointer(file, prefix string) string {
	content, err := readSmall(file)
	name, ok := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), prefix)
	if err != nil || !ok || name == "" {
		return ""
	}
	return beside(file, name)
}

func beside(file, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Dir(file) + "/" + name
}

// gitDirOf returns the git directory that a .git folder, link or pointer file stands for.
func gitDirOf(dotGit string) string {
	if isDir(dotGit) {
		return target(dotGit)
	}
	if dir := pointer(dotGit, "gitdir: "); dir != "" {
		return target(dir)
	}
	return ""
}

// commonDirOf returns the folder with the config and hooks that serve gitDir.
func commonDirOf(gitDir string) string {
	if dir := pointer(filepath.Join(gitDir, "commondir"), ""); dir != "" {
		return target(dir)
	}
	return gitDir
}

func isGitDir(dir string) bool {
	common := commonDirOf(dir)
	return exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(common, "objects")) && exists(filepath.Join(common, "refs"))
}

// outsideGitDir returns the folder beyond the workspace that git needs to write.
//
// The project can say anything in its .git file. So the folder must itself name
// the workspace, in a file that no run confined to this workspace could have forged.
// Links in that name are not followed: git writes real paths, and a link may be planted.
func outsideGitDir(workspace string) (dir, note string) {
	dotGit := filepath.Join(workspace, ".git")
	gitDir := gitDirOf(dotGit)
	if gitDir == "" {
		return "", ""
	}
	common := commonDirOf(gitDir)
	if within(gitDir, workspace) && within(common, workspace) {
		return "", ""
	}
	linked := filepath.Dir(gitDir) == filepath.Join(common, "worktrees") && filepath.Clean(pointer(filepath.Join(gitDir, "gitdir"), "")) == dotGit
	submodule := gitDir == common && workTreeOf(gitDir) == workspace
	if (linked || submodule) && !within(gitDir, workspace) && isGitDir(common) && commonDirOf(common) == common && exists(filepath.Join(common, "config")) {
		return common, ""
	}
	return "", "git will not work in the sandbox: .git leads to " + plain.Quote(common) + ", which does not name this folder as its work tree\n" +
		"hint: if the repository is yours, run \"git worktree repair\" here, or set its core.worktree"
}

// workTreeOf returns core.worktree, by which a submodule's git directory names its work tree.
func workTreeOf(gitDir string) (workTree string) {
	content, _ := readSmall(filepath.Join(gitDir, "config"))
	for key, value := range parseConfig(string(content)) {
		if key == "core.worktree" {
			workTree = filepath.Clean(beside(filepath.Join(gitDir, "config"), value))
		}
	}
	return workTree
}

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
