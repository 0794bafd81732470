package reply

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/sse"
)

// A framing is the way that a body is cut into frames.
type framing interface {
	// next returns io.EOF only between frames.
	next() (*frame, error)
	// format returns a new event, or "" where there are no events.
	format(name, data string) string
}

const byteOrderMark = "\ufeff"

// nextFrame tells the framing by the first bytes. Clients go by what they asked
// for and not by Content-Type, which some hosts leave out.
func (r *reader) nextFrame() (*frame, error) {
	if r.framing != nil {
		return r.framing.next()
	}
	head, err := r.in.Peek(1)
	if err != nil {
		return nil, err
	}
	switch first := head[0]; {
	case r.binary || first == 0:
		r.framing = &eventStream{in: r.in}
	case strings.IndexByte(space, first) >= 0: // some hosts send it to keep a slow request alive
		return r.pass(string(first))
	case first == byteOrderMark[0]:
		if head, err = r.in.Peek(len(byteOrderMark)); string(head) == byteOrderMark {
			return r.pass(byteOrderMark)
		}
		return nil, errors.Join(errors.New("it is neither JSON nor events"), err)
	case first == '{':
		r.framing = &document{in: r.in, limit: int64(r.maxFrame)}
	case first == '[' && r.arrays:
		r.framing = newArray(r.in, r.maxFrame)
	default:
		r.framing = events{sse.NewReader(r.in)}
	}
	return r.framing.next()
}

func (r *reader) pass(peeked string) (*frame, error) {
	_, err := r.in.Discard(len(peeked))
	return &frame{raw: peeked}, err
}

// whole reports whether the reply is not streamed.
func (r *reader) whole() bool {
	_, is := r.framing.(*document)
	return is
}

func bare(_, data string) string { return data }

type events struct{ *sse.Reader }

func (events) format(name, data string) string { return sse.Format(name, data) }

func (s events) next() (*frame, error) {
	e, err := s.Next()
	if err != nil {
		return nil, err
	}
	// Google reports an error in mid-stream as plain JSON, and its SDKs read anything sent that way.
	if strings.HasPrefix(strings.TrimLeft(e.Raw, space), "{") {
		return &frame{raw: e.Raw, data: e.Raw, with: bare}, nil
	}
	return &frame{raw: e.Raw, name: e.Name, data: e.Data, with: e.With}, nil
}

type document struct {
	in    io.Reader
	limit int64
	done  bool
}

func (*document) format(_, _ string) string { return "" }

func (d *document) next() (*frame, error) {
	if d.done {
		return nil, io.EOF
	}
	d.done = true
	var body strings.Builder
	if n, err := io.Copy(&body, io.LimitReader(d.in, d.limit+1)); err != nil {
		return nil, err
	} else if n > d.limit {
		return nil, errFrameTooLarge
	}
	return &frame{raw: body.String(), data: body.String(), with: bare}, nil
}

// An array is Gemini's stream without alt=sse. Each frame has the bracket or comma before it.
type array struct {
	in      io.Reader
	limit   int
	decoder *jsontext.Decoder
	seen    bytes.Buffer // read, and not yet in a frame
	offset  int64
	done    bool
}

func newArray(in io.Reader, limit int) *array {
	a := &array{in: in, limit: limit}
	a.decoder = jsontext.NewDecoder(a, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return a
}

func (*array) format(_, _ string) string { return "" }

// Read feeds the decoder.
func (a *array) Read(p []byte) (int, error) {
	if a.seen.Len() >= a.limit {
		return 0, errFrameTooLarge
	}
	n, err := a.in.Read(p[:min(len(p), a.limit-a.seen.Len())])
	a.seen.Write(p[:n])
	return n, err
}

func (a *array) next() (*frame, error) {
	if a.done {
		return nil, io.EOF
	}
	if a.offset == 0 {
		if _, err := a.decoder.ReadToken(); err != nil {
			return nil, err
		}
	}
	if a.decoder.PeekKind() == ']' {
		return a.close()
	}
	element, err := a.decoder.ReadValue()
	if err != nil {
		return nil, notEOF(err)
	}
	raw := string(a.seen.Next(int(a.decoder.InputOffset() - a.offset)))
	a.offset = a.decoder.InputOffset()
	lead := raw[:len(raw)-len(element)]
	return &frame{raw: raw, data: raw[len(lead):], with: func(_, data string) string { return lead + data }}, nil
}

func (a *array) close() (*frame, error) {
	a.done = true
	if _, err := a.decoder.ReadToken(); err != nil {
		return nil, err
	}
	if _, err := a.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.Join(errors.New("it does not end with its array"), err)
	}
	return &frame{raw: a.seen.String()}, nil
}
