package gate

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/patience"
	"drawbar/internal/policy"
)

const (
	keepAliveEvery = time.Second
	maxIdentified  = 64 << 20
)

// A ledger is the run's state, under the one lock that deciding takes.
type ledger struct {
	mu      sync.Mutex
	state   policy.State
	prompts []*prompt
	held    int
}

// update changes the state, and takes down the prompts that the change has settled.
func (g *Gate) update(change func(*policy.State)) {
	g.ledger.mu.Lock()
	defer g.ledger.mu.Unlock()
	change(&g.ledger.state)
	for _, p := range g.ledger.prompts {
		if g.decideLocked(&p.facts, &p.once).Outcome != policy.Ask {
			p.withdraw()
		}
	}
}

func (g *Gate) decideLocked(facts *flow.Facts, once *policy.Once) policy.Decision {
	return policy.Decide(g.settings.Load().Rules, &g.ledger.state, facts, once, g.Now())
}

// decide changes nothing, so what it allows is not yet the request's.
func (g *Gate) decide(facts *flow.Facts, once *policy.Once) policy.Decision {
	g.ledger.mu.Lock()
	defer g.ledger.mu.Unlock()
	return g.decideLocked(facts, once)
}

// settle returns a decision that asks nothing.
func (g *Gate) settle(x *exchange) policy.Decision {
	decision := g.decide(&x.facts, &x.once)
	final := decision.Outcome == policy.Deny ||
		decision.Outcome == policy.Allow && !decision.Granted && !decision.Provisional && len(decision.AllowedOnce) == 0
	if final && x.facts.Call == nil {
		return decision
	}
	if decision.Outcome == policy.Ask || len(decision.AllowedOnce) > 0 {
		x.identify()
	}
	if decision.Provisional && x.turn != nil && x.settings.Rules.OnDetection == policy.DetectLog {
		g.noteSpans(x, nil, 0) // the provider may act on this very request's text
	}
	if !final { // a verdict that is still out may suspend the yes, or belong in the question
		g.scans.wait(x.ctx)
	}
	decision, p := g.join(x)
	if p == nil {
		return decision
	}
	return g.hold(x, decision, p)
}

// identify lets a single yes reach the repeats of this request, and no other body.
// One that is too long to wait for, or of no stated length, is like no other.
func (x *exchange) identify() {
	if !x.isRequest() || x.request.Length < 0 || x.request.Length > maxIdentified {
		return
	}
	if digest, err := x.spool.Digest(); err == nil {
		x.facts.Content = digest
	}
}

// hold keeps the request until a person has settled it, directly or by a grant.
func (g *Gate) hold(x *exchange, decision policy.Decision, p *prompt) policy.Decision {
	var client patience.Client // a reply has its own way to keep one waiting
	if x.isRequest() {
		client = patience.Of(x.request)
	}
	limit := x.settings.ConsentTimeout
	if client.Limit > 0 {
		limit = min(limit, client.Limit)
	}
	ctx, cancel := context.WithTimeout(x.ctx, limit)
	defer cancel()
	if x.isRequest() {
		go x.spool.ReadAhead(ctx)
	}
	if client.KeepAlive {
		stop := keepAlive(ctx)
		defer stop()
	}

	for p != nil {
		select {
		case <-p.done:
		case <-ctx.Done():
		}
		ended, shown := g.leave(x, p)
		x.asked = x.asked || shown
		switch {
		case x.ctx.Err() != nil:
			return decision.Unanswered("client_gone", "the client left before anyone answered")
		case !ended && limit < x.settings.ConsentTimeout:
			return decision.Unanswered("still_waiting", "a person has not answered yet; send it again once they have")
		case (!ended || p.expired) && decision.Removable():
			g.update(func(state *policy.State) { state.Remember(policy.Answered{Decision: decision}, g.Now()) })
		case !ended || p.expired:
			return decision.Unanswered("timeout", "nobody approved it in time")
		case shown && p.answer != flow.NoAnswer:
			x.answer, x.by, x.approved = p.answer, p.by, append(x.approved, decision.Needs...)
		}
		decision, p = g.join(x)
	}
	return decision
}

// keepAlive sends interim replies, which restart a client's read time-out, until it is stopped.
func keepAlive(ctx context.Context) (stop func()) {
	transport := httptrace.ContextClientTrace(ctx)
	if transport == nil || transport.Got1xxResponse == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var sender sync.WaitGroup
	sender.Go(func() {
		for tick := time.Tick(keepAliveEvery); ; {
			select {
			case <-tick:
				_ = transport.Got1xxResponse(http.StatusContinue, nil)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() { cancel(); sender.Wait() }
}

// worthRetrying reports whether clients answer a status by sending the same request again.
// After an upgrade that did not happen, kubectl falls back to another protocol.
func worthRetrying(r *flow.Request, status int) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return status >= http.StatusInternalServerError || r.Upgrade() != "" && status >= http.StatusBadRequest
}
