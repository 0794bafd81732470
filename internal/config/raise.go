package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"drawbar/internal/plain"
)

// A raising holds a user's settings to a floor.
type raising struct {
	*Floor
	user      *loader
	own, base *Settings // the user's and the floor's
}

func (f *Floor) raise(user *loader) {
	r := raising{f, user, user.settings, f.settings}
	r.hosts() // first, as it goes by the user's own other_hosts
	r.turnDials()
	r.endpoints()
	r.routes()
	r.sandbox()
	r.tools()
	r.detectors()
	r.supplyChain()
	r.recordAndExport()
	fix(r, "consent.timeout", &r.own.ConsentTimeout, r.base.ConsentTimeout, r.sets("consent.timeout"))
	r.own.Redact.Patterns = slices.Concat(r.base.Redact.Patterns, r.own.Redact.Patterns)
	r.credentials()
}

// tell notes that v, if the user wrote it, does not count in full.
func (r raising) tell(v *value, format string, args ...any) {
	if v == nil {
		return
	}
	message := plain.Line(fmt.Sprintf("%s overrules your %s: %s", r.File, v.name(), fmt.Sprintf(format, args...)))
	if !slices.Contains(r.own.Raised, message) {
		r.own.Raised = append(r.own.Raised, message)
	}
}

func (r raising) turnDials() {
	r.user.turned = map[string]bool{}
	for _, d := range dials() {
		own := d.get(r.own)
		raised := d.over(own, r.least(d.key))
		if raised == own {
			continue
		}
		if r.user.turned[d.key] = true; !d.isMode() {
			d.set(r.own, raised)
		}
		switch v := r.user.writtenFor(d); {
		case d.key == "export.private" && raised == "false":
			r.tell(v, "there is no private mode, and this workspace's events are exported")
		case d.isMode() && v != nil && v != r.user.written[d.key] && r.sets(d.key):
			r.tell(v, "%s is %s, not %s", d.key, d.literal(raised), d.literal(own))
		default:
			r.tell(v, "it is %s, not %s", d.literal(raised), d.literal(own))
		}
	}
}

// fix replaces a value of which neither is the stricter.
func fix[T any](r raising, key string, own *T, floor T, when bool) {
	if when && !reflect.DeepEqual(*own, floor) {
		r.tell(r.user.written[key], "its own is used")
		*own = floor
	}
}

// atLeast raises a time or a size. Where another key implies the floor, that is the default.
func atLeast[T ~int64](r raising, key string, own *T, floor T, implied bool) {
	switch {
	case *own >= floor:
	case r.sets(key):
		r.tell(r.user.written[key], "it is %s", quote(r.written[key].text))
		*own = floor
	case implied:
		r.tell(r.user.written[key], "it cannot be less than the default")
		*own = floor
	}
}

// within keeps the items of a user's list that the floor admits.
func within[T any](r raising, key string, list []T, admits func(T) bool) []T {
	var dropped []string
	list = slices.DeleteFunc(slices.Clone(list), func(item T) bool {
		if !admits(item) {
			dropped = append(dropped, fmt.Sprint(item))
		}
		return !admits(item)
	})
	if len(dropped) > 0 {
		r.tell(r.user.written[key], "it does not admit %s", plain.Clip(strings.Join(dropped, ", "), maxShown))
	}
	return list
}

// exceptions returns a list that loosens a rule. Where the floor holds the rule or has such a list, the user can only shorten it.
func exceptions[T comparable](r raising, key string, own, base []T, held bool) []T {
	if r.user.written[key] == nil {
		return base
	}
	return within(r, key, own, func(item T) bool { return !held && !r.sets(key) || slices.Contains(base, item) })
}
