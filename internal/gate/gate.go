// Package gate is the one path that every request takes:
//
//	inspect -> decide -> consent -> trace -> edits -> credentials -> upstream
//
// Inspectors describe, policy decides, and only the gate acts.
package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

// Options is everything that a gate works with.
type Options struct {
	Rules          *policy.Rules
	Surfaces       []flow.Surface // those that are scanned
	ConsentTimeout time.Duration
	SpoolDir       string

	Services []flow.Service
	Models   flow.ModelReader
	Detector flow.Detector
	// Provider and Registry report whether a request has that [flow.Standing].
	Provider func(*flow.Request) bool
	Registry func(context.Context, *flow.Request) bool

	Consent  Consent
	Recorder Recorder
	Vault    *vault.Vault
	Upstream Upstream
	Now      func() time.Time
}

// Consent asks a person. It returns [flow.NoAnswer] only once ctx is done.
type Consent interface {
	Ask(ctx context.Context, questions []flow.Question, choices []flow.Choice) flow.Answer
}

// A Recorder keeps a run's events. RecordNow returns once they are on disk.
type Recorder interface {
	Record(request uint64, payload trace.Payload)
	RecordNow(request uint64, payload trace.Payload) error
}

// Upstream sends a request to its server, as [upstream.Client] does.
type Upstream interface {
	Send(r *http.Request, target flow.Target, reach upstream.Reach) (*http.Response, error)
}

// A Gate guards one run. It is safe for concurrent use.
type Gate struct {
	Options
	ledger   ledger
	scans    *scans
	requests atomic.Uint64
}

// New returns a gate with no grants.
func New(options Options) *Gate {
	return &Gate{Options: options, ledger: ledger{changed: make(chan struct{})}, scans: newScans()}
}

// An exchange is one request on its way through the gate.
type exchange struct {
	id      uint64
	began   time.Time
	ctx     context.Context // done when the client has gone
	http    *http.Request
	request *flow.Request
	spool   *body.Spool

	service  flow.Service // nil if there is none
	turn     flow.Turn    // nil unless the request is to a model
	facts    flow.Facts
	once     policy.Once
	answer   flow.Answer // the last that a person gave
	asked    bool
	approved []policy.Need // answered, and not yet recorded

	sent atomic.Int64
}

// RoundTrip returns the server's reply or our refusal. The URL's scheme and host are
// the target; the transport has checked that whatever else names a host agrees.
func (g *Gate) RoundTrip(r *http.Request) (reply *http.Response, err error) {
	target, err := flow.TargetOf(r.URL)
	if err != nil {
		return nil, err
	}
	spool := body.NewSpool(r.Body, r.ContentLength, r.Header, g.SpoolDir)
	x := &exchange{
		id: g.requests.Add(1), began: g.Now(), ctx: r.Context(), http: r, spool: spool, once: policy.Once{},
		request: &flow.Request{Method: r.Method, Target: target, URL: r.URL, Header: r.Header, Length: r.ContentLength, Body: spool},
	}
	defer func() {
		if fault := recover(); fault != nil {
			reply = g.fail(x, http.StatusInternalServerError, fmt.Errorf("internal error: %v", fault))
		}
	}()
	return g.pass(x), nil
}

func (g *Gate) pass(x *exchange) *http.Response {
	g.inspect(x)
	g.probe(x)
	for {
		decision := g.settle(x)
		if decision.Outcome != policy.Allow {
			return g.refuse(x, decision.Reasons)
		}
		if err := g.recordPass(x, decision); err != nil {
			return g.fail(x, http.StatusServiceUnavailable, fmt.Errorf("it could not be recorded: %w", err))
		}
		reply, err := g.send(x, decision)
		switch {
		case err == nil:
			return reply
		case !x.learnAddress(err):
			return g.fail(x, http.StatusBadGateway, err)
		}
	}
}

// learnAddress reports whether err has shown, for the first time, that the target
// is not public. That is a new fact, on which policy decides again.
func (x *exchange) learnAddress(err error) bool {
	private, ok := errors.AsType[*upstream.PrivateAddressError](err)
	if !ok || x.facts.Address.IsValid() {
		return false
	}
	x.facts.Address = private.Address
	return true
}

// Drain waits for the scans that are still running, so that their findings are recorded.
func (g *Gate) Drain(ctx context.Context) { g.scans.wait(ctx) }
