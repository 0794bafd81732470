package defuse

import (
	"html"
	"slices"
	"strings"
	"unicode"

	"drawbar/internal/lazy"
)

var (
	// What these do is not in their attributes' URLs alone, so they are always escaped.
	active = []string{"script", "style", "base", "meta"}
	// These are escaped unless they are well-formed.
	fetching = strings.Fields(`a area img image picture source video audio track iframe frame embed object param
		link input button form svg use feimage animate set body table td th bgsound`)
	// No browser loads what these attributes name.
	inert = []string{"alt", "title", "class", "id", "name", "cite", "xmlns", "xmlns:xlink"}

	// risky finds what could load something from a broken tag, or keep it open past its ">":
	// a quote, or something that may be removed along with that ">".
	risky = lazy.Regexp(`(?is).<[a-z][^<]*=|style|background|url\(|\bon[a-z]+[\s>]*\\?=|=[\s>]*["']|&[#a-z]|\][(:]|!\[|://|www\.|mailto:`)
	bare  = lazy.Regexp(`(?i)(https?://|ftp://|www\.|mailto:)[^\s"'>]*`)
)

// tag decides on a "<".
func (f *filter) tag(w *window) step {
	raw, first := f.blocks.inHTML(), len(f.blocks.text()) == 0
	if !isLetter(w.at(1)) {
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
		if s, refused := f.refuseAttributes(name, attributes, after); refused {
			return s
		}
		return f.tagAsText(w, after)
	case named && slices.Contains(fetching, name) && (raw || len(name) > 1 || first),
		first && w.is(i, "\r\n"): // marked takes this block past a blank line
		return escaped(name)
	case raw, named && first:
		return brokenTag(w, name)
	}
	return step{n: 1}
}

func escaped(name string) step { return step{n: 1, text: "&lt;", kind: markup, url: "<" + name + ">"} }

// brokenTag decides on a malformed tag in an HTML block, which reaches the browser as it is.
// Most are comparisons in code, such as "i<n;".
func brokenTag(w *window, name string) step {
	i := 1
	for w.at(i) != end && w.at(i) != '>' {
		if w.is(i, "\r\n") {
			i = w.skip(i+1, " \t>")
		} else {
			i++
		}
	}
	if w.starved || w.over || risky().MatchString(w.text[:i]) {
		return escaped(name)
	}
	return step{n: 1}
}

func (f *filter) refuseAttributes(name string, attributes []attribute, length int) (s step, refused bool) {
	for _, a := range attributes {
		value := html.UnescapeString(a.value)
		switch {
		case slices.Contains(inert, a.name):
		case a.name == "href" && (name == "a" || name == "area"):
			if !f.followable(value) {
				return removal(length, link, value), true
			}
		case value != "" && (strings.HasPrefix(a.name, "on") || a.name == "srcdoc"),
			strings.ContainsFunc(value, unicode.IsControl),
			strings.Contains(value, `\`) && (a.name == "style" || strings.Contains(value, "(")), // a CSS escape
			name != "img" && strings.Contains(strings.ToLower(value), "data:"):                  // a document that can load more
			return escaped(name), true
		default:
			if url := f.firstRemote(value); url != "" {
				return removal(length, image, url), true
			}
		}
	}
	return step{}, false
}

// firstRemote returns a URL that may not be loaded, from a value that is one URL or lists some, as srcset and CSS do.
func (f *filter) firstRemote(value string) string {
	if !f.showable(value) {
		return value
	}
	for piece := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(` ,;()"'`, r) }) {
		// Where a piece was cut its host may go on, so the comma keeps a host with no path from being allowed.
		if piece != value && !f.showable(piece+",") {
			return piece
		}
	}
	return ""
}

// tagAsText passes a tag whole, since an edit inside could change its attributes. But a renderer
// that shows HTML as text makes links of the URLs in it.
func (f *filter) tagAsText(w *window, length int) step {
	tails := 0
	for _, at := range bare().FindAllStringIndex(w.text[:length], -1) {
		url, tail := w.text[at[0]:at[1]], w.text[at[1]:w.until(at[1], spaces+"<")]
		if url[0]|0x20 == 'w' {
			url = "http://" + url
		}
		if tails += len(tail); w.starved || w.over || tails > 2*maxHeld || !f.followable(url) || f.hidesInTail(url, tail) {
			return removal(length, link, url)
		}
	}
	return step{n: length}
}
