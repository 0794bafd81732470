package supply

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"drawbar/internal/depends"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/service/registry"
)

// unplaced reports whether an index may know more of the request than its path says.
func (c *Call) unplaced() bool {
	return c == nil || !c.linked && (c.Route.Kind == registry.Other || c.Route.Kind == registry.Archive && (c.guessed || c.Route.Name == ""))
}

// trace asks the user's indexes about a download that no listing has led to, as in an install from a lockfile.
func (g *Guard) trace(ctx context.Context, q Inquiry) (likely *Call) {
	for _, place := range nearestFirst(g.places(q.Rules), q.Request.Target) {
		format, here := g.format(place.Ecosystem), place.Target == q.Request.Target
		if format == nil || !here && !format.Client(q.Request) && !q.downloads(format) {
			continue
		}
		c := g.newCall(q, g.indexAt(format, place.Target, place.Root, true), format.Route(format.Root(q.path), q.path))
		c.Vouched = false
		switch config := format.Sources(place.Root, "", ""); {
		case len(config) > 0 && c.index.routeOf(config[0]).Kind == registry.Config:
			if c.index.config.Load() == nil && !c.Route.Kind.Listed() && !g.fresh(c.index, config[0]) {
				_, _ = c.load(ctx, config[0]) // without it no address is known for a download
			}
		case q.downloads(format) && c.mayAsk(place):
			if here && c.index.answered.Load() {
				c.lookAhead()
			}
			if e, gap := c.lookUp(ctx, c.Route.Name, c.Route.Version, c.Route.File); likely == nil && (e != nil || gap != notListed) {
				likely = c
			}
		case here && c.Route.Kind == registry.Archive:
			c.lookUpPinned(ctx)
		}
		if found := g.linked(q); found != nil {
			return found
		}
	}
	return likely
}

// nearestFirst puts those at the download's own host first, so that no other learns a name needlessly.
func nearestFirst(places []registry.Place, host flow.Target) []registry.Place {
	var near, far []registry.Place
	for _, place := range places {
		if place.Target == host {
			near = append(near, place)
		} else {
			far = append(far, place)
		}
	}
	return append(near, far...)
}

// lookUpPinned reads the listing of the package that a lockfile has at the call's address. Only that listing is believed.
func (c *Call) lookUpPinned(ctx context.Context) {
	pins, path := c.guard.Project.Now().Pins(c.index.ecosystem), c.Request.URL.EscapedPath()
	if i := slices.IndexFunc(pins, func(pin depends.Pin) bool { return strings.HasSuffix(pin.Source, path) }); i >= 0 {
		c.lookUp(ctx, pins[i].Name, pins[i].Version, "")
	}
}

// mayAsk keeps a name from a registry that is not likely to have it. A module's proxy is always its index.
func (c *Call) mayAsk(place registry.Place) bool {
	name := c.Route.Name
	if place.Ecosystem == "go" {
		return false
	}
	if place.Serves == nil {
		return !strings.HasPrefix(name, "@")
	}
	return place.Serves(name) && (!strings.HasPrefix(name, "@") || !place.Serves("@/"))
}

// places adds to the tools' registries those of the endpoints that name one host:
// first at the paths that have given a listing, and then at the usual ones.
func (g *Guard) places(rules *policy.Rules) []registry.Place {
	places := slices.Clone(g.Tools.Known())
	add := func(ecosystem string, target flow.Target, root string) {
		if !slices.ContainsFunc(places, func(p registry.Place) bool { return p.Ecosystem == ecosystem && p.Target == target && p.Root == root }) {
			places = append(places, registry.Place{Ecosystem: ecosystem, Target: target, Root: root})
		}
	}
	for _, endpoint := range rules.Endpoints {
		format, host := g.format(endpoint.Service), endpoint.Host
		if format == nil || host.Wildcard {
			continue
		}
		target := flow.Target{Host: host.Host, Port: cmp.Or(host.Port, 443), TLS: !host.Loopback() && host.Port != 80}
		for _, in := range g.indexes.Values() {
			if in.ecosystem == endpoint.Service && host.Matches(in.target) && in.vouched && in.answered.Load() {
				target = in.target
				add(in.ecosystem, target, in.root)
			}
		}
		if add(endpoint.Service, target, format.Root("")); endpoint.Service == "cargo" {
			add(endpoint.Service, target, "/index")
		}
	}
	return places
}
