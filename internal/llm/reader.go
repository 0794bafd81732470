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
	a := assembly{cache: rd.cache, format: req.format, header: r.Header}
	if err == nil {
		a.turn = &turn{api: req.format.API(), body: req.body}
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
	calls  calls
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
	d, err := a.cache.describe(a.turn.api, field, at.Of(a.turn.body))
	if err != nil {
		return err
	}
	if len(a.turn.spans)+len(d.spans) > maxSpans {
		return errTooManySpans
	}
	for _, c := range d.calls {
		a.calls.add(c)
	}
	for i := range d.spans {
		s := &d.spans[i]
		public := s.Span
		if s.answers {
			public.Source = cmp.Or(a.calls.answered(s.Call, s.Source), s.Source, "a tool result")
		}
		a.turn.spans = append(a.turn.spans, public)
		a.turn.places = append(a.turn.places, place{s, at.Start})
	}
	return nil
}
