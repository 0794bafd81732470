package defuse

import (
	"strings"
	"unicode/utf8"
)

type attribute struct{ name, value string }

// A shape says whether a renderer would take some text for a tag.
type shape int

const (
	doubtful shape = iota
	wellFormed
	malformed
)

// readAttributes reads from the end of a tag's name to the end of the tag.
func readAttributes(w *window, i int) (attributes []attribute, after int, form shape) {
	for {
		start, ok := gap(w, i, spaces+"/")
		if !ok {
			return nil, 0, doubtful
		}
		if w.at(start) == '>' {
			return attributes, start + 1, wellFormed
		}
		if start == i && len(attributes) == 0 || !isLetter(w.at(start)) && !w.is(start, "_:") {
			return nil, 0, brokenAt(w, start)
		}
		for i = start; isAlnum(w.at(i)) || w.is(i, "_:.-"); {
			i++
		}
		a := attribute{name: strings.ToLower(w.text[start:i])}
		if equals, _ := gap(w, i, spaces); w.at(equals) == '=' {
			if a.value, i, ok = readValue(w, equals+1); !ok {
				return nil, 0, doubtful
			}
		}
		attributes = append(attributes, a)
	}
}

// gap skips separators up to the end of the paragraph. It fails at a ">" that may be a quote's marker.
func gap(w *window, i int, separators string) (after int, ok bool) {
	start := i
	for w.is(i, separators) && !w.blankAfter(i) {
		i++
	}
	return i, w.at(i) != '>' || !strings.ContainsAny(w.text[start:i], "\r\n")
}

// brokenAt tells a character that ends every reading as a tag from a space that only some renderers know.
func brokenAt(w *window, i int) shape {
	c := w.at(i)
	if c == end || c == '\n' {
		return malformed
	}
	last := i + 1
	for !utf8.FullRuneInString(w.text[i:last]) && w.at(last) != end {
		last++
	}
	if r, _ := utf8.DecodeRuneInString(w.text[i:last]); isSpace(r) {
		return doubtful
	}
	return malformed
}

// readValue fails for a value that would hold Markdown if the tag were read as text after all.
func readValue(w *window, i int) (value string, after int, ok bool) {
	const markdown = "[]<`\r\n"
	i, ok = gap(w, i, spaces)
	if w.is(i, `"'`) {
		last := w.until(i+1, w.text[i:i+1]+markdown)
		return w.text[i+1 : last], last + 1, ok && w.is(last, `"'`)
	}
	last := w.until(i, markdown+" \t>")
	value = w.text[i:last]
	return value, last, ok && !w.is(last, "[]<`") && !strings.ContainsFunc(value, isSpace)
}
