package reply

import (
	"errors"
	"strings"

	"drawbar/internal/flow"
)

// A text is one block of the model's words, on its way through a filter.
type text struct {
	reader  *reader
	filter  flow.TextFilter
	joined  *strings.Builder // the message's text so far, if a client may join its blocks
	flushed bool             // closing it let out something that more text might have made unsafe
}

func (t *text) write(piece string) string {
	if piece == "" || t.reader.newFilter == nil {
		return piece
	}
	if t.flushed {
		t.reader.fail(errors.New("it adds to a text that had ended"))
	}
	if t.filter == nil {
		t.filter = t.reader.newFilter()
		if t.filter != nil && t.joined != nil {
			t.filter = t.reader.joining(t.filter, t.joined)
		}
	}
	if t.filter == nil {
		return piece
	}
	return t.filter.Write(piece)
}

// close returns what the filter still held.
func (t *text) close() string {
	if t.filter == nil {
		return ""
	}
	tail := t.filter.Close()
	t.filter, t.flushed = nil, tail != ""
	return tail
}

// filtered edits a block that is whole.
func (r *reader) filtered(block string) string {
	t := text{reader: r}
	return t.write(block) + t.close()
}

// refusalAfter gives the refusal a paragraph of its own, as clients run texts together.
func (r *reader) refusalAfter(words bool) string {
	if words && r.refused() {
		return "\n\n" + r.refusal
	}
	return r.refusal
}

// A lane is one of the alternative answers of Chat Completions or Gemini. Clients
// join all its text, even across calls, so it is one block.
type lane struct {
	text
	finished bool // as read so far; the rest is as written
	spoke    bool
	cut      bool // a call has been dropped, and so is all that follows
	released bool
}

func (l *lane) write(piece string) string {
	if l.cut {
		return ""
	}
	l.spoke = l.spoke || piece != ""
	return l.text.write(piece)
}

// stop cuts the lane at a dropped call, and returns its last words.
func (l *lane) stop() string {
	if l.cut {
		return ""
	}
	l.cut = true
	return l.close() + l.reader.refusalAfter(l.spoke)
}
