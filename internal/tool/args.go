package tool

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Args restricts a call's arguments. One that it does not name is free, unless it adds recipients.
type Args []Arg

// An Arg restricts one argument.
type Arg struct {
	path     []string // the keys that lead to it; lists on the way are searched whole
	patterns patterns
	fixed    []string // if not nil, the very values, in order
}

// Allowing restricts the argument at a dotted key, such as "message.to", to the given patterns.
func Allowing(key string, written ...string) (Arg, error) {
	arg := Arg{path: strings.Split(key, ".")}
	for _, text := range written {
		p, err := parsePattern(text)
		if err != nil {
			return Arg{}, err
		}
		arg.patterns = append(arg.patterns, p)
	}
	return arg, nil
}

// Fixing gives the argument at a dotted key one value, or one list of values. They hold no wildcards.
func Fixing(key string, values ...string) Arg {
	arg := Arg{path: strings.Split(key, "."), fixed: append([]string{}, values...)}
	for _, value := range values {
		list, _ := parseAddresses(value)
		for _, address := range list { // so that copies go only to them
			arg.patterns = append(arg.patterns, addressPattern{local: address.local, domain: flow.HostPattern{Host: address.domain}})
		}
	}
	return arg
}

// NewArgs is [Allowing] for each key of a table.
func NewArgs(table map[string][]string) (Args, error) {
	var args Args
	for _, key := range slices.Sorted(maps.Keys(table)) {
		arg, err := Allowing(key, table[key]...)
		if err != nil {
			return nil, fmt.Errorf("argument %q: %w", key, err)
		}
		args = append(args, arg)
	}
	return args, nil
}

// Check reports the first argument of call that is not allowed. Its error repeats no value:
// an agent shows it as the model's own text, where an address could be drawn as a link or an image.
func (a Args) Check(call flow.ToolCall) error {
	if call.Unread != nil {
		return unreadable(call.Unread)
	}
	if len(a) == 0 {
		return nil
	}
	arguments, err := parseArguments(call)
	if err != nil {
		return unreadable(err)
	}
	for _, arg := range a {
		if err := arg.check(arguments); err != nil {
			return err
		}
	}
	return a.checkOtherRecipients(arguments)
}

var errTwins = errors.New("it has two keys that differ only in letter case or punctuation")

func (a Arg) check(arguments node) error {
	var found search
	if found.in(arguments, a.path, true); found.twins {
		return unreadable(errTwins)
	}
	name := strings.Join(a.path, ".")
	if found.missing && !a.optional() {
		// The tool would use a default, or take the value from a key that we do not know.
		return fmt.Errorf("the argument %q must be given", name)
	}
	if found.blocked || !a.admits(found.values) {
		return fmt.Errorf("the argument %q has a value that is not allowed", name)
	}
	return nil
}

func (a Arg) optional() bool {
	if a.fixed != nil {
		return len(a.fixed) == 0 || slices.Equal(a.fixed, []string{""})
	}
	return len(a.patterns) == 0 || a.patterns.match(scalar{}) || slices.ContainsFunc(a.path, func(key string) bool { return roleOf(key) == copied })
}

func (a Arg) admits(values []node) bool {
	if a.fixed == nil {
		return !slices.ContainsFunc(values, func(v node) bool { return !a.patterns.admit(v) })
	}
	return len(values) == 0 && a.optional() || slices.EqualFunc(values, a.fixed, func(v node, fixed string) bool {
		s, ok := v.scalar()
		return ok && literal(fixed).match(s)
	})
}

// A search gathers the values at a path, under every spelling that a server could take for it.
type search struct {
	values  []node // with lists taken apart, and without empty ones
	missing bool   // somewhere, there is no value under the keys as the settings spell them
	blocked bool   // the path runs into text, which the tool may parse further
	twins   bool
}

func (s *search) in(n node, path []string, exact bool) {
	switch {
	case n.empty():
		s.missing = true
	case n.isList():
		for item := range n.items() {
			s.in(item, path, exact)
		}
	case len(path) == 0:
		s.values, s.missing = append(s.values, n), s.missing || !exact
	case n.isObject():
		s.inObject(n, path, exact)
	default:
		s.blocked = true
	}
}

func (s *search) inObject(object node, path []string, exact bool) {
	seen, found := map[string]bool{}, false
	for key, member := range object.members() {
		folded := foldKey(key)
		s.twins, seen[folded] = s.twins || seen[folded], true
		if n := min(1+strings.Count(key, "."), len(path)); folded == foldKey(strings.Join(path[:n], ".")) {
			found = true
			s.in(member, path[n:], exact && key == strings.Join(path[:n], "."))
		}
	}
	s.missing = s.missing || !found
}
