package supply

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/depends"
	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/policy"
	"drawbar/internal/service/registry"
)

// unplaced reports whether an index may know more of the request than its path says.
func (c *Call) unplaced() bool {
	return c == nil || !c.linked && (c.Route.Kind == registry.Other || c.Route.Kind == registry.Archive && (c.guessed || c.Route.Name == ""))
}

// trace asks the user's indexes about a download that no listing has led to, as in an install from a lockfile.
// If none gives out the address, it returns the first that lists such a file or could not be read.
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
		case q.downloads(format) && c.mayAsk(place) && (here || !c.fromElsewhere()):
			if here && c.index.answered.Load() {
				c.lookAhead()
			}
			if e, gap := c.lookUp(ctx, c.Route.Name, c.Route.Version, c.Route.File); likely == nil && (e != nil || gap != notListed) {
				likely, c.assumed = c, e == nil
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

// pythonFile is how PyPI and its mirrors keep a file: by its digest. Other indexes link to those.
var pythonFile = lazy.Regexp(`/packages/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}/`)

// fromElsewhere reports whether a download at another host than the index's has a registry of its own.
func (c *Call) fromElsewhere() bool {
	if c.index.ecosystem != "pypi" { // a scope's name goes only to its own registry in any case
		return scopeOf(c.Route.Name) == "" && c.Format.Claims(c.Request)
	}
	if pythonFile().MatchString(c.path) {
		return false
	}
	pin, _ := c.guard.Project.Now().Pinned(c.index.ecosystem, c.Route.Name, c.Route.Version)
	return c.foreign(pin)
}

// foreign reports whether a lockfile has a package at a registry that is neither the call's nor public.
func (c *Call) foreign(pin depends.Pin) bool {
	source, _ := placeOf(pin.Source)
	return pin.Source != "" && source.Host != c.index.target.Host && !c.public(source)
}

// atPin reads a Python download by the index that a lockfile has for it, since its address does not tell. It may return nil.
func (g *Guard) atPin(q Inquiry) *Call {
	format := g.format("pypi")
	if format == nil || !q.downloads(format) {
		return nil
	}
	route := format.Route(format.Root(q.path), q.path)
	pin, _ := g.Project.Now().Pinned(format.Name(), route.Name, route.Version)
	target, root := placeOf(pin.Source)
	if target.Host == "" {
		return nil
	}
	c := g.newCall(q, g.indexAt(format, target, root, false), route)
	c.guessed = true
	return c
}

// placeOf returns the zero target for what is not an HTTP URL.
func placeOf(address string) (target flow.Target, path string) {
	u, err := url.Parse(address)
	if err != nil {
		return target, ""
	}
	target, _ = flow.TargetOf(u)
	return target, registry.Tidy(u.Path)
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
