package llm

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
)

// A span is a [flow.Span] with its ranges, which count from the start of its item.
type span struct {
	flow.Span
	answers answering
	signed  bool         // the provider produced it, and checks that it comes back the same
	media   bool         // it is a result with an image or file, and so counts even with no text
	reads   []wire.Range // parts of strings, which make up the text
	edits   []edit       // what replacing it changes
}

// An edit puts a template in place of a range.
type edit struct {
	wire.Range
	with Template
}

// A Template is JSON in which [Hole] stands for the new text, inside a string.
type Template string

// Hole marks the place of the text in a [Template].
const Hole = "\x00"

// AsString replaces a value with one string.
const AsString Template = `"` + Hole + `"`

// filler goes in every hole of a span but the first. Providers refuse empty text.
const filler = "-"

func (s *span) text(item []byte) string {
	parts := make([]string, len(s.reads))
	for i, r := range s.reads {
		if parts[i] = wire.Unescape(r.Of(item)); s.Surface == flow.ToolResult {
			parts[i] = wire.Reveal(parts[i])
		}
	}
	return strings.Join(parts, "\n")
}

type turn struct {
	request
	cache        *cache
	conversation string
	spans        []flow.Span
	places       []place
	calls        []placedCall
	catalogues   []placedCatalogue
}

// What the cache holds is placed by where its item starts in the body.
type (
	place struct {
		*span
		item int
		call int // its place among the turn's calls, from 1; 0 for none
	}
	placedCall struct {
		*call
		item int
	}
	placedCatalogue struct {
		*catalogue
		item int
	}
)

func (t *turn) API() string          { return t.format.API() }
func (t *turn) Conversation() string { return t.conversation }
func (t *turn) Spans() []flow.Span   { return t.spans }
func (t *turn) Text(i int) string    { return t.places[i].text(t.body[t.places[i].item:]) }

func (t *turn) Arguments(i int) []byte {
	if t.places[i].call == 0 {
		return nil
	}
	c := t.calls[t.places[i].call-1]
	switch raw := c.arguments.Shift(c.item).Of(t.body); {
	case len(raw) == 0:
		return nil
	case c.inText:
		return []byte(wire.Unescape(raw))
	default:
		return slices.Clone(raw)
	}
}
