package tokenizer

import (
	"errors"
	"slices"
	"unicode"
)

// A pattern returns how many characters it matches at the start of a text, which is not empty.
type pattern func(text []char) int

type patternSpec struct{ String, Regex string }

// build knows regular expressions by their text: the reference's dialect is not Go's.
func (s patternSpec) build() (pattern, error) {
	switch s.Regex {
	case "":
		if s.String == "" {
			return nil, errors.New("an empty pattern is not supported")
		}
		return literal(s.String), nil
	case ` {2,}`:
		return several(func(r rune) bool { return r == ' ' }), nil
	case `\s{2,}|[\n\r\t]`:
		spaces, control := several(unicode.IsSpace), one(func(r rune) bool { return r == '\n' || r == '\r' || r == '\t' })
		return func(text []char) int { return max(spaces(text), control(text)) }, nil
	}
	return nil, unsupported("regular expression", s.Regex)
}

func literal(s string) pattern {
	want := []rune(s)
	return func(text []char) int {
		if len(text) >= len(want) && slices.EqualFunc(text[:len(want)], want, func(c char, r rune) bool { return c.r == r }) {
			return len(want)
		}
		return 0
	}
}

func one(is func(rune) bool) pattern {
	return func(text []char) int { return run(text[:1], is) }
}

func several(is func(rune) bool) pattern {
	return func(text []char) int {
		if n := run(text, is); n > 1 {
			return n
		}
		return 0
	}
}

// run counts the characters of one kind at the start of text.
func run(text []char, is func(rune) bool) (n int) {
	for n < len(text) && is(text[n].r) {
		n++
	}
	return n
}
