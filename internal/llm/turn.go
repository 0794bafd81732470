package llm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
)

// A span is a [flow.Span] with its ranges, which count from the start of its item.
type span struct {
	flow.Span
	answers bool         // Source is the tool's name, until the call is found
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
	api    string
	body   []byte
	spans  []flow.Span
	places []place
}

type place struct {
	*span
	item int // where the span's item starts in the body
}

func (t *turn) API() string        { return t.api }
func (t *turn) Spans() []flow.Span { return t.spans }
func (t *turn) Text(i int) string  { return t.places[i].text(t.body[t.places[i].item:]) }

type change struct {
	wire.Range
	with string
}

func (t *turn) Replace(texts map[int]string) ([]byte, error) {
	var changes []change
	for _, i := range slices.Sorted(maps.Keys(texts)) {
		if i < 0 || i >= len(t.places) {
			return nil, fmt.Errorf("replace span %d: the request has %d", i, len(t.places))
		}
		if t.spans[i].Sealed {
			return nil, fmt.Errorf("replace the text from %q: it is signed, or cannot be taken out", t.spans[i].Source)
		}
		p, text := t.places[i], string(wire.Escape(cmp.Or(texts[i], filler)))
		for _, e := range p.edits {
			with := string(e.with)
			if strings.Contains(with, Hole) {
				with, text = strings.Replace(with, Hole, text, 1), filler
			}
			changes = append(changes, change{wire.Range{Start: p.item + e.Start, End: p.item + e.End}, with})
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })

	body, at := make([]byte, 0, len(t.body)), 0
	for _, c := range changes {
		// Spans overlap where a marker cannot be trusted. One inside another goes with it.
		if c.End > at {
			body = append(append(body, t.body[at:max(at, c.Start)]...), c.with...)
			at = c.End
		}
	}
	return append(body, t.body[at:]...), nil
}
