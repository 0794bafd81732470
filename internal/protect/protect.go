// Package protect finds the files in a project that later run on the host: git
// hooks and config, and the settings of shells, editors and agents.
//
// [Survey] says which of them the sandbox must make read-only. A mount cannot
// guard a file that does not exist yet, so [Plan.Changes] looks again at exit.
// The package writes nothing, runs no program, and trusts nothing that it reads.
package protect

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Plan is what to ask of the sandbox for one workspace. Paths are absolute.
type Plan struct {
	// Protected paths exist and are to be read-only.
	Protected []string
	// Pinned folders stay writable, but must keep their names.
	Pinned []string
	// Writable holds the git directory, if it lies outside the workspace.
	Writable []string
	// ReadOnly holds the .git files of the repository's other worktrees. Without
	// them git takes those worktrees for deleted, and prunes their index and HEAD.
	ReadOnly []string
	// Notes tell the person what will not work or is not protected. They are safe for a terminal.
	Notes []string

	before *survey
	began  time.Time
}

// Survey records the workspace as it is before a run.
func Survey(workspace string) (*Plan, error) {
	return surveyWithin(workspace, defaultLimits)
}

func surveyWithin(workspace string, budget limits) (*Plan, error) {
	top, err := realFolder(workspace)
	if err != nil {
		return nil, fmt.Errorf("survey %q: %w", workspace, err)
	}
	plan := &Plan{began: time.Now()}
	if outside, note := outsideGitDir(top); outside != "" {
		plan.Writable = []string{outside}
	} else if note != "" {
		plan.Notes = append(plan.Notes, note)
	}
	s := newSurvey(append([]string{top}, plan.Writable...), budget)
	s.run()
	plan.before = s
	if gitDir := gitDirOf(filepath.Join(top, ".git")); gitDir != "" && s.writable(commonDirOf(gitDir)) {
		plan.ReadOnly = s.otherWorktrees(commonDirOf(gitDir))
		plan.Notes = append(plan.Notes, s.exposedLogins(filepath.Join(commonDirOf(gitDir), "config"))...)
	}
	for _, path := range slices.Sorted(maps.Keys(s.mounts)) {
		if s.mounts[path] == pin {
			plan.Pinned = append(plan.Pinned, path)
		} else {
			plan.Protected = append(plan.Protected, path)
		}
	}
	if s.unmounted > 0 {
		plan.Notes = append(plan.Notes, fmt.Sprintf("%d deeper settings files stay writable; changes to them are reported at exit", s.unmounted))
	}
	return plan, nil
}

// WorkspaceOf returns the top of the git work tree that holds dir, or else dir
// itself, with links resolved. It is never home or a folder above it.
func WorkspaceOf(dir, home string) (string, error) {
	start, err := realFolder(dir)
	if err != nil {
		return "", fmt.Errorf("find the workspace of %q: %w", dir, err)
	}
	if !filepath.IsAbs(home) {
		return "", fmt.Errorf("find the workspace of %q: HOME is not set to an absolute path\nhint: set HOME to your home folder", dir)
	}
	if resolved, err := realFolder(home); err == nil {
		home = resolved
	}
	tooWide := func(folder string) bool {
		return folder == filepath.Dir(folder) || within(filepath.Clean(home), folder)
	}
	if tooWide(start) {
		return "", fmt.Errorf("refusing %q as the workspace: it holds your whole home folder\nhint: change to the project's own folder and run again", dir)
	}
	for folder := start; !tooWide(folder); folder = filepath.Dir(folder) {
		if isWorkTree(folder, start) {
			return folder, nil
		}
	}
	return start, nil
}

// isWorkTree ignores a .git that a stranger left in a shared folder such as /tmp.
// A broken one counts, or a run could widen the next one's workspace by breaking its own.
func isWorkTree(folder, start string) bool {
	dotGit, err := os.Lstat(filepath.Join(folder, ".git"))
	if err != nil {
		return false
	}
	project, err := os.Stat(start)
	return err == nil && (owner(dotGit) == owner(project) || owner(dotGit) == os.Geteuid())
}
