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
	endpoints, err := entries(l, v, endpointFields, hostOf, "host", "service")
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

func credentialFields(c *Credential) []field {
	someHosts := func(v *value) (flow.Hosts, error) {
		list, err := hosts(v)
		if err == nil && len(list) == 0 {
			return nil, v.problem("names no host that may receive the credential")
		}
		return list, err
	}
	return []field{{"env", into(&c.Env, variable)}, {"hosts", into(&c.Hosts, someHosts)}}
}

func (l *loader) setCredentials(v *value) error {
	envOf := func(c Credential) string { return c.Env }
	credentials, err := entries(l, v, credentialFields, envOf, "env", "hosts")
	l.settings.Credentials = overlay(credentials, l.settings.Credentials, envOf)
	return err
}

// entries reads a list of tables. Each has the required keys, and no two have the same id.
func entries[T any, ID comparable](l *loader, v *value, fields func(*T) []field, id func(T) ID, required ...string) ([]T, error) {
	if v.kind != unstable.Array {
		return nil, v.want("a list of tables").withHint("start each entry with [[%s]], in double brackets", v.name())
	}
	list := make([]T, len(v.items))
	lines := map[ID]int{}
	for i, item := range v.items {
		if item.kind != unstable.Table {
			return nil, item.want("a table").withHint("start each entry with [[%s]], in double brackets", v.name())
		}
		if err := l.setFields(item, fields(&list[i])); err != nil {
			return nil, err
		}
		for _, key := range required {
			if item.byKey[key] == nil {
				return nil, item.problem("the key %q is missing", key)
			}
		}
		if line, ok := lines[id(list[i])]; ok {
			return nil, item.problem("%v already has an entry, at line %d", id(list[i]), line)
		}
		lines[id(list[i])] = item.line
	}
	return list, nil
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
