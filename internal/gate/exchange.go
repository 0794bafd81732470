package gate

import (
	"context"
	"encoding/binary"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/supply"
	"drawbar/internal/tool"
	"drawbar/internal/upstream"
)

// An exchange is one request, tool call or MCP message on its way through the gate.
type exchange struct {
	id       uint64
	began    time.Time
	ctx      context.Context // done when the client has gone
	request  *flow.Request   // for a call or message, the one that carried it
	http     *http.Request   // only a request has these two
	spool    *body.Spool
	settings *Settings // under which it was inspected; decisions take the current rules

	service  flow.Service // nil if there is none
	turn     flow.Turn    // nil unless the request is to a model
	scans    []*scan      // of the turn's spans; nil where one has yet to be looked up
	profile  tool.Profile // of the tool, for a call
	relay    *relay       // nil unless the request is to an MCP server
	edits    flow.Edits
	reply    *guardedReply
	facts    flow.Facts
	once     policy.Once
	answer   flow.Answer // the last that a person gave
	by       flow.Person // who gave it, or the earlier yes that the request rests on
	reason   string      // the code of why it passed, or did not
	asked    bool
	approved []policy.Need // answered, and not yet recorded
	found    []int         // the spans whose findings it has recorded, and not yet their fate

	bodies [2]*keptBody // sent and received, where they are kept

	registry *supply.Call // nil unless the request is to one
	gap      flow.Gap     // in its archive's date, if there turns out to be an archive
	vetting  atomic.Bool  // it has been allowed, but for what the registry may say
	ours     bool         // it is a look-up for another request

	onlyToken bool // the reply holds a registry's token, and nothing to read

	sent      atomic.Int64
	clientErr atomic.Pointer[error] // why its body could not be read, if so
	finished  atomic.Bool
}

func (g *Gate) begin(r *http.Request) (*exchange, error) {
	target, err := flow.TargetOf(r.URL)
	if err != nil {
		return nil, err
	}
	spool := g.memory.NewSpool(r.Context(), r.Body, r.ContentLength, r.Header, g.SpoolDir)
	x := &exchange{
		id: g.requests.Add(1), began: g.Now(), ctx: r.Context(), http: r, spool: spool, settings: g.settings.Load(),
		request: &flow.Request{Method: r.Method, Target: target, URL: r.URL, Header: r.Header, Length: r.ContentLength, Body: spool},
	}
	binary.BigEndian.PutUint64(x.facts.Content[:], x.id) // like no other, until it is identified
	return x, nil
}

// isRequest tells a request from a tool call or an MCP message, which has no body, host or client of its own.
func (x *exchange) isRequest() bool { return x.http != nil }

func (x *exchange) setTurn(turn flow.Turn) { x.turn, x.scans = turn, make([]*scan, len(turn.Spans())) }

// learnAddress reports whether err has shown, for the first time, that the target
// is not public. That is a new fact, on which policy decides again.
func (x *exchange) learnAddress(err error) bool {
	private, ok := errors.AsType[*upstream.PrivateAddressError](err)
	if !ok || x.facts.Address.IsValid() {
		return false
	}
	x.facts.Address, x.bodies[0] = private.Address, nil
	x.sent.Store(0) // nothing was dialled
	return true
}
