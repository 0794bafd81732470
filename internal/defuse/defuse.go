// Package defuse takes remote images, and links that carry data, out of a model's text as it streams.
//
// It does not try to agree with one renderer. Text counts as code only where CommonMark and GFM leave
// no doubt; everywhere else, whatever could be an image or a link is judged as one. Start with [New].
package defuse

import (
	"strings"

	"drawbar/internal/flow"
)

// Options says what a filter may let through. Any of the functions may be nil.
type Options struct {
	// Allowed says that a host may receive anything. Nil allows none.
	Allowed func(flow.Target) bool
	// Carries says that a URL holds private data of this run.
	Carries func(url string) bool
	// Seen says that this very URL was read or typed. That clears a link but never an image:
	// a stranger can list a URL for each letter, and the images chosen then spell a secret.
	Seen func(url string) bool
	// Report is told of each edit. The kind is "image", "link", or "html" for a tag that was
	// escaped, whose name then stands in for the URL.
	Report func(kind, url string)
}

// The kinds of edit.
const (
	image  = "image"
	link   = "link"
	markup = "html"
)

const (
	// maxHeld bounds how far a decision looks ahead, and so what is held back.
	maxHeld = 4096
	// A hold longer than this is looked at again only when it has grown by an eighth.
	shortHold = 256
	// Text that makes the filter read each byte more often than this is judged by a short look.
	maxRereads = 16
	shortLook  = 32
)

// New returns a filter for one block of text.
func New(o Options) flow.TextFilter { return &filter{Options: o} }

type filter struct {
	Options
	held    []byte
	retryAt int // the length of held at which to look again
	reread  int // bytes looked ahead at, less what the text so far has earned
	out     strings.Builder

	// These follow the output, which is what a renderer will see.
	blocks blocks
	inline inline

	pictured labels // that an image may refer to
	defined  labels // whose definition is fit for a link but not for an image
}

// A step replaces the next n bytes of the input. An empty text keeps them.
type step struct {
	n         int
	text      string
	kind, url string
}

func removal(n int, kind, url string) step {
	// The parenthesis ends any scheme, host or tag that the text before it had begun.
	return step{n: n, text: "(" + kind + " removed by Drawbar)", kind: kind, url: url}
}

func (f *filter) Write(text string) string {
	f.held = append(f.held, text...)
	if len(f.held) < f.retryAt {
		return ""
	}
	return f.release(false)
}

func (f *filter) Close() string { return f.release(true) }

func (f *filter) release(final bool) string {
	rest := string(f.held)
	f.out.Grow(len(rest))
	for rest != "" {
		next := step{n: 1}
		if handle := f.handlerFor(rest[0]); handle != nil && !f.blocks.inCode() {
			w := window{text: rest, limit: maxHeld, final: final}
			if f.reread > maxRereads*maxHeld {
				w.limit = shortLook
			}
			if next = f.decide(&w, handle); w.starved {
				break
			}
			f.reread += w.reach
		}
		f.take(next, rest[:next.n])
		rest = rest[next.n:]
	}
	f.held, f.retryAt = append(f.held[:0], rest...), 0
	if len(rest) > shortHold {
		f.retryAt = min(len(rest)+len(rest)/8, maxHeld)
	}
	defer f.out.Reset()
	return f.out.String()
}

// A handler decides on the text at the start of a window. If the window is starved it must
// change nothing: its step is dropped, and it is asked again when there is more text.
type handler func(*filter, *window) step

// handlerFor returns nil for the usual byte, which starts nothing.
func (f *filter) handlerFor(next byte) handler {
	switch {
	case f.inline.follows("](") || f.inline.follows("]:"):
		return (*filter).target
	case f.inline.bareScheme() != "":
		return (*filter).bareURL
	}
	return opener(next)
}

func opener(next byte) handler {
	switch next {
	case '!':
		return (*filter).image
	case '<':
		return (*filter).tag
	}
	return nil
}

// pass lets one byte go, unless that byte itself starts something.
func (f *filter) pass(w *window) step {
	if handle := opener(w.text[0]); handle != nil {
		w.over = false
		return handle(f, w)
	}
	return step{n: 1}
}

func (f *filter) decide(w *window, handle handler) step {
	if f.inline.mayBeInSpan() && !f.blocks.inHTML() {
		if f.handlerFor(0) == nil && w.is(1, " =-") { // an operator need not wait for the span to close
			return step{n: 1}
		}
		if n := f.inline.restOfSpan(w); n > 0 || w.starved {
			return step{n: n}
		}
		w.over = false
	}
	return handle(f, w)
}

func (f *filter) take(s step, text string) {
	if s.text != "" {
		text = s.text
	}
	if s.kind != "" && f.Report != nil {
		f.Report(s.kind, s.url)
	}
	f.reread = max(0, f.reread-maxRereads*s.n)
	f.out.WriteString(text)
	for i := range len(text) {
		f.inline.add(text[i])
		if f.blocks.add(text[i]) {
			f.inline.endParagraph()
		}
	}
}
