// Package gate is the one path that every request takes:
//
//	inspect -> decide -> consent -> trace -> edits -> credentials -> upstream
//
// Each tool call in a model's reply takes the first four steps again, on its way back.
// Inspectors describe, policy decides, and only the gate acts.
package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/policy"
	"drawbar/internal/provenance"
	"drawbar/internal/vault"
)

const maxModels = 64

// A Gate guards one run. It is safe for concurrent use.
type Gate struct {
	Options
	settings atomic.Pointer[Settings]
	ledger   ledger
	scans    *scans
	memory   *body.Budget
	requests atomic.Uint64
	inFlight atomic.Int64

	leads          *leads
	conversations  conversations
	servers        *mcpServers
	taint          atomic.Uint32 // the labels in the state, to be read without its lock
	fetched        atomic.Uint32 // the labels of what no command's result has shown yet
	promptsDropped atomic.Uint64
	hasModel       atomic.Bool
	actedOutward   atomic.Bool
	keeping        chan struct{} // one for each exchange whose bodies are not yet recorded
	toldFull       atomic.Bool
	models         *lru.Cache[flow.Target, bool]

	open   context.Context // done once the gate is closed
	close  context.CancelFunc
	asking sync.WaitGroup
}

// New returns a gate with no grants.
func New(options Options, settings Settings) *Gate {
	g := &Gate{Options: options, scans: newScans(), memory: body.NewBudget(), servers: newServers(), keeping: make(chan struct{}, maxKeeping)}
	g.leads = &leads{hide: g.hide, all: provenance.New(), guarded: provenance.New()}
	g.conversations.ids = map[string]bool{}
	g.models, _ = lru.New[flow.Target, bool](maxModels) // fails only for a size below 1
	g.open, g.close = context.WithCancel(context.Background())
	g.settings.Store(&settings)
	return g
}

// Apply replaces the settings. Held requests are decided again under the new rules.
func (g *Gate) Apply(settings Settings) {
	g.update(func(*policy.State) { g.settings.Store(&settings) })
}

// Rules returns the current rules.
func (g *Gate) Rules() *policy.Rules { return g.settings.Load().Rules }

// RoundTrip returns the server's reply or our refusal. The URL's scheme and host are
// the target; the transport has checked that whatever else names a host agrees.
func (g *Gate) RoundTrip(r *http.Request) (reply *http.Response, err error) {
	if r.URL.Hostname() == mcp.Host {
		return g.hearAppeal(r), nil
	}
	x, err := g.begin(r)
	if err != nil {
		return nil, err
	}
	g.inFlight.Add(1)
	defer func() {
		if fault := recover(); fault != nil {
			reply = g.fail(x, http.StatusInternalServerError, fmt.Errorf("internal error: %v", fault)) //nolint:bodyclose // it is returned
		}
	}()
	return g.pass(x), nil
}

// Explain returns what the inspectors and policy make of r. It asks nobody and sends nothing.
func (g *Gate) Explain(r *http.Request) (flow.Facts, policy.Decision, error) {
	x, err := g.begin(r)
	if err != nil {
		return flow.Facts{}, policy.Decision{}, err
	}
	defer x.spool.Close()
	if g.inspect(x); x.turn != nil {
		x.facts.Findings = g.scanNow(x)
	}
	return x.facts, g.decide(&x.facts, &x.once), nil
}

func (g *Gate) pass(x *exchange) *http.Response {
	g.study(x)
	for {
		if err := x.spool.Busy(); err != nil {
			return g.fail(x, http.StatusServiceUnavailable, err)
		}
		decision := g.settle(x)
		if decision.Outcome != policy.Allow {
			return g.refuse(x, decision.Reasons)
		}
		// New rules may name a service or a scan that the facts know nothing of.
		if current := g.settings.Load(); current != x.settings {
			x.settings = current
			g.study(x)
			continue
		}
		if g.vet(x) {
			continue
		}
		if x.relay != nil && x.relay.link == nil {
			if refusal := g.relayMCP(x); refusal != nil {
				return refusal
			}
			continue // a person may have taken their time
		}
		if err := g.recordPass(x, decision); err != nil {
			return g.fail(x, http.StatusServiceUnavailable, fmt.Errorf("it could not be recorded: %w", err))
		}
		reply, err := g.send(x, decision)
		if x.learnAddress(err) || errors.Is(err, errNewFacts) {
			continue
		}
		if errors.Is(err, vault.ErrLearned) {
			g.study(x)
			continue
		}
		if broken := x.clientErr.Load(); err != nil && broken != nil {
			reply = g.fail(x, http.StatusBadRequest, fmt.Errorf("read its body: %w", *broken))
		} else if err != nil {
			reply = g.fail(x, http.StatusBadGateway, x.whoLeft(err))
		}
		if !x.once.Empty() && worthRetrying(x.request, reply.StatusCode) {
			g.update(func(state *policy.State) { state.Retry(&x.once, g.Now()) })
		}
		return reply
	}
}

// study finds out all that a decision on the request needs.
func (g *Gate) study(x *exchange) {
	if g.inspect(x); x.turn != nil {
		g.absorb(x)
		if x.settings.Rules.OnDetection != policy.DetectLog {
			x.facts.Findings = g.scanNow(x)
		}
	}
	g.probe(x)
}

// AwaitScans returns once the scans that run behind their requests have ended, or ctx has.
func (g *Gate) AwaitScans(ctx context.Context) { g.scans.wait(ctx) }

// Close takes down the prompts, and waits until every request and finding is recorded or
// ctx is done. The transport has already dropped its clients.
func (g *Gate) Close(ctx context.Context) {
	g.update(func(*policy.State) { g.close() })
	g.asking.Wait()
	for g.inFlight.Load() > 0 && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	g.AwaitScans(ctx)
}
