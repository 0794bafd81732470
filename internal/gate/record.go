package gate

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

// recordPass records why an allowed request was more than routine. A write, and
// anything that a person has just allowed, is on disk before it is sent.
func (g *Gate) recordPass(x *exchange, decision policy.Decision) error {
	for _, finding := range decision.Withhold {
		if g.sight(x, finding.Span).scan.withheld.CompareAndSwap(false, true) {
			withheld := x.decision(trace.Withhold, policy.Detection, "detected")
			withheld.Source = finding.Span.Source
			g.Recorder.Record(x.id, withheld)
		}
	}

	var allowed []trace.Decision
	for _, need := range x.approved {
		if need.Cause == policy.Network || need.Cause == policy.Flow || need.Cause == policy.Tool && x.answer != flow.Deny {
			event := x.decision(trace.Allow, need.Cause, "approved")
			event.Operation, _, _ = strings.Cut(x.facts.Line, "?")
			allowed = append(allowed, event)
		} else if need.Cause == policy.Detection && x.answer != flow.Withhold {
			event := x.decision(trace.Allow, need.Cause, "approved")
			event.Source = need.Finding.Span.Source
			allowed = append(allowed, event)
		}
	}
	code := approvalCode(x, decision)
	for _, op := range x.facts.Operations {
		if op.Effect != flow.Read {
			event := x.decision(trace.Allow, policy.Guardrail, code)
			event.Operation, event.Effect = op.Summary, op.Effect.String()
			allowed = append(allowed, event)
		}
	}
	x.approved = nil
	for i, event := range allowed {
		if i == len(allowed)-1 {
			return g.Recorder.RecordNow(x.id, event)
		}
		g.Recorder.Record(x.id, event)
	}
	return nil
}

func approvalCode(x *exchange, decision policy.Decision) string {
	switch {
	case x.answer != flow.NoAnswer || len(decision.AllowedOnce) > 0:
		return "approved"
	case decision.Granted:
		return "granted"
	}
	return "mode"
}

func (g *Gate) recordRefusal(x *exchange, reasons []policy.Reason) {
	defer g.countRefusals(x, reasons)
	for _, reason := range reasons {
		if reason.Routine() {
			continue
		}
		event := x.decision(trace.Deny, reason.Cause, reason.Code)
		event.Message, event.Hint, event.Source = g.hide(reason.Message), reason.Hint, reason.Span.Source
		switch reason.Cause {
		case policy.Guardrail:
			event.Operation, event.Effect = reason.Subject, flow.Worst(x.facts.Operations).String()
		case policy.Tool, policy.Flow:
			event.Operation = reason.Subject
		}
		g.Recorder.Record(x.id, event)
	}
}

func (x *exchange) decision(outcome trace.Outcome, cause policy.Cause, code string) trace.Decision {
	event := trace.Decision{Outcome: outcome, Cause: trace.Cause(cause), Reason: code, Service: x.facts.Service, Asked: x.asked, Answer: x.answer}
	if x.spool != nil {
		event.Host = x.request.Target.String()
	}
	return event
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
	if x.service != nil {
		done.Effect = flow.Worst(x.facts.Operations).String()
	}
	for _, use := range x.facts.Credentials.Decoys {
		done.Decoys = append(done.Decoys, use.Name)
	}
	g.Recorder.Record(x.id, done)
}

// recordAtClose finishes the exchange once the transport is done with reply.
func (g *Gate) recordAtClose(x *exchange, reply *http.Response) {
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
