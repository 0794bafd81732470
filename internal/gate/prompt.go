package gate

import (
	"context"
	"errors"
	"slices"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

const (
	maxHeld    = 1024 // requests that wait for a person
	maxPrompts = 64
)

// A prompt is one set of questions on show. It outlives the requests that wait for it,
// so that a client that gives up can be let through when it tries again.
type prompt struct {
	decision policy.Decision
	facts    flow.Facts
	once     policy.Once
	withdraw context.CancelFunc
	// waiting holds its requests, and whether each would have put exactly its questions.
	waiting map[*exchange]bool

	done    chan struct{} // closed once the fields below are set
	answer  flow.Answer
	by      flow.Person
	expired bool
}

// join decides, and either takes what the decision allows or returns the prompt to wait for.
func (g *Gate) join(x *exchange) (policy.Decision, *prompt) {
	l := &g.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	decision := g.decideLocked(&x.facts, &x.once)
	if decision.Outcome != policy.Ask {
		l.state.Spend(decision, &x.once, g.Now())
		return decision, nil
	}
	if x.ctx.Err() != nil || g.open.Err() != nil {
		return decision.Unanswered("client_gone", "the client left before anyone answered"), nil
	}
	i := slices.IndexFunc(l.prompts, func(p *prompt) bool { return p.decision.SameTopics(decision) })
	if l.held == maxHeld || i < 0 && len(l.prompts) == maxPrompts {
		return decision.Unanswered("too_many", "too many requests are waiting for a person"), nil
	}
	if i < 0 {
		ctx, withdraw := context.WithTimeout(g.open, x.settings.ConsentTimeout)
		p := &prompt{
			decision: decision, facts: x.facts, once: x.once, withdraw: withdraw,
			waiting: map[*exchange]bool{}, done: make(chan struct{}),
		}
		i, l.prompts = len(l.prompts), append(l.prompts, p)
		g.asking.Go(func() { g.ask(ctx, p) })
	}
	p := l.prompts[i]
	l.held++
	p.waiting[x] = p.decision.SameQuestions(decision)
	return decision, p
}

// leave reports whether the prompt has ended, and whether its questions were x's own.
func (g *Gate) leave(x *exchange, p *prompt) (ended, shown bool) {
	g.ledger.mu.Lock()
	defer g.ledger.mu.Unlock()
	g.ledger.held--
	shown = p.waiting[x]
	delete(p.waiting, x)
	return !slices.Contains(g.ledger.prompts, p), shown
}

func (g *Gate) ask(ctx context.Context, p *prompt) {
	defer p.withdraw()
	id, answer, by := g.Consent.Ask(ctx, p.decision.Questions(), p.decision.Choices())
	if answer == flow.AllowAlways {
		g.save(p.facts.Target)
	}
	late := false
	g.update(func(state *policy.State) {
		g.ledger.prompts = slices.DeleteFunc(g.ledger.prompts, func(other *prompt) bool { return other == p })
		p.answer, p.expired = answer, answer == flow.NoAnswer && (errors.Is(ctx.Err(), context.DeadlineExceeded) || g.open.Err() != nil)
		p.by = by
		close(p.done)
		if answer == flow.NoAnswer {
			return
		}
		answered := policy.Answered{Decision: p.decision, Answer: answer, By: by, ID: id}
		for _, same := range p.waiting {
			if same {
				answered.Waiting++
			}
		}
		late = len(p.waiting) == 0
		state.Remember(answered, g.Now())
	})
	if late {
		question := p.decision.Needs[0].Question
		g.notice("consent", "answered \""+string(answer)+"\" after the client had stopped waiting: "+question.Title+": "+question.Operation)
	}
}

// save keeps a host for later runs. For this run the answer is a grant in any case.
func (g *Gate) save(target flow.Target) {
	if err := g.SaveHost(flow.Exactly(target)); err != nil {
		g.notice("settings", target.Addr()+" is allowed for this run only: "+err.Error())
		return
	}
	g.notice("settings", "added "+target.Addr()+" to network.allow")
}

func (g *Gate) notice(topic, message string) {
	g.Recorder.Record(0, trace.Notice{Topic: topic, Message: message})
}

// Grants lists the standing grants.
func (g *Gate) Grants() (grants []policy.Grant) {
	g.update(func(state *policy.State) { grants = state.Grants(g.Now()) })
	return grants
}

// Revoke ends a grant, and reports whether there was one with that id.
func (g *Gate) Revoke(id string) (ok bool) {
	var grant policy.Grant
	g.update(func(state *policy.State) { grant, ok = state.Revoke(id) })
	if ok {
		g.notice("consent", "revoked grant "+id+": "+grant.Covers)
	}
	return ok
}
