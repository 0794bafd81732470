package protect

import (
	"path/filepath"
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
