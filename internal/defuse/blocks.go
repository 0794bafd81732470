package defuse

import (
	"bytes"
	"strings"
)

const (
	maxLine    = 512 // of a line, only this much is kept
	maxNesting = 16
	quote      = 0 // a container that is no list item
)

// blocks follows CommonMark's block structure far enough to know which lines are code and which may
// be raw HTML. Where renderers disagree it is lost: from then on no line is code and any may be HTML.
type blocks struct {
	lost       bool
	containers []int // for each, quote or the width of a list item's marker
	fence      string
	paragraph  bool
	odd        bool // the paragraph may be a table or definitions, which end by other rules
	html       bool
	indented   bool // the last block was indented code, which micromark continues as it does a paragraph

	line      []byte // with tabs expanded
	long      bool
	tabbed    bool // a tab follows a marker, and renderers count its width differently
	afterCR   bool
	placed    bool // the line's markers have been read, and these are set:
	content   int  // where its own text starts
	indent    int  // the spaces before that
	code      bool
	unmatched int // containers that it does not continue
}

// inCode reports whether the next byte, which must not be a marker, is surely in a code block.
func (b *blocks) inCode() bool {
	if !b.placed {
		b.place(false)
	}
	return b.code && !b.lost && !b.afterCR
}

// inHTML reports whether the next byte may be in an HTML block.
func (b *blocks) inHTML() bool { return b.lost || b.afterCR || b.html || startsHTML(b.text()) }

// text returns the line so far, without its markers.
func (b *blocks) text() []byte { return b.line[min(b.content, len(b.line)):] }

// add takes the next byte and reports whether it surely ended a paragraph.
func (b *blocks) add(c byte) (ended bool) {
	b.lost = b.lost || b.afterCR && c != '\n'
	b.afterCR = c == '\r'
	switch {
	case c == '\r':
		return false
	case c == '\n':
		ended = b.endLine()
		b.line, b.long, b.tabbed, b.placed = b.line[:0], false, false, false
		return ended
	case !b.placed && strings.IndexByte(" \t>-+*.)0123456789", c) < 0:
		b.place(false)
	}
	switch {
	case len(b.line) >= maxLine:
		b.long = true
	case c == '\t':
		b.tabbed = b.tabbed || !b.placed && indentOf(b.line) < len(b.line)
		b.line = append(b.line, "    "[len(b.line)%4:]...)
	default:
		b.line = append(b.line, c)
	}
	return false
}

// place reads the markers at the start of the line. Unless it is whole, other text follows them.
func (b *blocks) place(whole bool) {
	b.placed, b.code, b.content = true, false, 0
	if b.lost = b.lost || b.long; b.lost {
		return
	}
	rest, matched := continued(b.line, b.containers, whole)
	inside := matched == len(b.containers)
	if b.fence != "" {
		b.code, b.lost = true, !inside
	} else {
		rest = b.open(rest, matched, whole)
		b.lost = b.lost || b.tabbed && len(b.containers) > 0
	}
	b.indent = indentOf(rest)
	b.content = len(b.line) - len(rest) + b.indent
	b.code = b.code || b.indent >= 4 && !b.paragraph && !b.html
}

// open starts the containers that the line marks, and ends those that it does not continue.
func (b *blocks) open(rest []byte, matched int, whole bool) []byte {
	for !b.lost && (!whole || !isRule(rest)) {
		m, ok := markerOf(rest, whole)
		if !ok {
			break
		}
		if b.paragraph && matched == len(b.containers) && !m.interrupts {
			b.lost = b.odd || b.html || m.empty
			break
		}
		b.lost = b.html || m.empty || matched >= maxNesting || b.indented && !m.interrupts && matched == len(b.containers)
		b.containers = append(b.containers[:matched], m.container)
		matched++
		b.paragraph, rest = false, rest[m.length:]
		b.lost = b.lost || indentOf(rest) >= 4 // code, but to markdown-it perhaps a table's head
	}
	b.unmatched = len(b.containers) - matched
	return rest
}

func (b *blocks) endLine() (ended bool) {
	if !b.placed {
		b.place(true)
	}
	if b.lost {
		return indentOf(b.line) == len(b.line) && !b.long
	}
	text := bytes.TrimRight(b.text(), " ")
	if b.fence != "" {
		b.endFencedLine(text)
		return true
	}
	if b.endLeaf(text) {
		b.containers = b.containers[:len(b.containers)-b.unmatched]
	}
	return !b.paragraph && !b.lost
}

func (b *blocks) endFencedLine(text []byte) {
	if b.indent >= 4 || !bytes.HasPrefix(text, []byte(b.fence)) {
		return
	}
	after := bytes.TrimLeft(text, b.fence[:1])
	if len(after) == 0 {
		b.fence, b.lost = "", b.long
		return
	}
	// Some renderers close a fence in spite of other fence marks or unusual spaces after it.
	b.lost = !bytes.ContainsFunc(after, func(r rune) bool { return isAlnum(int(r)) })
}

// endLeaf notes what kind of block the line is, and reports false for a paragraph's lazy continuation.
func (b *blocks) endLeaf(text []byte) bool {
	fence, underline := fenceOf(text), b.paragraph && b.unmatched == 0 && isUnderline(text)
	b.indented = b.code && len(text) > 0 || b.indented && len(text) == 0
	switch {
	case len(text) == 0:
		b.paragraph, b.html = false, false
	case b.code:
	case b.indent < 4 && (fence != "" || underline || isRule(text) || isHeading(text)):
		tableHead := fence != "" && bytes.IndexByte(text, '|') >= 0 // to markdown-it
		b.lost = b.html || b.long && !isHeading(text) || underline && b.odd || tableHead
		b.fence, b.paragraph = fence, false
	default:
		lazy := b.paragraph && b.unmatched > 0
		b.odd = b.paragraph && b.odd || text[0] == '[' || bytes.IndexByte(text, '|') >= 0
		b.html = b.html || startsHTML(text)
		b.lost = lazy && (b.odd || b.html) || outlastsBlankLines(text) || looksBlank(text)
		b.paragraph = true
		return !lazy
	}
	return true
}
