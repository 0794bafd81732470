package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

// A client that leaves after this much silence has given up on the server. Sooner, it has had enough.
const stalledAfter = 10 * time.Second

// whoLeft words a hang-up, which net/http calls only "EOF" or "context canceled".
func (x *exchange) whoLeft(err error) error {
	switch {
	case x.ctx.Err() != nil && errors.Is(err, context.Canceled):
		return errors.New("the client left before the server had answered")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the server hung up: %w", err)
	}
	return err
}

// finish ends the exchange with its one summary.
func (g *Gate) finish(x *exchange, done trace.RequestDone) {
	if x.finished.Swap(true) {
		return
	}
	defer g.inFlight.Add(-1)
	_ = x.spool.Close() // an unnamed file, only ever read by us
	if !x.once.Empty() {
		g.update(func(*policy.State) { x.once.Finish(g.Now()) })
	}
	done.Method, done.Host, done.Path = x.request.Method, x.request.Target.String(), g.hide(x.request.URL.RequestURI())
	done.Service, done.ModelAPI = x.facts.Service, x.facts.ModelAPI
	done.Sent, done.Duration = x.sent.Load(), g.Now().Sub(x.began)
	if done.Reason = cmp.Or(x.reason, "failed"); !done.Refused {
		done.Approval = x.approval()
	}
	if x.service != nil {
		done.Effect = flow.Worst(x.facts.Operations).String()
	}
	for _, use := range x.facts.Credentials.Decoys {
		done.Decoys = append(done.Decoys, use.Name)
	}
	g.Recorder.Record(x.id, done)
	g.recordBodies(x)
}

// recordAtClose finishes the exchange once the transport is done with reply.
func (g *Gate) recordAtClose(x *exchange, reply *http.Response) {
	x.keepReceived(reply)
	m := &metered{source: reply.Body, sent: &x.sent, now: g.Now}
	m.finish = sync.OnceFunc(func() {
		done := trace.RequestDone{Status: reply.StatusCode, Received: m.received.Load()}
		switch broke := m.broke.Load(); {
		case broke == nil:
		case x.ctx.Err() == nil:
			done.Error = g.hide(x.whoLeft(broke.err).Error())
		case broke.after >= stalledAfter:
			done.Error = "the client left when the server had sent nothing for " + broke.after.Round(time.Second).String()
		}
		if x.reply != nil {
			usage := x.reply.units.Usage()
			done.InputTokens, done.OutputTokens, done.Stopped = usage.Input, usage.Output, x.reply.stopped
		}
		g.finish(x, done)
	})
	reply.Body = m
}

// metered is a reply's body, or both directions of an upgraded connection.
type metered struct {
	source   io.ReadCloser
	sent     *atomic.Int64
	received atomic.Int64
	broke    atomic.Pointer[failedRead]
	now      func() time.Time
	finish   func()
}

type failedRead struct {
	err   error
	after time.Duration
}

func (m *metered) Read(p []byte) (int, error) {
	began := m.now()
	n, err := m.source.Read(p)
	m.received.Add(int64(n))
	if err != nil && !errors.Is(err, io.EOF) {
		m.broke.Store(&failedRead{err, m.now().Sub(began)})
	}
	return n, err
}

func (m *metered) Write(p []byte) (int, error) {
	w, ok := m.source.(io.Writer)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	n, err := w.Write(p)
	m.sent.Add(int64(n))
	return n, err
}

func (m *metered) CloseWrite() error {
	if half, ok := m.source.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

func (m *metered) Close() error {
	defer m.finish()
	return m.source.Close()
}
