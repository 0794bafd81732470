package gate

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

const (
	maxProbes    = 16
	probeTimeout = 20 * time.Second // for all of one request's
)

// probe lets the server show that operations are milder than they look, where that
// could change the decision or the question.
func (g *Gate) probe(x *exchange) {
	if flow.Worst(x.facts.Operations) == flow.Read || x.settings.Rules.Mode(x.facts.Service, x.facts.Target) == policy.ModeOff {
		return
	}
	ctx, cancel := context.WithTimeout(untraced{x.ctx}, probeTimeout)
	defer cancel()
	left := maxProbes
	for i := range x.facts.Operations {
		for op := &x.facts.Operations[i]; op.Probe != nil && left > 0; left-- {
			settled, err := g.sendProbe(ctx, x, op.Probe)
			if err == nil {
				*op = g.masked(settled)
			} else if !x.learnAddress(err) {
				return
			}
		}
	}
}

func (g *Gate) sendProbe(ctx context.Context, x *exchange, probe *flow.Probe) (flow.Operation, error) {
	// A probe is a read, so it may go wherever a read could without a question.
	asRead := x.facts
	asRead.Operations = nil
	decision := g.decide(&asRead, &x.once)
	if decision.Outcome != policy.Allow {
		return flow.Operation{}, errNotAllowed
	}
	u := *x.http.URL
	u.Path, u.RawPath, u.RawQuery = probe.URL.Path, probe.URL.RawPath, probe.URL.RawQuery
	r, err := http.NewRequestWithContext(ctx, probe.Method, u.String(), bytes.NewReader(probe.Body))
	if err != nil {
		return flow.Operation{}, err
	}
	r.Header["Authorization"], r.Header["User-Agent"] = x.http.Header["Authorization"], x.http.Header["User-Agent"]
	for name, values := range probe.Header {
		r.Header[name] = values
	}
	reply, err := g.transmit(x, r, decision)
	if err != nil {
		return flow.Operation{}, err
	}
	defer reply.Body.Close()
	return probe.Settle(reply.StatusCode, reply.Body), nil
}
