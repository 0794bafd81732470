package defuse

import "strings"

// image decides on an exclamation mark.
func (f *filter) image(w *window) step {
	if w.at(1) != '[' {
		return step{n: 1}
	}
	alt, after, simple := bracketed(w, 1)
	if !simple {
		return f.tangledImage(w)
	}
	name, last := alt, after
	if w.at(after) == '(' {
		url, next := destination(w, after+1, true)
		if !w.starved && !f.showable(url) {
			return removal(closing(w, next), image, url)
		}
	} else if open := w.skip(after, " "); w.at(open) == '[' {
		name, last, simple = bracketed(w, open)
	}
	if w.starved || !simple || w.over && !strings.HasPrefix(w.text[after:], "(data:") {
		return f.tangledImage(w)
	}
	// An inline image that turns out malformed is read as a reference to its own text.
	if f.defined.has(labelOf(alt)) || f.defined.has(labelOf(name)) {
		return removal(last, image, w.text[1:last])
	}
	f.pictured.add(labelOf(alt))
	f.pictured.add(labelOf(name))
	return step{n: 2}
}

// tangledImage lets through the start of an image whose end cannot be told. Each target that
// could be its own is then judged as an image's.
func (f *filter) tangledImage(w *window) step {
	anything := label{wild: true}
	switch {
	case w.starved:
	case f.defined.has(anything):
		return step{n: 2, text: `!\[`, kind: image, url: "[]"}
	default:
		f.inline.tangled = true
		f.pictured.add(anything)
	}
	return step{n: 2}
}

// bracketed reads the text in the brackets that open at i. It is simple if nothing in it can
// move the closing bracket: no markup, and no URL that may yet be removed.
func bracketed(w *window, i int) (text string, after int, simple bool) {
	last := w.until(i+1, "[]`<\\\r\n")
	if w.at(last) != ']' {
		return "", 0, false
	}
	text = w.text[i+1 : last]
	lower := strings.ToLower(text)
	return text, last + 1, !strings.Contains(lower, "://") && !strings.Contains(lower, "www.") && !strings.Contains(lower, "mailto:")
}

// destination reads the URL of a link, image or definition, from i on.
func destination(w *window, i int, inParentheses bool) (url string, after int) {
	for i = w.skip(i, " \t"); w.is(i, "\r\n\v\f") && !w.blankAfter(i); {
		i = w.skip(i+1, " \t>") // the next line repeats the markers of a quote
	}
	start, depth, angled := i, 0, w.at(i) == '<'
	if angled {
		start++
	}
	for i = start; w.at(i) != end && !w.is(i, "\r\n"); i++ {
		switch c := w.text[i]; {
		case c == '\\' && w.is(i+1, `\()<>`):
			i++
		case angled && c == '>':
			return w.text[start:i], i + 1
		case angled:
		case c == ' ' || c == '\t' || c == ')' && depth == 0 && inParentheses:
			return w.text[start:i], i
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return w.text[start:i], i
}

// closing returns the end of an inline image whose destination ends at i.
func closing(w *window, i int) int {
	last := w.skip(i, " ")
	if w.is(last, `"'`) {
		if last = w.until(last+1, w.text[last:last+1]+"\n"); !w.is(last, `"'`) {
			return i
		}
		last = w.skip(last+1, " ")
	}
	if w.at(last) != ')' {
		return i
	}
	return last + 1
}

// target decides on what follows "](" or "]:".
func (f *filter) target(w *window) step {
	definition := f.inline.follows("]:")
	if w.has(0, "data:") { // may be long, and goes nowhere
		return step{n: 1}
	}
	url, after := destination(w, 0, !definition)
	if w.starved {
		return step{}
	}
	kind := link
	if definition && f.pictured.has(f.inline.closed) || !definition && f.inline.tangled {
		kind = image
	}
	if w.over || kind == image && !f.showable(url) || !f.followable(url) {
		s := removal(after, kind, url)
		if s.text = "#" + kind + "-removed-by-Drawbar"; definition {
			s.text = " " + s.text
		}
		return s
	}
	if definition && !f.showable(url) {
		f.defined.add(f.inline.closed)
	}
	return f.pass(w)
}

// bareURL decides on the rest of a URL that a renderer or a terminal would make a link.
func (f *filter) bareURL(w *window) step {
	run := w.text[:w.until(0, spaces+"<")]
	if w.starved {
		return step{}
	}
	scheme, rest := f.inline.bareScheme(), run
	if text, _, isText := strings.Cut(run, "](http"); isText { // the target is judged in its turn
		rest = text
	}
	if rest = trimURL(rest); w.over {
		rest = run
	}
	if rest == "" {
		return f.pass(w)
	}
	if w.over || !f.followable(scheme+rest) || f.hidesInTail(scheme+rest, run[len(rest):]) {
		return removal(len(rest), link, scheme+rest)
	}
	return f.pass(w)
}

// trimURL takes off the punctuation that belongs to the sentence around a URL.
func trimURL(url string) string {
	unopened := strings.Count(url, ")") - strings.Count(url, "(")
	for {
		url = strings.TrimRight(url, ".,:;!?'\"*_~`]>|。，、）")
		if unopened <= 0 || !strings.HasSuffix(url, ")") {
			return url
		}
		url, unopened = url[:len(url)-1], unopened-1
	}
}
