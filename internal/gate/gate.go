// Package gate is the one path that every request takes:
//
//	inspect -> decide -> consent -> trace -> edits -> credentials -> upstream
//
// Each tool call in a model's reply takes the first four steps again, on its way back.
// Inspectors describe, policy decides, and only the gate acts.
package gate

import (
	"context"
	"encoding/binary"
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
	"drawbar/internal/redact"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

const maxModels = 64

// Settings is the part of a gate that can be replaced while it runs.
type Settings struct {
	Rules          *policy.Rules
	Surfaces       []flow.Surface // those that are scanned
	ConsentTimeout time.Duration
	Upstream       Upstream
	Redact         bool
	DefuseOutput   bool
	Quarantine     Quarantine
}

// Options is everything else that a gate works with.
type Options struct {
	SpoolDir string

	Services []flow.Service
	Models   flow.ModelReader
	Replies  flow.ReplyOpener
	Detector flow.Detector
	Redactor *redact.Redactor
	Marks    Marks
	Pins     Pins
	// Trusted is asked again about flagged text on each turn, so that a person can free a stuck conversation.
	Trusted func(text string) bool
	// Standing knows the agents' own hosts. Registry reports a [flow.RegistryRead], and may be slow.
	Standing func(*flow.Request) flow.Standing
	Registry func(context.Context, *flow.Request) bool

	Consent  Consent
	Recorder Recorder
	Vault    *vault.Vault
	// SaveHost adds a host to the settings file.
	SaveHost func(flow.HostPattern) error
	Now      func() time.Time
}

// Consent asks a person. It returns [flow.NoAnswer] only once ctx is done.
type Consent interface {
	Ask(ctx context.Context, questions []flow.Question, choices []flow.Choice) (promptID string, answer flow.Answer)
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
	settings atomic.Pointer[Settings]
	ledger   ledger
	scans    *scans
	requests atomic.Uint64
	inFlight atomic.Int64

	leads          *leads
	conversations  conversations
	servers        *mcpServers
	taint          atomic.Uint32 // the labels in the state, to be read without its lock
	fetched        atomic.Uint32 // the labels of what no command's result has shown yet
	promptsDropped atomic.Uint64
	hasModel       atomic.Bool
	toldFull       atomic.Bool
	models         *lru.Cache[flow.Target, bool]

	open   context.Context // done once the gate is closed
	close  context.CancelFunc
	asking sync.WaitGroup
}

// New returns a gate with no grants.
func New(options Options, settings Settings) *Gate {
	g := &Gate{Options: options, scans: newScans(), servers: newServers()}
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

// An exchange is one request on its way through the gate.
type exchange struct {
	id       uint64
	began    time.Time
	ctx      context.Context // done when the client has gone
	http     *http.Request
	request  *flow.Request
	spool    *body.Spool // nil for a tool call in a reply
	settings *Settings   // under which it was inspected; decisions take the current rules

	service  flow.Service // nil if there is none
	turn     flow.Turn    // nil unless the request is to a model
	relay    *relay       // nil unless the request is to an MCP server
	edits    flow.Edits
	reply    *guardedReply
	facts    flow.Facts
	once     policy.Once
	answer   flow.Answer // the last that a person gave
	asked    bool
	approved []policy.Need // answered, and not yet recorded

	onlyToken bool // the reply holds a registry's token, and nothing to read

	sent      atomic.Int64
	clientErr atomic.Pointer[error] // why its body could not be read, if so
	finished  atomic.Bool
}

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

func (g *Gate) begin(r *http.Request) (*exchange, error) {
	target, err := flow.TargetOf(r.URL)
	if err != nil {
		return nil, err
	}
	spool := body.NewSpool(r.Body, r.ContentLength, r.Header, g.SpoolDir)
	x := &exchange{
		id: g.requests.Add(1), began: g.Now(), ctx: r.Context(), http: r, spool: spool, settings: g.settings.Load(),
		request: &flow.Request{Method: r.Method, Target: target, URL: r.URL, Header: r.Header, Length: r.ContentLength, Body: spool},
	}
	binary.BigEndian.PutUint64(x.facts.Content[:], x.id) // like no other, until it is identified
	return x, nil
}

func (g *Gate) pass(x *exchange) *http.Response {
	g.study(x)
	for {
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
		if x.learnAddress(err) {
			continue
		}
		if errors.Is(err, vault.ErrLearned) {
			g.study(x)
			continue
		}
		if broken := x.clientErr.Load(); err != nil && broken != nil {
			reply = g.fail(x, http.StatusBadRequest, fmt.Errorf("read its body: %w", *broken))
		} else if err != nil {
			reply = g.fail(x, http.StatusBadGateway, err)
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
