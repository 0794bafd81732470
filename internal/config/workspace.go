package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// An override is one [workspace."FOLDER"] table.
type override struct {
	folder string // symbolic links resolved
	tables *value
}

// overrides lists the workspace tables, having tried each on settings that are thrown away.
func (l *loader) overrides(v *value) ([]override, error) {
	var list []override
	lines := map[string]int{}
	err := eachKey(v, func(item *value) error {
		trial := &loader{settings: Defaults(), dir: l.dir, home: l.home, written: map[string]*value{}}
		fields := trial.topFields()
		if slices.Contains(keysOf(fields), item.key) {
			return item.problem("the folder is missing").withHint(`name it first, as in [workspace."~/src/shop".%s]`, item.key)
		}
		folder, err := l.pathIn(item, item.key)
		if err != nil {
			return err
		}
		// A folder that cannot be resolved is out of reach, so no project is in it.
		if resolved, err := resolve(folder); err == nil {
			folder = resolved
		}
		if folder, err = l.respell(item, folder); err != nil {
			return err
		}
		if line, ok := lines[folder]; ok {
			return item.problem("line %d names the same folder, %s", line, quote(folder)).withHint("spell it the same way in both")
		}
		lines[folder], list = item.line, append(list, override{folder, item})
		return trial.setFields(item, fields)
	})
	return list, err
}

// respell is for a folder that is the one that the command starts in, or above it, but for letter case.
func (l *loader) respell(v *value, folder string) (string, error) {
	if l.workspace == "" {
		return folder, nil
	}
	project, _ := resolve(cmp.Or(l.start, l.workspace)) // applyOverrides reports a failure
	actual := project[:min(len(folder), len(project))]
	if actual == folder || !strings.EqualFold(actual, folder) || len(actual) < len(project) && !os.IsPathSeparator(project[len(actual)]) {
		return folder, nil
	}
	found, _ := os.Stat(actual) // nil if it is not there
	named, _ := os.Stat(folder)
	switch {
	case found != nil && named == nil:
		return "", v.problem("there is no such folder").withHint("letter case counts: did you mean %s?", quote(actual))
	case os.SameFile(named, found): // as on a Mac
		return actual, nil
	}
	return folder, nil
}

// applyOverrides applies those that cover the workspace, the innermost last.
func (l *loader) applyOverrides() error {
	if l.workspace == "" || len(l.folders) == 0 {
		return nil
	}
	project, err := resolve(l.workspace)
	if err != nil {
		return fmt.Errorf("find the settings for workspace %w", fileError(l.workspace, err))
	}
	slices.SortFunc(l.folders, func(a, b override) int { return cmp.Compare(len(a.folder), len(b.folder)) })
	if err := l.applyCovering(project); err != nil {
		return err
	}
	return l.tighten(project)
}

func (l *loader) applyCovering(folder string) error {
	for _, o := range l.folders {
		if !o.covers(folder) {
			continue
		}
		if err := l.setFields(o.tables, l.topFields()); err != nil {
			return err
		}
	}
	return nil
}

func (o override) covers(folder string) bool {
	below, err := filepath.Rel(o.folder, folder)
	return err == nil && filepath.IsLocal(below)
}

// resolve follows the links in an absolute path, as far as that exists.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		resolved, err = resolve(parent)
		return filepath.Join(resolved, filepath.Base(path)), err
	}
	return resolved, err
}

// Workspaces lists the folders that have settings of their own, whether or not they exist.
func Workspaces(src Source) ([]string, error) {
	l, err := loadFile(src)
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, o := range l.folders {
		folders = append(folders, o.folder)
	}
	slices.Sort(folders)
	return folders, nil
}

// scope returns the keys that lead to the tables of this very workspace: none if there is no workspace.
func (l *loader) scope() []string {
	if l.workspace == "" {
		return nil
	}
	project, _ := resolve(l.workspace) // if it fails, so does the loading of a file that names a folder
	if i := slices.IndexFunc(l.folders, func(o override) bool { return o.folder == project }); i >= 0 {
		return []string{"workspace", l.folders[i].tables.key}
	}
	if below, err := filepath.Rel(l.home, l.workspace); err == nil && filepath.IsLocal(below) {
		return []string{"workspace", path.Join("~", filepath.ToSlash(below))}
	}
	return []string{"workspace", l.workspace}
}
