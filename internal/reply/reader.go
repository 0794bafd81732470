package reply

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"drawbar/internal/flow"
)

const (
	batchSize = 64 << 10 // of released bytes in one unit, unless a frame is larger
	overhead  = 256      // about what a frame, an edit or a record costs besides its bytes
)

// A reader keeps frames in their order: those behind a held call wait with it.
type reader struct {
	in                *bufio.Reader
	binary, arrays    bool // the body is said to be an AWS event stream; it may be a JSON array
	choose            func(*reader, value) dialect
	newFilter         func() flow.TextFilter
	maxFrame, maxHeld int
	framing           framing
	dialect           dialect

	queue   []*frame
	pending []*call // not yet decided, in the order of their start
	asked   bool    // the first of those is with the caller
	held    int
	out     []byte
	usage   flow.Usage
	err     error

	calls    int // started so far
	released int
	refusal  string // the message, once a call has been refused
	failed   bool   // the provider has reported an error
}

func (r *reader) Next() (flow.Unit, error) {
	if r.asked {
		r.fail(errors.New("a call was neither released nor refused"))
	}
	r.out = r.out[:0]
	for hasRead := false; r.err == nil; hasRead = true {
		switch r.drain(); {
		case r.err != nil:
		case len(r.out) > 0:
			return flow.Unit{Bytes: r.out}, nil
		case r.due():
			r.asked = true
			call := r.pending[0].ToolCall
			return flow.Unit{Call: &call}, nil
		case hasRead:
			return flow.Unit{}, nil
		default:
			r.read()
		}
	}
	return flow.Unit{}, r.err
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = fmt.Errorf("read the model's reply: %w", err)
	}
}

// keep accounts for memory.
func (r *reader) keep(size int) {
	if r.held += size; r.held > r.maxHeld {
		r.fail(errHeldTooLarge)
	}
}

func (r *reader) read() {
	f, err := r.nextFrame()
	switch {
	case err == nil:
	case err != io.EOF: //nolint:errorlint // a wrapped EOF is a failure of the connection
		r.fail(notEOF(err))
		return
	case len(r.queue) == 0 && r.dialect != nil && (r.failed || r.whole() || r.dialect.complete()):
		r.err = io.EOF
		return
	default:
		r.fail(errCutShort)
		return
	}
	f.reader = r
	f.charge(len(f.raw))
	r.queue = append(r.queue, f)
	if f.failure {
		r.abandon()
	}
	if !f.parse() {
		return
	}
	if r.dialect == nil {
		r.dialect = r.choose(r, f.root)
	}
	r.dialect.read(f)
}

// notEOF keeps an error from passing for the end of a complete reply.
func notEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w (%s)", errCutShort, err.Error())
	}
	return err
}

func (r *reader) due() bool { return len(r.pending) > 0 && r.pending[0].whole }

// drain writes out the frames that no longer wait. All calls that are whole are decided first.
func (r *reader) drain() {
	for len(r.queue) > 0 && len(r.out) < batchSize && r.err == nil {
		f := r.queue[0]
		if f.last != nil && (r.due() || f.last.verdict == undecided) {
			return
		}
		r.queue[0], r.queue = nil, r.queue[1:]
		r.write(f.finish())
		r.held -= f.cost
	}
}

func (r *reader) write(bytes string) { r.out = append(r.out, bytes...) }

// say writes an event of our own, ahead of the frame that is being finished.
func (r *reader) say(name, data string) { r.write(r.framing.format(name, data)) }

func (r *reader) Release(arguments []byte) {
	if !r.answered() {
		return
	}
	c := r.pending[0]
	r.pending, c.verdict = r.pending[1:], released
	r.released++
	if arguments != nil {
		if err := c.rewrite(slices.Clone(arguments)); err != nil {
			r.fail(fmt.Errorf("release %.60q with new arguments: %w", c.Name, err))
		}
	}
}

func (r *reader) Refuse(message string) {
	if !r.answered() {
		return
	}
	// The message may quote the model. A client retries a turn that says nothing.
	if r.refusal = r.filtered(message); isBlank(r.refusal) {
		r.refusal = "Drawbar refused a tool call."
	}
	r.dropPending()
}

func (r *reader) answered() bool {
	if !r.asked {
		r.fail(errors.New("no call is waiting for an answer"))
		return false
	}
	r.asked = false
	return true
}

func (r *reader) refused() bool { return r.refusal != "" }

// abandon lets the provider's error through, without the calls that it interrupted.
func (r *reader) abandon() {
	r.failed = true
	r.dropPending()
}

func (r *reader) dropPending() {
	for _, c := range r.pending {
		c.verdict = dropped
	}
	r.pending = nil
}

func (r *reader) KeepAlive() []byte {
	switch r.framing.(type) {
	case *document, *array:
		return []byte("\n")
	}
	if r.dialect == nil || r.err != nil {
		return nil
	}
	return []byte(r.dialect.keepAlive())
}

func (r *reader) Usage() flow.Usage { return r.usage }
