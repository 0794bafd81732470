package defuse

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var (
	// What these do is not in their attributes' URLs alone, so they are always escaped.
	active = []string{"script", "style", "base", "meta"}
	// These are escaped unless they are well-formed.
	fetching = strings.Fields(`a area img image picture source video audio track iframe frame embed object param
		link input button form svg use feimage animate set body table td th bgsound`)
	// No browser loads what these attributes name.
	inert = []string{"alt", "title", "class", "id", "name", "cite", "xmlns", "xmlns:xlink"}

	// risky finds what could load something from a broken tag, or keep the tag open past its ">".
	risky = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)style|background|url\(|\bon[a-z]+[\s>]*\\?=|=[\s>]*["']|&[#a-z]|\][(:]|!\[|://|www\.|mailto:`)
	})
)

type attribute struct{ name, value string }

// A shape says whether a renderer would take some text for a tag.
type shape int

const (
	doubtful shape = iota
	wellFormed
	malformed
)

// tag decides on a "<".
func (f *filter) tag(w *window) step {
	raw := f.blocks.inHTML()
	if !isLetter(w.at(1)) {
		if f.dangling && w.is(1, "!?/") { // its text would become the open tag's attributes
			return f.brokenTag(w, "")
		}
		return step{n: 1}
	}
	i := 1
	for isAlnum(w.at(i)) || w.at(i) == '-' {
		i++
	}
	name, named := strings.ToLower(w.text[1:i]), w.at(i) <= ' ' || w.is(i, "/>")
	attributes, after, form := readAttributes(w, i)
	switch {
	case w.starved:
		return step{}
	case w.over, form == doubtful, named && slices.Contains(active, name):
		return escaped(name)
	case form == wellFormed:
		return f.wholeTag(name, attributes, after)
	case named && slices.Contains(fetching, name) && (raw || len(name) > 1 || len(f.blocks.text()) == 0):
		return escaped(name)
	case raw, named && len(f.blocks.text()) == 0:
		return f.brokenTag(w, name)
	}
	return step{n: 1}
}

func escaped(name string) step { return step{n: 1, text: "&lt;", kind: markup, url: "<" + name + ">"} }

// brokenTag decides on a malformed tag in an HTML block, which reaches the browser as it is.
// Most are comparisons in code, such as "i<n;".
func (f *filter) brokenTag(w *window, name string) step {
	i := 1
	for w.at(i) != end && w.at(i) != '>' && !w.blankAfter(i) {
		if w.is(i, "\r\n") {
			i = w.skip(i+1, " \t>")
		} else {
			i++
		}
	}
	if w.starved || w.over || risky().MatchString(w.text[:i]) {
		return escaped(name)
	}
	f.dangling = f.dangling || w.at(i) != '>'
	return step{n: 1}
}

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

func (f *filter) wholeTag(name string, attributes []attribute, length int) step {
	for _, a := range attributes {
		value := html.UnescapeString(a.value)
		kind, passes := image, f.showable
		switch {
		case slices.Contains(inert, a.name), a.name == "href" && (name == "a" || name == "area"):
			kind, passes = link, f.followable
		case value != "" && (strings.HasPrefix(a.name, "on") || a.name == "srcdoc"),
			strings.ContainsFunc(value, unicode.IsControl),
			strings.Contains(value, `\`) && (a.name == "style" || strings.Contains(value, "(")), // a CSS escape
			name != "img" && strings.Contains(strings.ToLower(value), "data:"):                  // a document that can load more
			return escaped(name)
		}
		if !passes(value) {
			return removal(length, kind, value)
		}
		// A value may list URLs, as srcset and CSS do. Where a piece was cut its host may go on, so
		// the mark keeps a host with no path from being allowed.
		for piece := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(` ,;()"'`, r) }) {
			if piece != value && (kind == image && !passes(piece+",") || kind == link && a.name != "href" && !passes(piece)) {
				return removal(length, kind, piece)
			}
		}
	}
	return step{n: length}
}
