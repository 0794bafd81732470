package supply

import (
	"context"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/service/registry"
)

// An Inquiry is a request that may be for a registry.
type Inquiry struct {
	Request  *flow.Request
	Rules    *policy.Rules
	Settings Settings
	Fetch    Fetch // nil if nothing may be sent
	// Thorough says that it is worth running the user's tools though nothing hints at a registry.
	Thorough bool
}

// Locate returns what the request is to a registry, or nil. It may run the user's tools,
// and ask an index whether a download at an unknown host is one of its own.
func (g *Guard) Locate(ctx context.Context, q Inquiry) *Call {
	r := q.Request
	c := g.locate(q)
	for _, format := range g.Formats {
		if !c.certain() && format.Client(r) {
			g.Tools.Ask(ctx, format.Name())
			c = g.locate(q)
		}
	}
	if !c.certain() && (q.Thorough || g.Tools.Mentions(r.Target) || slices.ContainsFunc(g.Formats, q.downloads)) {
		names := make([]string, len(g.Formats))
		for i, format := range g.Formats {
			names[i] = format.Name()
		}
		g.Tools.Ask(ctx, names...)
		c = g.locate(q)
	}
	if !registry.Fetches(r) {
		return c
	}
	if (c == nil || c.guessed && c.Route.Kind == registry.Archive) && q.Fetch != nil {
		if found := g.trace(ctx, q); found != nil && (c == nil || found.Vouched) {
			return found
		}
	}
	for _, format := range g.Formats {
		if c == nil && format.Claims(r) {
			c = g.atGuess(q, format, false)
		}
	}
	return c
}

// certain reports whether other tools could add nothing: a package manager asks its own registry for something that it knows.
func (c *Call) certain() bool {
	return c != nil && (c.linked || c.Route.Kind != registry.Other && c.Format.Client(c.Request))
}

func (q Inquiry) path() string { return registry.Tidy(q.Request.URL.Path) }

// downloads reports whether the request has the shape of a download from such a registry.
func (q Inquiry) downloads(format registry.Format) bool {
	r, path := q.Request, q.path()
	route := format.Route(format.Root(path), path)
	return registry.Fetches(r) && route.Name != "" && (route.Kind == registry.Archive || route.File != "") &&
		(format.Client(r) || format.Claims(r) || strings.HasSuffix(route.File, ".whl") || strings.Contains(path, "/packages/") || route.File == "" && format.Name() == "cargo")
}

// locate goes by what is known already.
func (g *Guard) locate(q Inquiry) (best *Call) {
	r, path := q.Request, q.path()
	consider := func(c *Call) {
		if best == nil || slices.Compare(c.rank(), best.rank()) > 0 {
			best = c
		}
	}
	for _, place := range g.Tools.Known() {
		if format := g.format(place.Ecosystem); place.Target == r.Target && format != nil && (place.Covers(path) || place.Covers(r.URL.Path)) {
			c := g.newCall(q, g.indexAt(format, place.Target, place.Root, true), format.Route(place.Root, path))
			if !place.IndexOnly || c.Route.Kind.Listed() && registry.Fetches(r) {
				consider(c)
			}
		}
	}
	if endpoint, _ := q.Rules.Endpoint(r.Target); g.format(endpoint.Service) != nil {
		consider(g.atGuess(q, g.format(endpoint.Service), true))
	}
	if c := g.linked(q); c != nil && (best == nil || !best.contradicts(c)) {
		return c
	}
	return best
}

// contradicts reports whether a path itself says that it is another archive than a listing has made it out to be.
func (c *Call) contradicts(link *Call) bool {
	own, said := c.Route, link.Route
	if own.Kind != registry.Archive || own.Name == "" {
		return own.Kind.Listed() && said.Kind.Listed() && !c.guessed // a redirect within the index
	}
	return said.Kind != registry.Archive || own.Name != said.Name || own.File == "" && own.Version != "" && own.Version != said.Version
}

// rank orders the readings of a request at a host with several registries.
func (c *Call) rank() []int {
	rank := []int{0, 0, 0, len(c.index.root), -slices.Index(c.guard.Formats, c.Format)}
	for i, so := range []bool{c.Route.Kind != registry.Other, c.Format.Claims(c.Request) || c.Format.Client(c.Request), !c.guessed} {
		if so {
			rank[i] = 1
		}
	}
	return rank
}

// atGuess reads a request at a host where the index's path is not known.
func (g *Guard) atGuess(q Inquiry, format registry.Format, vouched bool) *Call {
	root := format.Root(q.path())
	c := g.newCall(q, g.indexAt(format, q.Request.Target, root, vouched), format.Route(root, q.path()))
	c.guessed = true
	return c
}
