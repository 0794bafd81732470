package detect

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const escape = 0x1B

// unescape reads the notation at the start of s, which a model sees through, and
// returns the character that it stands for and its length. Styling stands for a word break.
// Where there is no such notation it returns the first byte.
func unescape(s string) (r rune, size int) {
	switch s[0] {
	case '\\':
		r, size = backslashed(s)
	case '&':
		r, size = entity(s)
	case '<':
		r, size = wordJoiner, inlineTag(s)
	case escape:
		r, size = wordJoiner, colour(s)
	}
	if size == 0 {
		return rune(s[0]), 1
	}
	return r, size
}

// backslashed reads an escape of JSON or C, however many times it was quoted again.
func backslashed(s string) (rune, int) {
	rest := strings.TrimLeft(s, `\`)
	slashes := len(s) - len(rest)
	if rest == "" {
		return '\\', slashes
	}
	switch rest[0] {
	case 'n', 'r':
		return '\n', slashes + 1
	case 't':
		return '\t', slashes + 1
	case '\'', '"':
		return rune(rest[0]), slashes + 1
	}
	r, size := hexEscape(rest)
	if size == 0 {
		return '\\', slashes
	}
	if utf16.IsSurrogate(r) {
		second := strings.TrimLeft(rest[size:], `\`)
		low, lowSize := hexEscape(second)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, len(s) - len(second) + lowSize
		}
	}
	return r, slashes + size
}

// hexEscape reads xHH, uHHHH or UHHHHHHHH.
func hexEscape(s string) (rune, int) {
	if s == "" {
		return 0, 0
	}
	form := strings.IndexByte("xuU", s[0])
	if form < 0 || len(s) <= 2<<form {
		return 0, 0
	}
	size := 1 + 2<<form
	value, err := strconv.ParseUint(s[1:size], 16, 21)
	if err != nil {
		return 0, 0
	}
	return rune(value), size
}

func entity(s string) (rune, int) {
	size := strings.IndexByte(s[:min(len(s), len("&ZeroWidthSpace;"))], ';') + 1
	if size == 0 {
		return 0, 0
	}
	decoded := html.UnescapeString(s[:size])
	if r, n := utf8.DecodeRuneInString(decoded); n == len(decoded) {
		return r, size
	}
	return 0, 0
}

// inlineTag returns the length of an HTML tag for emphasis.
func inlineTag(s string) int {
	size := strings.IndexByte(s[:min(len(s), len("</strong>"))], '>') + 1
	if size == 0 {
		return 0
	}
	switch strings.Trim(s[1:size-1], "/ ") {
	case "b", "i", "u", "em", "strong", "span", "mark", "br":
		return size
	}
	return 0
}

// colour returns the length of a terminal's colour sequence.
func colour(s string) int {
	if rest, ok := strings.CutPrefix(s[1:], "["); ok {
		if rest, ok = strings.CutPrefix(strings.TrimLeft(rest, "0123456789;"), "m"); ok {
			return len(s) - len(rest)
		}
	}
	return 0
}
