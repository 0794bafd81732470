package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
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
		trial := &loader{settings: Defaults(), dir: l.dir, home: l.home}
		fields := trial.topFields()
		if slices.Contains(keysOf(fields), item.key) {
			return item.problem("the folder is missing").withHint(`name it first, as in [workspace."~/src/shop".%s]`, item.key)
		}
		folder, err := l.pathIn(item, item.key)
		if err != nil {
			return err
		}
		// A folder that cannot be resolved is not there, so no project is in it.
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			folder = resolved
		}
		if line, ok := lines[folder]; ok {
			return item.problem("line %d names the same folder, %s", line, quote(folder)).withHint("spell it the same way in both")
		}
		lines[folder], list = item.line, append(list, override{folder, item})
		return trial.setFields(item, fields)
	})
	return list, err
}

// applyOverrides applies those that cover the workspace, the innermost last.
func (l *loader) applyOverrides(overrides []override, workspace string) error {
	if workspace == "" || len(overrides) == 0 {
		return nil
	}
	project, err := filepath.Abs(workspace)
	if err == nil {
		project, err = filepath.EvalSymlinks(project)
	}
	if err != nil {
		return fmt.Errorf("find the settings for workspace %w", fileError(workspace, err))
	}
	slices.SortFunc(overrides, func(a, b override) int { return cmp.Compare(len(a.folder), len(b.folder)) })
	for _, o := range overrides {
		if below, err := filepath.Rel(o.folder, project); err != nil || !filepath.IsLocal(below) {
			continue
		}
		if err := l.setFields(o.tables, l.topFields()); err != nil {
			return err
		}
	}
	return nil
}
