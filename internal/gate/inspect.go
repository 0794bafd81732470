package gate

import (
	"errors"
	"net/http"
	"slices"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

func (g *Gate) inspect(x *exchange) {
	r := x.request
	x.service, x.turn, x.scans = nil, nil, nil
	x.facts = flow.Facts{Target: r.Target, Address: x.facts.Address, Content: x.facts.Content, Line: g.hide(r.Line())}

	candidates, match := g.servicesOf(r, x.settings.Rules)
	if x.facts.Standing = g.Standing(r); x.facts.Standing == flow.Stranger && (match == flow.ByHost || x.via().Known) {
		x.facts.Standing = flow.ServiceHost
	}
	g.locate(x)
	g.inspectAs(x, x.via().narrow(x.withRegistry(candidates, match), g.Services))
	for i, op := range x.facts.Operations {
		x.facts.Operations[i] = g.masked(op)
	}
	g.inspectSupply(x)

	turn, err := g.Models.Read(r)
	if x.facts.Unread = err; err == nil && turn != nil {
		x.setTurn(turn)
		x.facts.ModelAPI = turn.API()
	}
	g.inspectFlow(x)
	g.inspectMCP(x)
	g.inspectCredentials(x)
	x.noteViaCredential()
}

// masked hides any real credential or other secret that the agent has come by, as in the project's .env.
func (g *Gate) masked(op flow.Operation) flow.Operation {
	mask := g.hide
	op.Summary, op.Detail, op.Scope, op.Series = mask(op.Summary), mask(op.Detail), mask(op.Scope), mask(op.Series)
	if op.Unread != nil {
		op.Unread = errors.New(mask(op.Unread.Error()))
	}
	return op
}

// servicesOf prefers the user's word to a service's own host, and that to a request's shape.
// A service that a floor guards stays a candidate, whatever the user calls its host.
func (g *Gate) servicesOf(r *flow.Request, rules *policy.Rules) ([]flow.Service, flow.Match) {
	matching, best := g.matching(r)
	endpoint, ok := rules.Endpoint(r.Target)
	if !ok {
		return matching, best
	}
	candidates := []flow.Service{unclassified(endpoint.Service)}
	for _, service := range g.Services {
		name := service.Name()
		if name == endpoint.Service {
			candidates[0] = service
			continue
		}
		matches := func(s flow.Service) bool { return s.Name() == name }
		names := func(e policy.Endpoint) bool { return e.Service == name && e.Host.Matches(r.Target) }
		if rules.Pinned(name, r.Target) && (slices.ContainsFunc(matching, matches) || slices.ContainsFunc(rules.Endpoints, names)) {
			candidates = append(candidates, service)
		}
	}
	if rules.Opens(r.Target) {
		best = flow.ByHost
	}
	return candidates, best
}

func (g *Gate) matching(r *flow.Request) (candidates []flow.Service, best flow.Match) {
	for _, service := range g.Services {
		switch match := service.Match(r); {
		case match > best:
			candidates, best = []flow.Service{service}, match
		case match == best && match != flow.NoMatch:
			candidates = append(candidates, service)
		}
	}
	return candidates, best
}

// inspectAs keeps the strictest reading, or a client could dress a call as a laxer service's.
func (g *Gate) inspectAs(x *exchange, candidates []flow.Service) {
	var strictest policy.Outcome
	for _, service := range candidates {
		ops := service.Inspect(x.request)
		if len(ops) == 0 {
			ops = unclassified(service.Name()).Inspect(x.request)
		}
		outcome := x.settings.Rules.Mode(service.Name(), x.request.Target).Outcome(flow.Worst(ops))
		if x.service == nil || outcome < strictest || outcome == strictest && flow.Worst(ops) < flow.Worst(x.facts.Operations) {
			strictest, x.service, x.facts.Service, x.facts.Operations = outcome, service, service.Name(), ops
		}
	}
}

// unclassified guards a service whose calls we cannot tell apart: each counts as the worst.
type unclassified string

func (u unclassified) Name() string                   { return string(u) }
func (u unclassified) Match(*flow.Request) flow.Match { return flow.NoMatch }

func (u unclassified) Inspect(r *flow.Request) []flow.Operation {
	return []flow.Operation{{Summary: r.Line(), Unread: errors.New("calls to " + string(u) + " cannot be classed")}}
}

func (u unclassified) Refuse(_ *flow.Request, message string) flow.Reply {
	return flow.TextReply(http.StatusForbidden, message)
}
