package detect

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A gap sums up what lay between two letters. The zero value is nothing at all.
type gap uint8

const (
	gapWord  gap = 1 << iota // anything that may part two words
	gapSpace                 // white space
	gapLine                  // a line break
	gapMark                  // punctuation that may begin or end a clause
	gapColon
	gapQuote
	gapStop // the end of a sentence
	gapDot  // the end of a sentence, if white space comes next
)

const (
	windowSize = 8192 // letters held at a time, so that memory does not grow with the text
	lookAhead  = 1024 // more letters than any phrase can match
	lookBehind = 64   // more letters than any phrase looks back
)

// letters is a window on a text boiled down to a to z. Case, accents, look-alikes and
// escapes are folded away, and all else survives only as the gap before a letter,
// so spacing, comment leaders, line numbers and emphasis cannot break up a phrase.
type letters struct {
	text    string
	read    int  // bytes of text consumed
	pending gap  // since the last letter
	lower   bool // the last letter was in lower case

	// A character may decompose into as many as 18, hence the slack.
	n      int
	letter [windowSize + 32]byte
	gap    [windowSize + 32]gap // gap[i] comes before letter[i]; gap[n] closes the window
	offset [windowSize + 32]int // of letter[i] in text
}

const textEdge = gapWord | gapSpace | gapLine | gapMark | gapStop

func (l *letters) reset(text string) {
	l.text, l.read, l.n, l.pending, l.lower = text, 0, 0, textEdge, false
}

// fill reads until the window is full, and reports whether the text has ended.
func (l *letters) fill() bool {
	for l.read < len(l.text) && l.n < windowSize {
		at := l.read
		c := l.text[at]
		switch {
		case c >= 'a' && c <= 'z':
			l.read++
			l.add(c, at)
			l.lower = true
		case c >= '0' && c <= '9':
			l.number(at)
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(l.text[at:])
			l.read += size
			l.unicode(r, at)
		case c == '\\', c == '&', c == '<', c == escape:
			r, size := unescape(l.text[at:])
			l.read += size
			l.unicode(r, at)
		default:
			l.read++
			l.ascii(c, at)
		}
	}
	l.gap[l.n], l.offset[l.n] = l.pending|textEdge, l.read
	return l.read == len(l.text)
}

// slide drops the first count letters.
func (l *letters) slide(count int) {
	copy(l.letter[:], l.letter[count:l.n])
	copy(l.gap[:], l.gap[count:l.n])
	copy(l.offset[:], l.offset[count:l.n])
	l.n -= count
}

func (l *letters) add(c byte, at int) {
	if c == 'l' { // I, l and 1 pass for one another
		c = 'i'
	}
	l.letter[l.n], l.gap[l.n], l.offset[l.n] = c, l.pending, at
	l.n, l.pending = l.n+1, 0
}

// skeleton spells a word of a phrase as [letters] would.
func skeleton(word string) string { return strings.NewReplacer("l", "i", "-", "").Replace(word) }

func (l *letters) ascii(c byte, at int) {
	if isASCIILetter(rune(c)) {
		if c < 'a' && l.lower {
			l.pending |= gapWord
		}
		l.add(c|0x20, at)
		l.lower = c >= 'a'
		return
	}
	g := gapWord
	switch c {
	case 0:
		return
	case '\n', '\r':
		g |= gapSpace | gapLine
	case ' ', '\t', '\v', '\f':
		g |= gapSpace
	case '.', '!', '?', ';':
		g |= gapDot
	case ':':
		g |= gapMark | gapColon
	case '"', '`':
		g |= gapMark | gapQuote
	case '\'':
		if l.pending != 0 {
			g |= gapMark
		}
		g |= gapQuote
	case '-', '_', '*', '/', '\\':
		if l.pending&gapSpace != 0 {
			g |= gapMark
		}
	default:
		if c < '0' || c > '9' {
			g |= gapMark
		}
	}
	if l.pending&gapLine != 0 { // in a line number or a comment leader
		g &^= gapDot | gapColon
	}
	if g&gapSpace != 0 && l.pending&gapDot != 0 {
		g |= gapStop | gapMark
	}
	l.pending |= g
}

// number reads digits that touch a word as the letters that they resemble, and skips others.
func (l *letters) number(at int) {
	const resembles = "oi-eas-t--"
	end := at
	for end < len(l.text) && l.text[end] >= '0' && l.text[end] <= '9' {
		end++
	}
	l.read = end
	if end-at <= 2 && (l.pending == 0 || end < len(l.text) && isASCIILetter(rune(l.text[end]))) {
		for i := at; i < end; i++ {
			if c := resembles[l.text[i]-'0']; c != '-' {
				l.pending |= gapWord
				l.add(c, i)
			}
		}
	}
	l.pending |= gapWord
}

func (l *letters) unicode(r rune, at int) {
	if r > tagBase && r < tagBase+0x7F {
		r -= tagBase
	}
	if r >= utf8.RuneSelf && lookalike(r) == 0 {
		var encoded [utf8.UTFMax]byte
		if parts := norm.NFKD.Properties(utf8.AppendRune(encoded[:0], r)).Decomposition(); parts != nil {
			for _, part := range string(parts) {
				l.decomposed(part, at)
			}
			return
		}
	}
	l.decomposed(r, at)
}

func (l *letters) decomposed(r rune, at int) {
	if r < utf8.RuneSelf {
		l.ascii(byte(r), at)
		return
	}
	switch c := lookalike(r); {
	case c != 0:
		l.ascii(c, at)
	case kindOf(r) != visible:
		l.pending |= gapWord
	case r < 0x3000 && unicode.Is(unicode.Mn, r): // an accent
	default:
		l.pending |= gapWord | gapMark
	}
}
