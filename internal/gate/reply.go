package gate

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"drawbar/internal/defuse"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

const (
	pingEvery       = 10 * time.Second
	maxDefusedNotes = 8 // for one reply
)

// guardReply puts the tool gate and the output filter between a model's reply and the client.
func (g *Gate) guardReply(x *exchange, reply *http.Response) error {
	if reply.StatusCode/100 != 2 || !hasContent(reply) {
		return nil
	}
	if err := decode(reply); err != nil {
		return err
	}
	units, err := g.Replies(x.turn.API(), x.request, reply.Header, reply.Body, g.textFilter(x))
	if err != nil || units == nil {
		return err
	}
	x.reply = &guardedReply{gate: g, x: x, units: units, Closer: reply.Body}
	reply.Body = x.reply
	forgetLength(reply)
	return nil
}

func (g *Gate) textFilter(x *exchange) func() flow.TextFilter {
	if !x.settings.DefuseOutput {
		return nil
	}
	notes := 0
	options := defuse.Options{
		Allowed: x.settings.Rules.Allow.Match,
		Carries: func(link string) bool {
			return len(g.leads.carriedBy([]byte(link), g.leads.index().Copied([]byte(link))...)) > 0
		},
		Seen: func(link string) bool { return g.leads.index().Seen(link) },
		Report: func(kind, link string) {
			if notes++; notes > maxDefusedNotes {
				return
			}
			event := x.decision(trace.Withhold, policy.Flow, "output")
			event.Operation, event.Host, event.Approval = kind+" in the model's reply", "", trace.Approval{}
			if u, err := url.Parse(link); err == nil {
				event.Host = g.hide(u.Host)
			}
			g.Recorder.Record(x.id, event)
		},
	}
	return func() flow.TextFilter { return defuse.New(options) }
}

// A guardedReply is the body of a model's reply as the client may have it.
type guardedReply struct {
	io.Closer
	gate  *Gate
	x     *exchange
	units flow.ReplyReader

	ready   []byte
	held    chan verdict // for the call that is being judged, if any
	stepped bool
	stopped bool // a call was refused
}

func (r *guardedReply) Read(p []byte) (int, error) {
	for silentSince := r.gate.Now(); len(r.ready) == 0; {
		if r.held != nil {
			r.await()
			continue
		}
		unit, err := r.units.Next()
		if err != nil {
			return 0, err
		}
		if r.ready = unit.Bytes; unit.Call != nil {
			r.judge(*unit.Call)
		} else if len(r.ready) == 0 && r.gate.Now().Sub(silentSince) > pingEvery { // a long call is still arriving
			r.ready = r.units.KeepAlive()
		}
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

func (r *guardedReply) judge(call flow.ToolCall) {
	if !r.stepped {
		r.stepped = true
		r.gate.update((*policy.State).Step)
	}
	held := make(chan verdict, 1)
	r.held = held
	r.gate.inFlight.Add(1)
	go func() {
		defer r.gate.inFlight.Add(-1)
		defer func() {
			if fault := recover(); fault != nil {
				held <- verdict{refusal: fmt.Sprintf("Drawbar stopped this tool call: internal error: %v", fault)}
			}
		}()
		held <- r.gate.judgeCall(r.x, call)
	}()
}

// await returns with the verdict carried out, or with something to keep the client waiting.
func (r *guardedReply) await() {
	select {
	case <-time.After(pingEvery):
		r.ready = r.units.KeepAlive()
	case v := <-r.held:
		if r.held = nil; v.refusal == "" {
			r.units.Release(v.arguments)
			return
		}
		r.stopped = true
		r.units.Refuse(v.refusal)
	}
}
