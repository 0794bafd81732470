package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// A Rule names a parameter that decides a call's class. It errs towards matching:
// names are compared in any case, since some servers read them so.
type Rule struct {
	// SQL says that the parameter holds SQL. Otherwise a match makes the call destructive.
	SQL      bool
	anywhere bool
	path     []string
	test     byte // 0, or the first character of "=", "!=" or "~"
	values   []string
}

func parseRule(text string, sql bool) Rule {
	r := Rule{SQL: sql}
	if at := strings.IndexAny(text, "!=~"); at >= 0 {
		r.test, r.values = text[at], strings.Split(strings.TrimLeft(text[at:], "!=~"), "|")
		text = text[:at]
	}
	text, r.anywhere = strings.CutPrefix(text, "**.")
	r.path = strings.Split(text, ".")
	return r
}

// Match reports whether the rule holds for a value, and returns the part of
// its path that the rule names. A path has no list indexes.
func (r Rule) Match(path []string, value string) (named []string, ok bool) {
	if len(path) < len(r.path) {
		return nil, false
	}
	if named = path[:len(r.path)]; r.anywhere {
		named = path[len(path)-len(r.path):]
	}
	same := func(want, got string) bool { return want == "*" || strings.EqualFold(want, got) }
	return named, slices.EqualFunc(r.path, named, same) && r.holds(value)
}

// TestsValue reports whether the rule looks for a certain value, such as "DELETE" or 0.
func (r Rule) TestsValue() bool { return r.test == '=' || r.test == '!' }

func (r Rule) holds(value string) bool {
	switch r.test {
	case '!':
		return !slices.Contains(r.values, value)
	case '=':
		value = strings.TrimSpace(value)
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			value = strconv.Itoa(int(number)) // "00", "0.0" and "0.5" may all be read as 0
		}
		return slices.ContainsFunc(r.values, func(want string) bool { return strings.EqualFold(want, value) })
	case '~':
		value = strings.ToLower(value)
		return slices.ContainsFunc(r.values, func(want string) bool { return strings.Contains(value, want) })
	}
	return true
}
