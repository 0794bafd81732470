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
	x.facts = flow.Facts{Target: r.Target, Line: r.Line(), Credentials: g.Vault.Inspect(r)}

	var match flow.Match
	if x.service, match = g.serviceOf(r); x.service != nil {
		x.facts.Service, x.facts.Operations = x.service.Name(), x.service.Inspect(r)
		if len(x.facts.Operations) == 0 {
			x.facts.Operations = unclassified(x.facts.Service).Inspect(r)
		}
	}
	switch {
	case g.Provider(r):
		x.facts.Standing = flow.ModelProvider
	case match == flow.ByHost:
		x.facts.Standing = flow.ServiceHost
	case !g.Rules.Allow.Name(r.Target) && g.Registry(x.ctx, r): // it may run the user's tools, so it comes last
		x.facts.Standing = flow.RegistryRead
	}

	if len(g.Surfaces) == 0 {
		return
	}
	turn, err := g.Models.Read(r)
	if x.facts.Unread = err; err != nil || turn == nil {
		return
	}
	x.turn, x.facts.ModelAPI = turn, turn.API()
	if g.Rules.OnDetection != policy.DetectLog {
		x.facts.Findings = g.scanNow(x)
	}
}

// serviceOf prefers the user's word to a service's own host, and that to a request's shape.
func (g *Gate) serviceOf(r *flow.Request) (service flow.Service, best flow.Match) {
	if endpoint, ok := g.Rules.Endpoint(r.Target); ok {
		if i := slices.IndexFunc(g.Services, func(s flow.Service) bool { return s.Name() == endpoint.Service }); i >= 0 {
			return g.Services[i], flow.ByHost
		}
		return unclassified(endpoint.Service), flow.ByHost
	}
	for _, candidate := range g.Services {
		if match := candidate.Match(r); match > best {
			service, best = candidate, match
		}
	}
	return service, best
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
