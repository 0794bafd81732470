package supply

import (
	"cmp"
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

	path    string // the request's, tidy
	fetches bool
}

// Locate returns what the request is to a registry, or nil. It may run the user's tools,
// and ask an index whether a download at an unknown host is one of its own.
func (g *Guard) Locate(ctx context.Context, q Inquiry) *Call {
	r := q.Request
	q.path, q.fetches = registry.Tidy(r.URL.Path), registry.Fetches(r)
	c := g.locate(q)
	if c.certain() && !c.unplaced() {
		return c
	}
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
	if !q.fetches {
		return c
	}
	var likely *Call
	if c.unplaced() && q.Fetch != nil {
		if likely = g.trace(ctx, q); likely != nil && likely.linked && (c == nil || likely.Vouched) {
			return likely
		}
	}
	for _, format := range g.Formats {
		if c == nil && format.Claims(r) {
			c = g.atGuess(q, format, false)
		}
	}
	if c = cmp.Or(c, likely); c == nil {
		return g.atPin(q)
	}
	return c
}

// certain reports whether other tools could add nothing: a package manager asks its own registry for something that it knows.
func (c *Call) certain() bool {
	return c != nil && (c.linked || c.Route.Kind != registry.Other && c.Format.Client(c.Request))
}

// downloads reports whether the request has the shape of a download from such a registry.
func (q Inquiry) downloads(format registry.Format) bool {
	r, path := q.Request, q.path
	hinted := strings.Contains(path, "/packages/") || format.Name() == "pypi" && strings.Contains(path, ".whl") ||
		format.Name() == "cargo" && (registry.EndsWith(path, "/download") || registry.EndsWith(path, ".crate"))
	if !q.fetches || !hinted && !format.Client(r) && !format.Claims(r) {
		return false
	}
	route := format.Route(format.Root(path), path)
	return route.Name != "" && (route.Kind == registry.Archive || route.File != "")
}

// locate goes by what is known already.
func (g *Guard) locate(q Inquiry) (best *Call) {
	r, path := q.Request, q.path
	consider := func(c *Call) {
		if best == nil || slices.Compare(c.rank(), best.rank()) > 0 {
			best = c
		}
	}
	for _, place := range g.Tools.Known() {
		if format := g.format(place.Ecosystem); place.Target == r.Target && format != nil && (place.Covers(path) || place.Covers(r.URL.Path)) {
			c := g.newCall(q, g.indexAt(format, place.Target, place.Root, true), format.Route(place.Root, path))
			if !place.IndexOnly || c.Route.Kind.Listed() && q.fetches {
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
// A registry that the user names takes no word on its own archives from one that nothing names.
func (c *Call) contradicts(link *Call) bool {
	own, said := c.Route, link.Route
	if own.Kind != registry.Archive || own.Name == "" {
		return own.Kind.Listed() && said.Kind.Listed() && !c.guessed // a redirect within the index
	}
	if said.Kind != registry.Archive || own.Name != said.Name || c.Vouched && !link.Vouched {
		return true
	}
	// Old npm tarballs pad their version's numbers, so a version that the index does not list says nothing.
	return own.File == "" && own.Version != "" && own.Version != said.Version &&
		(link.index != c.index || find(c.guard.catalog, releaseOf(c.index, own.Name, own.Version, "")) != nil)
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
	r, path := q.Request, q.path
	root := format.Root(path)
	if strings.HasSuffix(r.URL.Path, "/") && q.fetches && format.Client(r) && format.Route(root, path).Kind == registry.Other {
		root = registry.Parent(path, 1) // an installer asks for a folder only as a project's page
	}
	c := g.newCall(q, g.indexAt(format, r.Target, root, vouched), format.Route(root, path))
	c.guessed = true
	return c
}
