package config

import (
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/plain"
	"drawbar/internal/policy"
)

// tighten applies the tables of the folders inside the workspace that the command starts in. A
// run reaches the whole workspace, so they can turn a dial only to a stricter choice.
func (l *loader) tighten(project string) error {
	inside := slices.DeleteFunc(slices.Clone(l.folders), func(o override) bool { return o.covers(project) })
	if l.start == "" || l.start == l.workspace || len(inside) == 0 {
		return nil
	}
	start, err := resolve(l.start)
	if err != nil {
		return fmt.Errorf("find the settings for folder %w", fileError(l.start, err))
	}
	if inside = slices.DeleteFunc(inside, func(o override) bool { return !o.covers(start) }); len(inside) == 0 {
		return nil
	}
	there := &loader{settings: Defaults(), dir: l.dir, home: l.home, written: map[string]*value{}, folders: l.folders}
	if err := there.setFields(l.root, append(there.topFields(), field{"workspace", func(*value) error { return nil }})); err != nil {
		return err
	}
	if err := there.applyCovering(start); err != nil {
		return err
	}

	all, stricter, met := dials(), map[string]string{}, map[string]bool{}
	for _, d := range all { // before any is turned, as modes fall back on the default
		own, wanted := d.get(l.settings), d.get(there.settings)
		stricter[d.key] = d.stricter(own, wanted)
		met[d.key] = stricter[d.key] == wanted
	}
	for _, d := range all {
		if value := stricter[d.key]; value != d.get(l.settings) {
			d.turn(l.settings, value)
			l.written[d.key] = there.writtenFor(d) // for a floor to name
		}
	}
	for _, o := range inside {
		if keys := slices.DeleteFunc(o.keys(), func(key string) bool { return met[key] }); len(keys) > 0 {
			l.settings.Unapplied = append(l.settings.Unapplied, plain.Line(fmt.Sprintf(
				"%s does not apply in full, since a run here reaches all of %s; to have %s as written, set that for the whole folder",
				o.tables.name(), quote(project), strings.Join(keys, ", "))))
		}
	}
	return nil
}

// stricter returns what is as strict as both, or own if the choices have no such order.
func (d dial) stricter(own, other string) string {
	// Advisories send package names away, and the list of those to keep here is not applied.
	if d.fixed && d.key != "export.private" || d.key == "supply_chain.advisories" {
		return own
	}
	d.fixed = false
	return d.over(own, other)
}

func (d dial) turn(s *Settings, value string) {
	switch service := strings.TrimPrefix(d.key, "guardrails."); {
	case !d.isMode():
		d.set(s, value)
	case service == "default":
		s.Rules.Default = policy.Mode(value)
	default:
		s.Rules.Modes[service] = policy.Mode(value)
	}
}

func (o override) keys() (keys []string) {
	for _, table := range o.tables.items {
		if len(table.byKey) == 0 && len(table.items) > 0 { // a list of entries
			keys = append(keys, table.key)
			continue
		}
		for _, item := range table.items {
			keys = append(keys, table.key+"."+item.key)
		}
	}
	return keys
}
