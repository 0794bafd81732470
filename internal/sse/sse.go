// Package sse cuts a stream of server-sent events into events that keep their
// bytes: the Raw of every event, joined, is the stream. It follows
// https://html.spec.whatwg.org/multipage/server-sent-events.html, and refuses a
// line that is data to some clients and not to others.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"drawbar/internal/flow"
)

// MaxEvent is the size of the largest event. Generated images arrive as one.
const MaxEvent = 64 << 20

var errTooLarge = fmt.Errorf("an event is %w: the limit is %d MiB", flow.ErrTooLarge, MaxEvent>>20)

// A Reader reads events. It never waits for bytes that follow the one it returns.
type Reader struct {
	in      *bufio.Reader
	raw     []byte
	started bool
	crlf    bool // the last line ended in CR and LF
	err     error
}

// NewReader returns a reader of the events in r.
func NewReader(r io.Reader) *Reader { return &Reader{in: bufio.NewReader(r)} }

// Next returns the lines up to and including the next blank one, even if they are
// only comments. What is left at the end of the stream comes as an event that is
// Cut, and then io.EOF. The first error is final.
func (r *Reader) Next() (Event, error) {
	r.raw = r.raw[:0]
	for blank := false; !blank && r.err == nil; {
		blank, r.err = r.line()
	}
	if r.err != nil && (!errors.Is(r.err, io.EOF) || len(r.raw) == 0) {
		return Event{}, r.err
	}
	e := Event{Raw: string(r.raw), Cut: r.err != nil}
	if err := e.parse(!r.started); err != nil {
		r.err = err
		return Event{}, err
	}
	r.started = true
	return e, nil
}

// line adds one line to raw, with its ending.
func (r *Reader) line() (blank bool, err error) {
	start := len(r.raw)
	for end := -1; end < 0; {
		if _, err := r.in.Peek(1); err != nil {
			return false, err
		}
		chunk, _ := r.in.Peek(r.in.Buffered())
		if end = bytes.IndexAny(chunk, "\r\n"); end >= 0 {
			chunk = chunk[:end+1]
		}
		if len(r.raw)+len(chunk) > MaxEvent {
			return false, errTooLarge
		}
		r.raw = append(r.raw, chunk...)
		_, _ = r.in.Discard(len(chunk)) // it is buffered
	}
	blank = len(r.raw) == start+1
	// A CR that ends an event is worth waiting on only if lines have been ending in CRLF.
	// Should an LF follow after all, it makes an empty event.
	wait := r.raw[len(r.raw)-1] == '\r' && (!blank || r.crlf)
	if r.crlf = false; !wait {
		return blank, nil
	}
	next, err := r.in.Peek(1)
	if r.crlf = err == nil && next[0] == '\n'; r.crlf {
		r.raw = append(r.raw, '\n')
		_, _ = r.in.Discard(1)
	}
	if blank && errors.Is(err, io.EOF) {
		return true, nil
	}
	return blank, err
}
