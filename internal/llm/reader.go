package llm

import (
	"cmp"
	"fmt"
	"net/http"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
)

const (
	maxEnvelopes = 3
	maxSpans     = 1 << 18
)

var errTooManySpans = fmt.Errorf("it is %w: the limit is %d spans", flow.ErrTooLarge, maxSpans)

// A Reader is a [flow.ModelReader] for a set of formats.
type Reader struct {
	formats []Format
	cache   *cache
}

// NewReader returns a reader that tries the formats in order.
func NewReader(formats ...Format) *Reader {
	return &Reader{formats: formats, cache: newCache(cacheSize)}
}

// Read implements [flow.ModelReader].
func (rd *Reader) Read(r *flow.Request) (flow.Turn, error) {
	req, err := rd.recognise(r, true)
	if req.format == nil {
		return nil, nil
	}
	a := assembly{cache: rd.cache, format: req.format, header: r.Header, delegated: delegated(r)}
	if err == nil {
		a.turn = &turn{request: req, cache: rd.cache, conversation: conversationIn(r.Header)}
		a.reserve(req.members)
		err = a.fields(req.members, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("read the %s request: %w", req.format.API(), err)
	}
	return a.turn, nil
}

// Refuse implements [flow.ModelReader].
func (rd *Reader) Refuse(r *flow.Request, status int, message string) (flow.Reply, bool) {
	req, _ := rd.recognise(r, false) // a request that cannot be read is refused in the same words
	if req.format == nil {
		return flow.Reply{}, false
	}
	return req.format.Refuse(r, status, message), true
}

// An assembly puts the items of one request together.
type assembly struct {
	cache  *cache
	format Format
	header http.Header
	turn   *turn
	calls  pairing

	delegated bool
}

// reserve spares a long history the cost of growing. It takes every other item to be a call.
func (a *assembly) reserve(members []wire.Member) {
	items := 0
	for _, m := range members {
		items += len(m.Elements)
	}
	n := min(items, maxSpans)/2 + 8
	a.turn.spans, a.turn.places, a.turn.calls = make([]flow.Span, 0, n), make([]place, 0, n), make([]placedCall, 0, n)
	a.calls = pairing{byID: make(map[string]int, n), byName: map[callName][]int{}}
}

func (a *assembly) fields(members []wire.Member, envelopes int) error {
	if err := wire.Unambiguous(members); err != nil {
		return err
	}
	for _, m := range members {
		field := a.format.Field(a.header, m.Name)
		if m.Kind == wire.Absent || field.Read == nil && !field.Envelope {
			field = unknownField
		}
		if m.Kind != wire.Array {
			if err := a.item(field, m.Value, envelopes); err != nil {
				return fmt.Errorf("%.40q: %w", m.Key, err)
			}
		}
		for i, element := range m.Elements {
			if err := a.item(field, element, envelopes); err != nil {
				return fmt.Errorf("%.40q[%d]: %w", m.Key, i, err)
			}
		}
	}
	return nil
}

func (a *assembly) item(field Field, at wire.Range, envelopes int) error {
	if field.Envelope {
		if envelopes == maxEnvelopes {
			return fmt.Errorf("its nesting is %w: the limit is %d envelopes", flow.ErrTooLarge, maxEnvelopes)
		}
		members, err := wire.Outline(a.turn.body, at)
		if err != nil {
			return err
		}
		return a.fields(members, envelopes+1)
	}
	d, err := a.cache.describe(a.format.API(), field, at.Of(a.turn.body))
	if err != nil {
		return err
	}
	if len(a.turn.spans)+len(d.spans) > maxSpans {
		return errTooManySpans
	}
	a.add(d, at.Start)
	return nil
}

func (a *assembly) add(d *description, item int) {
	t := a.turn
	t.conversation = cmp.Or(t.conversation, d.conversation)
	if d.catalogue != nil {
		t.catalogues = append(t.catalogues, placedCatalogue{d.catalogue, item})
	}
	for i := range d.calls {
		t.calls = append(t.calls, placedCall{&d.calls[i], item})
		a.calls.add(&d.calls[i], len(t.calls))
	}
	for i := range d.spans {
		public, p := d.spans[i].Span, place{span: &d.spans[i], item: item}
		public.Typed = public.Typed && !a.delegated
		if p.answers != noCall {
			if p.call = a.calls.answered(p.span); p.call > 0 {
				public.Source, public.Tool = t.calls[p.call-1].source, t.calls[p.call-1].name
			}
			public.Source = cmp.Or(public.Source, "a tool result")
		}
		t.spans, t.places = append(t.spans, public), append(t.places, p)
	}
}
