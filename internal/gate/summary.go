package gate

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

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
	m := &metered{source: reply.Body, sent: &x.sent}
	m.finish = sync.OnceFunc(func() {
		done := trace.RequestDone{Status: reply.StatusCode, Received: m.received.Load()}
		if err := m.broke.Load(); err != nil && x.ctx.Err() == nil {
			done.Error = g.hide((*err).Error())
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
	broke    atomic.Pointer[error]
	finish   func()
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.received.Add(int64(n))
	if err != nil && !errors.Is(err, io.EOF) {
		broke := err
		m.broke.Store(&broke)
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
