package gate

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/service/registry"
	"drawbar/internal/supply"
	"drawbar/internal/trace"
)

const maxHidden = 200 // characters, in the record

// errNewFacts says that a registry's reply has shown something on which policy must decide.
var errNewFacts = errors.New("the reply holds new facts")

// locate finds the registry that a request is for, if any. It needs the request's standing.
func (g *Gate) locate(x *exchange) {
	r, standing, rules := x.request, x.facts.Standing, x.settings.Rules
	agents := standing == flow.ModelProvider || standing == flow.Telemetry
	if x.registry, x.gap = nil, ""; g.Supply == nil || x.via().Send != nil || agents && !registry.Fetches(r) {
		return
	}
	q := supply.Inquiry{Request: r, Rules: rules, Settings: x.settings.Supply}
	q.Thorough = !agents && (standing == flow.Stranger && !rules.Allow.Name(r.Target) || g.alarmed())
	if g.Consent != nil && !x.ours { // a gate that asks nobody only explains
		q.Fetch = g.fetchFor(x)
	}
	// Where one host is a provider and a registry, its /v1/models is not a package.
	if c := g.Supply.Locate(x.ctx, q); c != nil && (!agents || x.ours || c.Route.Kind == registry.Archive || c.Format.Client(r) || c.Format.Claims(r)) {
		x.registry = c
	}
}

func (g *Gate) alarmed() bool {
	g.ledger.mu.Lock()
	defer g.ledger.mu.Unlock()
	return g.ledger.state.Alarmed()
}

// withRegistry adds the registry's own service to those that may class the request.
func (x *exchange) withRegistry(candidates []flow.Service, match flow.Match) []flow.Service {
	c := x.registry
	switch {
	case c == nil || !c.Vouched:
	case match == flow.ByHost:
		if _, ok := candidates[0].(registry.Format); ok { // an endpoint, whose host may have other kinds too
			return append([]flow.Service{c.Format}, candidates[1:]...) // the rest are those that a floor guards
		}
		if x.settings.Rules.Pinned(c.Format.Name(), x.request.Target) { // a registry that the user calls something else
			return append(candidates, c.Format)
		}
	case c.Route.Kind != registry.Other || len(candidates) == 0:
		return append([]flow.Service{c.Format}, candidates...)
	}
	return candidates
}

// inspectSupply needs the request's service, and may give it a standing.
func (g *Gate) inspectSupply(x *exchange) {
	c, facts := x.registry, &x.facts
	if c == nil {
		return
	}
	own := facts.Service == c.Format.Name()
	reads := registry.Fetches(x.request) || own && flow.Worst(facts.Operations) == flow.Read
	if !reads && !own {
		x.registry = nil
		return
	}
	facts.Supply = c.Facts()
	switch {
	case !c.Vouched || facts.Standing != flow.Stranger:
	case reads:
		facts.Standing = flow.RegistryRead
	default:
		facts.Standing = flow.ServiceHost
	}
	s := &facts.Supply
	if s.Unfamiliar = s.Unfamiliar && reads; s.Unfamiliar && s.Name != "" && !x.ours && g.alarmed() && g.decide(facts, &x.once).Asks(policy.SupplyChain) {
		s.Name = c.Sought()
	}
	s.Name = g.hide(s.Name)
}

// vet looks up the archive that an allowed request is for, and reports whether there are new facts.
// It comes after the first decision, since the look-up tells the registry the name.
func (g *Gate) vet(x *exchange) bool {
	c := x.registry
	x.vetting.Store(true)
	if c == nil || !registry.Fetches(x.request) || x.facts.Supply.Package != nil {
		return false
	}
	if c.Route.Kind != registry.Archive {
		c.NoteNamed()
		x.facts.Supply.Package = c.Withheld()
		g.reportProblems(x)
		return x.facts.Supply.Package != nil
	}
	p := c.Package(x.ctx)
	if p.Undated != "" && p.Undated != flow.NoDates {
		// The client may need to see the registry's own 404 or 401. The gap counts once there is an archive.
		x.gap, p.Undated, x.facts.Supply.Unfamiliar = p.Undated, "", true
	}
	x.facts.Supply.Package = &p
	g.reportProblems(x)
	if p.Lockfile != "" && g.decide(&x.facts, &x.once).Asks(policy.SupplyChain) {
		x.facts.Supply.Alongside = c.Alongside(x.ctx)
	}
	return true
}

// reportProblems tells the person why a version that they have pinned may be refused with no question.
func (g *Gate) reportProblems(x *exchange) {
	if p := x.facts.Supply.Package; p != nil {
		for _, problem := range x.registry.Problems(*p) {
			g.Recorder.Record(x.id, trace.Notice{Topic: "supply-chain", Message: "some pins are not known: " + g.hide(problem)})
		}
	}
}

// recallOrTransmit spares a registry the request that a look-up has just made.
func (g *Gate) recallOrTransmit(x *exchange, out *http.Request, decision policy.Decision) (*http.Response, error) {
	if x.registry != nil {
		if reply := x.registry.Recall(out); reply != nil {
			return reply, nil
		}
	}
	return g.transmit(x, out, decision)
}

// guardSupply filters a listing, and records an archive.
func (g *Gate) guardSupply(x *exchange, reply *http.Response) error {
	c, facts := x.registry, &x.facts.Supply
	cached := reply.StatusCode == http.StatusNotModified // the client goes on to use its own copy
	if c.Follow(reply); reply.StatusCode/100 != 2 && !cached {
		return nil
	}
	if c.Filters() && !cached {
		return g.filter(x, reply)
	}
	if facts.Package == nil {
		return nil
	}
	p := *facts.Package
	if x.gap != "" {
		p.Undated, x.gap, facts.Package = x.gap, "", &p
		if c.Served(x.ctx, &p); g.decide(&x.facts, &x.once).Outcome != policy.Allow {
			return errNewFacts
		}
	}
	if x.request.Method == http.MethodGet && c.Route.Kind == registry.Archive && !cached {
		c.NoteFetched()
		g.Recorder.Record(x.id, trace.PackageFetched{
			Ecosystem: facts.Ecosystem, Name: g.hide(p.Name), Version: g.hide(p.Version), Host: x.request.Target.String(), Published: p.Published,
		})
	}
	return nil
}

func (g *Gate) filter(x *exchange, reply *http.Response) error {
	var result supply.Filtered
	err := decode(reply)
	if err == nil {
		result, err = x.registry.Filter(x.ctx, reply)
	}
	switch {
	case err != nil && x.ctx.Err() != nil:
		return err
	case err != nil:
		x.facts.Supply.Unread = err
		return errNewFacts
	case result.Emptied:
		first := slices.MinFunc(result.Hidden, func(a, b flow.Package) int { return a.Published.Compare(b.Published) })
		x.facts.Supply.Package = &first
		g.reportProblems(x)
		return errNewFacts
	case result.Hidden != nil:
		var versions []string
		for _, p := range result.Hidden {
			versions = append(versions, p.Version)
		}
		event := x.decision(trace.Withhold, policy.SupplyChain, policy.CodeYoung)
		event.Operation = g.hide(plain.Clip(result.Hidden[0].Name+"@"+strings.Join(slices.Compact(versions), ", "), maxHidden))
		g.Recorder.Record(x.id, event)
	}
	return nil
}
