package tool

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"drawbar/internal/lazy"
)

// A pattern is one item of an allow_args list. Its shape says what a value is parsed as.
type pattern interface{ match(scalar) bool }

func parsePattern(text string) (pattern, error) {
	if low, high, ok := strings.Cut(text, ".."); ok && decimal().MatchString(low) && decimal().MatchString(high) {
		r := numberRange{number(low), number(high)}
		if r.low.Cmp(r.high) > 0 {
			return nil, fmt.Errorf("the range %q is empty: the lower number comes first", text)
		}
		return r, nil
	}
	address, isAddress := parseAddressPattern(text)
	switch {
	case text == "*":
		return anything{}, nil
	case urlStart().MatchString(text):
		return parseURLPattern(text)
	case isAddress:
		return address, nil
	case strings.HasPrefix(text, "*@") && !strings.ContainsAny(text, "/:"):
		return nil, fmt.Errorf(`%q is not an address pattern: write "*@example.com" or "*@*.example.com", one to an item`, text)
	case !strings.Contains(text, "*") && !strings.HasSuffix(text, "/"):
		return literal(text), nil
	}
	return parseGlob(text)
}

type patterns []pattern

func (ps patterns) match(s scalar) bool {
	return slices.ContainsFunc(ps, func(p pattern) bool { return p.match(s) })
}

// admit reports whether all that n holds is allowed.
func (ps patterns) admit(n node) bool {
	switch {
	case n.empty() || slices.ContainsFunc(ps, func(p pattern) bool { return p == anything{} }):
		return true
	case n.isObject():
		return ps.forAddresses() && ps.admitMailbox(n)
	case n.isList():
		for item := range n.items() {
			if !ps.admit(item) {
				return false
			}
		}
		return true
	}
	s, _ := n.scalar()
	return ps.match(s) || ps.forAddresses() && ps.matchAddresses(s.text) || ps.matchEach(s.text)
}

// matchEach takes text for a list with commas or semicolons.
func (ps patterns) matchEach(text string) bool {
	items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' })
	for _, item := range items {
		// "1,100" may be one number.
		if item = strings.Trim(item, " "); decimal().MatchString(item) || !ps.match(scalar{text: item}) {
			return false
		}
	}
	return len(items) > 1
}

type anything struct{}

func (anything) match(scalar) bool { return true }

// A literal matches its own text, and a JSON number of the same value.
type literal string

func (l literal) match(s scalar) bool {
	if s.text == string(l) {
		return true
	}
	return s.bare && jsonNumber().MatchString(s.text) && jsonNumber().MatchString(string(l)) && number(s.text).Cmp(number(string(l))) == 0
}

// A numberRange is "LOW..HIGH", with both ends included.
type numberRange struct{ low, high *big.Rat }

func (r numberRange) match(s scalar) bool {
	if !decimal().MatchString(s.text) && (!s.bare || !jsonNumber().MatchString(s.text)) {
		return false
	}
	n := number(s.text)
	return r.low.Cmp(n) <= 0 && n.Cmp(r.high) <= 0
}

// The bounds keep exact arithmetic cheap. A leading zero could be read as octal.
const decimalSyntax = `^-?(?:0|[1-9]\d{0,39})(?:\.\d{1,40})?`

var (
	decimal    = lazy.Regexp(decimalSyntax + `$`)
	jsonNumber = lazy.Regexp(decimalSyntax + `(?:[eE][+-]?\d{1,3})?$`)
)

// number reads text, which jsonNumber matches.
func number(text string) *big.Rat {
	n, _ := new(big.Rat).SetString(text)
	return n
}

// breaksLine reports whether r could end a header or a command, or hide in one.
func breaksLine(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }
