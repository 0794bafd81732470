package protect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"drawbar/internal/lazy"
	"drawbar/internal/plain"
)

// Kind is what happened to a path.
type Kind string

// Unchecked marks a folder that could hold changes we did not see.
const (
	Created   Kind = "created"
	Changed   Kind = "changed"
	Removed   Kind = "removed"
	Unchecked Kind = "unchecked"
)

// Change is a difference in a file that can run on the host. It may be the
// person's own edit: nothing records who made it.
type Change struct {
	Kind   Kind
	Path   string // relative to the workspace if within it, else absolute
	Detail string
}

// String is one line that is safe for a terminal.
func (c Change) String() string {
	line := string(c.Kind) + " " + plain.Line(c.Path)
	if c.Detail != "" {
		line += " (" + plain.Clip(plain.Line(c.Detail), 200) + ")"
	}
	return line
}

// Changes compares the workspace with the survey. Call it once nothing in the sandbox still runs.
func (p *Plan) Changes() ([]Change, error) {
	if p.before == nil {
		return nil, errors.New("look for changes: the plan did not come from a survey")
	}
	before, top := p.before, p.before.roots[0]
	if _, err := os.Stat(top); err != nil {
		return nil, fmt.Errorf("look for changes in %q: %w", top, err)
	}
	after := newSurvey(before.roots, before.limits)
	after.run()
	var changes []Change
	report := func(kind Kind, path, detail string) {
		if p.byEditor(path) {
			return
		}
		if within(path, top) {
			path, _ = filepath.Rel(top, path)
		}
		changes = append(changes, Change{kind, path, detail})
	}
	if after.cutShort {
		report(Unchecked, top, "too many files: the deepest folders were not searched")
	}
	for folder := range after.unread {
		if !before.unread[folder] || p.touchedSince(folder) {
			report(Unchecked, folder, "it cannot be read")
		}
	}
	// What was recorded is compared even if it is now out of reach or out of use.
	after.left = before.limits
	for path, old := range before.records {
		if _, ok := after.records[path]; !ok {
			after.record(path, watch)
		}
		if now, ok := after.records[path]; !ok {
			report(Removed, path, "")
		} else if old.differs(now) {
			report(Changed, path, changedSettings(old, now))
		}
	}
	for path, now := range after.records {
		_, known := before.records[path]
		if !known && (!before.cutShort || p.touchedSince(path)) && !p.byWorktreeAdd(path, after) && !isPlaceholder(path) {
			report(Created, path, changedSettings(record{}, now))
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind)) })
	return changes, nil
}

// timestampSlack allows for the coarse clock that stamps files.
const timestampSlack = 20 * time.Millisecond

func (p *Plan) touchedSince(path string) bool {
	info, err := os.Lstat(path)
	return err != nil || touched(info).After(p.began.Add(-timestampSlack))
}

func (r record) differs(now record) bool {
	if r.content == "" || now.content == "" {
		return r.mode != now.mode || !r.touched.Equal(now.touched)
	}
	return r.mode != now.mode || r.content != now.content
}

// byEditor reports an open editor's own state, in a folder that the sandbox could not write.
func (p *Plan) byEditor(path string) bool {
	return slices.ContainsFunc(editorState, func(state string) bool {
		project, _, found := strings.Cut(path, "/.idea/"+state)
		return found && p.before.mounts[project+"/.idea"] == readOnly
	})
}

// byWorktreeAdd reports a new file that comes with any new worktree: git's
// own pointers, and exact copies of the workspace's files. Its .git file is reported.
func (p *Plan) byWorktreeAdd(path string, after *survey) bool {
	now, top := after.records[path], after.roots[0]
	if !now.mode.IsRegular() || now.content == "" {
		return false
	}
	dir := filepath.Dir(path)
	if name := filepath.Base(path); name == "commondir" || name == "gitdir" {
		return filepath.Dir(dir) == filepath.Join(commonDirOf(dir), "worktrees")
	}
	for ; within(dir, top) && dir != top; dir = filepath.Dir(dir) {
		if dotGit := filepath.Join(dir, ".git"); dotGit != path && after.records[dotGit].content != "" {
			return p.before.records[dotGit].content == "" && p.before.records[top+path[len(dir):]].content == now.content
		}
	}
	return false
}

// isPlaceholder reports the empty file that Claude Code's own sandbox leaves behind.
func isPlaceholder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0 && filepath.Base(path) == "config.worktree"
}

// inertSetting matches what git init, clone and push -u write.
var inertSetting = lazy.Regexp(`^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks)|remote\..*\.fetch|branch\..*\.merge)$`)

// changedSettings names the keys that differ in a git config file. Values may be secret.
func changedSettings(old, now record) string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(now.settings)) {
		if !slices.Equal(old.settings[key], now.settings[key]) && !inertSetting().MatchString(key) {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return ""
	}
	return "sets " + strings.Join(keys, ", ")
}
