package protect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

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
		} else if detail := changedSettings(old, now); old.differs(now) && !p.routine(path, old, now) {
			report(Changed, path, detail)
		}
	}
	for path, now := range after.records {
		_, known := before.records[path]
		if !known && (!before.cutShort || p.touchedSince(path)) && !p.routine(path, record{}, now) {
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

// routine reports a change that everyday tools make all the time and that runs nothing.
func (p *Plan) routine(path string, old, now record) bool {
	for _, state := range editorState {
		// Where the sandbox could not write, it was the editor.
		if at := strings.Index(path, state); at >= 0 && p.before.mounts[filepath.Dir(path[:at+len(state)])] == readOnly {
			return true
		}
	}
	dir, name := filepath.Split(path)
	if dir = filepath.Clean(dir); old.mode == 0 && now.mode.IsRegular() && (name == "commondir" || name == "gitdir") {
		// A new worktree, whose .git file is reported.
		return filepath.Dir(dir) == filepath.Join(commonDirOf(dir), "worktrees") && old.content == ""
	}
	return false
}

// inertSetting matches what git init, clone and push -u write.
var inertSetting = regexp.MustCompile(`^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks)|remote\..*\.fetch|branch\..*\.merge)$`)

// changedSettings names the keys that differ in a git config file. Values may be secret.
func changedSettings(old, now record) string {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(now.settings)) {
		if old.settings[key] != now.settings[key] && !inertSetting.MatchString(key) {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return ""
	}
	return "sets " + strings.Join(keys, ", ")
}
