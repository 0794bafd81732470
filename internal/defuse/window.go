package defuse

import "strings"

// A window is the text that one decision may look at.
type window struct {
	text  string
	limit int
	final bool // no more text will come

	reach   int  // how far the decision looked
	starved bool // it looked for text that has not come yet
	over    bool // it looked past the limit, and must assume the worst
}

const (
	end    = -1 // what a window shows past its last byte
	spaces = " \t\r\n"
)

func (w *window) at(i int) int {
	switch {
	case i >= w.limit:
		w.over = true
	case i >= len(w.text):
		w.starved = w.starved || !w.final
	default:
		w.reach = max(w.reach, i+1)
		return int(w.text[i])
	}
	return end
}

// is reports whether the byte at i is one of set.
func (w *window) is(i int, set string) bool {
	c := w.at(i)
	return c != end && strings.IndexByte(set, byte(c)) >= 0
}

// has reports whether the text at i starts with prefix.
func (w *window) has(i int, prefix string) bool {
	for j := range len(prefix) {
		if w.at(i+j) != int(prefix[j]) {
			return false
		}
	}
	return true
}

// skip returns the first place from i on that holds none of set.
func (w *window) skip(i int, set string) int {
	for w.is(i, set) {
		i++
	}
	return i
}

// until returns the first place from i on that holds one of set, or the end.
func (w *window) until(i int, set string) int {
	for w.at(i) != end && !w.is(i, set) {
		i++
	}
	return i
}

// blankAfter reports whether i holds a line break that an empty line follows.
func (w *window) blankAfter(i int) bool {
	return w.at(i) == '\n' && w.at(w.skip(i+1, " \t\r")) == '\n'
}

func isLetter(c int) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c int) bool  { return '0' <= c && c <= '9' }
func isAlnum(c int) bool  { return isLetter(c) || isDigit(c) }
