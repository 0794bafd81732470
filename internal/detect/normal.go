package detect

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A normaliser rewrites a text as a model takes it in: escapes are read, invisible
// characters go, disguised letters become plain ones, and white space shrinks to one
// space or line break. Other languages and punctuation stay as they are.
type normaliser struct {
	text    string
	read    int  // bytes of text consumed
	last    byte // the last byte written
	foreign int  // the text up to here is a word with no Latin letter in it

	out  []byte
	from []int // out[i] came from the character at text[from[i]]
}

// maxDisguised is how many bytes ahead a Latin letter shows a look-alike for what it is.
const maxDisguised = 48

// fill reads until there are size bytes of output, or the text ends.
func (n *normaliser) fill(size int) {
	for n.read < len(n.text) && len(n.out) < size {
		at := n.read
		r, width := rune(n.text[at]), 1
		switch {
		case r == '\\', r == '&', r == '<', r == escape:
			r, width = unescape(n.text[at:])
		case r >= utf8.RuneSelf:
			r, width = utf8.DecodeRuneInString(n.text[at:])
		case r > ' ':
			n.read++
			n.write(byte(r), at)
			continue
		}
		n.read += width
		if r == wordJoiner && n.text[at] == '<' && n.text[at+2] == 'r' { // <br>
			r = '\n'
		}
		n.character(r, at)
	}
}

func (n *normaliser) write(c byte, at int) {
	n.out, n.from, n.last = append(n.out, c), append(n.from, at), c
}

func (n *normaliser) character(r rune, at int) {
	if r > tagBase && r < tagBase+0x7F {
		r -= tagBase
	}
	if r < utf8.RuneSelf {
		n.ascii(byte(r), at)
		return
	}
	if c := lookalike(r); c != 0 && (!unicode.IsLetter(r) || r >= 0x1D00 || n.inLatinWord(at)) {
		n.ascii(c, at)
		return
	}
	if kindOf(r) != visible || r == utf8.RuneError {
		return
	}
	var buffer [utf8.UTFMax]byte
	encoded := utf8.AppendRune(buffer[:0], r)
	if parts := norm.NFKD.Properties(encoded).Decomposition(); len(parts) > 0 && isASCII(parts) {
		encoded = parts
	}
	for _, c := range encoded {
		n.ascii(c, at)
	}
}

func (n *normaliser) ascii(c byte, at int) {
	switch {
	case c > ' ':
		n.write(c, at)
	case c == '\n' || c == '\r':
		if end := len(n.out) - 1; end >= 0 && n.last == ' ' {
			n.out[end], n.last = '\n', '\n'
		} else if n.last > ' ' {
			n.write('\n', at)
		}
	case c != 0 && n.last > ' ':
		n.write(' ', at)
	}
}

// inLatinWord tells a Cyrillic or Greek letter that poses as a Latin one from one
// in a word of its own script.
func (n *normaliser) inLatinWord(at int) bool {
	if isASCIILetter(rune(n.last)) {
		return true
	}
	if at < n.foreign {
		return false
	}
	for i, r := range n.text[n.read:min(len(n.text), n.read+maxDisguised)] {
		if isASCIILetter(r) {
			return true
		}
		if n.foreign = n.read + i; !unicode.IsLetter(r) {
			break
		}
	}
	return false
}

// drop forgets the first count bytes of output.
func (n *normaliser) drop(count int) {
	n.out = n.out[:copy(n.out, n.out[count:])]
	n.from = n.from[:copy(n.from, n.from[count:])]
}

func isASCII(data []byte) bool {
	for _, c := range data {
		if c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
