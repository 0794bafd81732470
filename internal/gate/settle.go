package gate

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

const (
	maxHeld    = 1024 // requests that wait for a person
	maxPrompts = 64
)

// A ledger is the run's state, under the one lock that deciding takes.
type ledger struct {
	mu      sync.Mutex
	state   policy.State
	prompts []policy.Decision // those that a person is being asked about
	changed chan struct{}     // closed, and replaced, on every change

	held atomic.Int32
}

func (l *ledger) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	close(l.changed)
	l.changed = make(chan struct{})
}

// decide also returns a channel that is closed when the decision may be stale.
func (g *Gate) decide(facts *flow.Facts, once policy.Once) (policy.Decision, <-chan struct{}) {
	g.ledger.mu.Lock()
	defer g.ledger.mu.Unlock()
	return policy.Decide(g.Rules, &g.ledger.state, facts, once, g.Now()), g.ledger.changed
}

// settle returns a decision that asks nothing.
func (g *Gate) settle(x *exchange) policy.Decision {
	decision, _ := g.decide(&x.facts, x.once)
	if decision.Outcome == policy.Ask || decision.Granted {
		// A verdict that is still out may suspend the grant, or belong in the question.
		g.scans.wait(x.ctx)
		decision, _ = g.decide(&x.facts, x.once)
	}
	if decision.Outcome != policy.Ask {
		return decision
	}
	defer g.ledger.held.Add(-1)
	if g.ledger.held.Add(1) > maxHeld {
		return decision.Unanswered("too_many", "too many requests are waiting for a person")
	}
	return g.hold(x)
}

// hold keeps the request until a person has settled it, directly or by a grant.
func (g *Gate) hold(x *exchange) policy.Decision {
	ctx, cancel := context.WithTimeout(x.ctx, g.ConsentTimeout)
	defer cancel()
	go x.spool.ReadAhead(ctx)
	x.asked = true
	for {
		decision, changed, place := g.claimPrompt(ctx, x)
		switch {
		case decision.Outcome != policy.Ask:
			return decision
		case place == ourTurn:
			g.prompt(ctx, x, decision)
		case x.ctx.Err() != nil:
			return decision.Unanswered("client_gone", "the client left before anyone answered")
		case ctx.Err() != nil:
			return decision.Unanswered("timeout", "nobody approved it in time")
		case place == noRoom:
			return decision.Unanswered("too_many", "too many questions are waiting for a person")
		default:
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
}

type place int

const (
	behindAnother place = iota // the same questions are already on show
	ourTurn
	noRoom
)

func (g *Gate) claimPrompt(ctx context.Context, x *exchange) (policy.Decision, <-chan struct{}, place) {
	l := &g.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	decision := policy.Decide(g.Rules, &l.state, &x.facts, x.once, g.Now())
	switch {
	case decision.Outcome != policy.Ask || ctx.Err() != nil || slices.ContainsFunc(l.prompts, decision.AsksTheSame):
		return decision, l.changed, behindAnother
	case len(l.prompts) == maxPrompts:
		return decision, l.changed, noRoom
	}
	l.prompts = append(l.prompts, decision)
	return decision, l.changed, ourTurn
}

func (g *Gate) prompt(ctx context.Context, x *exchange, decision policy.Decision) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	answer := flow.NoAnswer
	defer func() {
		cancel()
		watcher.Wait()
		g.ledger.update(func() {
			g.ledger.prompts = slices.DeleteFunc(g.ledger.prompts, decision.AsksTheSame)
			if answer != flow.NoAnswer {
				x.answer, x.approved = answer, append(x.approved, decision.Needs...)
				g.ledger.state.Remember(decision.Needs, answer, x.once, g.Now())
			}
		})
	}()
	// The answer to another prompt may make this one moot.
	watcher.Go(func() {
		defer cancel()
		for ctx.Err() == nil {
			current, changed := g.decide(&x.facts, x.once)
			if current.Outcome != policy.Ask {
				return
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	})
	answer = g.Consent.Ask(ctx, decision.Questions(), policy.Choices(decision.Needs))
}
