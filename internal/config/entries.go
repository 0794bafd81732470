package config

import (
	"cmp"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

func endpointFields(e *policy.Endpoint) []field {
	return []field{{"host", into(&e.Host, host)}, {"service", into(&e.Service, service)}, {"mode", into(&e.Mode, mode)}}
}

func (l *loader) setEndpoints(v *value) error {
	hostOf := func(e policy.Endpoint) flow.HostPattern { return e.Host }
	endpoints, err := entries(l, v, endpointFields, hostOf, func(item *value, _ *policy.Endpoint) error {
		return require(item, "host", "service")
	})
	if err != nil {
		return err
	}
	rules := &l.settings.Rules
	// Leaving the mode out must not loosen a host that an outer table restricts.
	outerModes := map[flow.HostPattern]policy.Mode{}
	for _, e := range rules.Endpoints {
		outerModes[e.Host] = e.Mode
	}
	for i, e := range endpoints {
		endpoints[i].Mode = cmp.Or(e.Mode, outerModes[e.Host])
	}
	slices.SortStableFunc(endpoints, func(a, b policy.Endpoint) int { return narrowerFirst(a.Host, b.Host) })
	rules.Endpoints = overlay(endpoints, rules.Endpoints, hostOf)
	return nil
}

// entries reads a list of tables. Each passes finish, and no two have the same id.
func entries[T any, ID comparable](l *loader, v *value, fields func(*T) []field, id func(T) ID, finish func(*value, *T) error) ([]T, error) {
	var list []T
	lines := map[ID]int{}
	err := eachEntry(v, func(item *value) error {
		var entry T
		if err := l.setFields(item, fields(&entry)); err != nil {
			return err
		}
		if err := finish(item, &entry); err != nil {
			return err
		}
		if line, ok := lines[id(entry)]; ok {
			return item.problem("%v already has an entry, at line %d", id(entry), line)
		}
		lines[id(entry)], list = item.line, append(list, entry)
		return nil
	})
	return list, err
}

func eachEntry(v *value, visit func(*value) error) error {
	const hint = "start each entry with [[%s]], in double brackets"
	if v.kind != unstable.Array {
		return v.want("a list of tables").withHint(hint, v.name())
	}
	for _, item := range v.items {
		if item.kind != unstable.Table {
			return item.want("a table").withHint(hint, v.name())
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

func require(table *value, keys ...string) error {
	for _, key := range keys {
		if table.byKey[key] == nil {
			return table.problem("the key %q is missing", key)
		}
	}
	return nil
}

// overlay returns inner, followed by the entries of outer that it does not replace.
func overlay[T any, ID comparable](inner, outer []T, id func(T) ID) []T {
	replaced := map[ID]bool{}
	for _, entry := range inner {
		replaced[id(entry)] = true
	}
	return append(inner, slices.DeleteFunc(outer, func(entry T) bool { return replaced[id(entry)] })...)
}

// narrowerFirst orders patterns so that a wide one cannot hide a narrow one from a first match.
func narrowerFirst(a, b flow.HostPattern) int {
	switch {
	case a.Wildcard && !b.Wildcard:
		return 1
	case b.Wildcard && !a.Wildcard:
		return -1
	case a.Wildcard && len(a.Host) != len(b.Host):
		return cmp.Compare(len(b.Host), len(a.Host))
	}
	return cmp.Compare(min(b.Port, 1), min(a.Port, 1)) // 0 is any port
}
