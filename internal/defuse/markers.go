package defuse

import (
	"bytes"
	"unicode"
)

// These read the start of one line by https://spec.commonmark.org/0.31.2/, sections 4 and 5.

func indentOf(line []byte) int { return runOf(line, ' ') }

func runOf(line []byte, c byte) (n int) {
	for n < len(line) && line[n] == c {
		n++
	}
	return n
}

// continued takes off the markers of the open containers, and says how many the line has.
func continued(line []byte, containers []int, whole bool) (rest []byte, matched int) {
	for _, width := range containers {
		indent := indentOf(line)
		switch {
		case width == quote && indent < 4 && indent < len(line) && line[indent] == '>':
			line = bytes.TrimPrefix(line[indent+1:], []byte(" "))
		case width != quote && (indent >= width || whole && indent == len(line)):
			line = line[min(width, indent):]
		default:
			return line, matched
		}
		matched++
	}
	return line, matched
}

// A marker starts a quote or a list item.
type marker struct {
	container  int
	length     int
	empty      bool // a list item with nothing after its marker
	interrupts bool // it may come straight after a paragraph's line
}

func markerOf(line []byte, whole bool) (marker, bool) {
	indent := indentOf(line)
	if indent >= 4 || indent == len(line) {
		return marker{}, false
	}
	at := indent
	for at < len(line) && isDigit(int(line[at])) {
		at++
	}
	number := string(line[indent:at])
	switch {
	case line[indent] == '>':
		return marker{container: quote, length: indent + 1 + min(1, indentOf(line[indent+1:])), interrupts: true}, true
	case number == "" && (line[at] == '-' || line[at] == '+' || line[at] == '*'):
	case number != "" && len(number) <= 9 && at < len(line) && (line[at] == '.' || line[at] == ')'):
	default:
		return marker{}, false
	}
	gap := indentOf(line[at+1:])
	if whole && at+1+gap == len(line) {
		return marker{container: len(line), length: len(line), empty: true}, true
	}
	if gap > 4 {
		gap = 1 // the item starts with indented code
	}
	width := at + 1 + gap
	// Renderers differ on "01.", so it counts as an empty item does: as a reason for doubt.
	padded := len(number) > 1 && number[0] == '0'
	return marker{container: width, length: width, empty: padded, interrupts: number == "" || number == "1"}, gap > 0
}

func fenceOf(text []byte) string {
	if n := runOf(text, '~'); n >= 3 {
		return string(text[:n])
	}
	if n := runOf(text, '`'); n >= 3 && bytes.IndexByte(text[n:], '`') < 0 {
		return string(text[:n])
	}
	return ""
}

func isRule(line []byte) bool {
	text := line[indentOf(line):]
	if len(text) == 0 || text[0] != '-' && text[0] != '*' && text[0] != '_' {
		return false
	}
	marks := bytes.Count(text, text[:1])
	return marks >= 3 && marks+bytes.Count(text, []byte(" ")) == len(text)
}

func isUnderline(text []byte) bool {
	return runOf(text, '=') == len(text) || runOf(text, '-') == len(text)
}

func isHeading(text []byte) bool {
	n := runOf(text, '#')
	return 1 <= n && n <= 6 && (n == len(text) || text[n] == ' ')
}

// startsHTML errs towards yes: it takes any tag, where CommonMark has a list of names.
func startsHTML(text []byte) bool {
	if len(text) < 2 || text[0] != '<' {
		return false
	}
	if !isLetter(int(text[1])) {
		return text[1] == '!' || text[1] == '?' || text[1] == '/'
	}
	for _, c := range text[1:] {
		if !isAlnum(int(c)) && c != '-' {
			return c <= ' ' || c >= 0x80 || c == '/' || c == '>'
		}
	}
	return true
}

// outlastsBlankLines reports whether text may start a footnote, or HTML that a blank line does not end.
func outlastsBlankLines(text []byte) bool {
	if text[0] != '<' {
		return bytes.HasPrefix(text, []byte("[^")) && bytes.Contains(text, []byte("]:"))
	}
	if bytes.HasPrefix(text, []byte("<!--")) && bytes.Contains(text[4:], []byte("-->")) {
		return false
	}
	for _, start := range []string{"<!", "<?", "<pre", "<script", "<style", "<textarea"} {
		if len(text) >= len(start) && bytes.EqualFold(text[:len(start)], []byte(start)) {
			return true
		}
	}
	return false
}

// looksBlank reports whether text has a control character, or only spaces that not all renderers know.
func looksBlank(text []byte) bool {
	return len(bytes.TrimFunc(text, isSpace)) == 0 || bytes.ContainsAny(text, "\x00\v\f")
}

// isSpace takes in all that JavaScript's trim and a browser's URL parser strip.
func isSpace(r rune) bool { return r <= ' ' || r == '\ufeff' || unicode.IsSpace(r) }
