package supply

import (
	"context"
	"net/url"

	"drawbar/internal/flow"
	"drawbar/internal/service/registry"
)

// A Call is one request to a registry.
type Call struct {
	Inquiry
	Format registry.Format
	Route  registry.Route
	// Vouched says that the user's tools or settings name the registry, and that the address is its own.
	Vouched bool

	guard   *Guard
	index   *index
	guessed bool // the index's path is taken from the request
	linked  bool // the index has given out this very address
}

func (g *Guard) newCall(q Inquiry, in *index, route registry.Route) *Call {
	// To unpublish or deprecate, npm puts back the listing that it gets with ?write=true. What we hid would be deleted.
	if route.Kind == registry.Versions && in.ecosystem == "npm" && q.Request.URL.RawQuery == "write=true" && in.format.Client(q.Request) {
		route.Kind = registry.Metadata
	}
	if q.Request.Target == in.target && q.Request.Header.Get("Authorization") != "" {
		in.loggedIn.Store(true)
	}
	return &Call{Inquiry: q, Format: in.format, Route: route, Vouched: in.vouched, guard: g, index: in}
}

// Package looks up the archive that the call is for. A gap in its date other than [flow.NoDates]
// may only mean that there is no such archive.
func (c *Call) Package(ctx context.Context) flow.Package {
	route, ecosystem := c.Route, c.index.ecosystem
	p := flow.Package{Name: route.Name, Version: route.Version}
	if route.Toolchain {
		return p
	}
	aged, advised := c.Rules.Supply.Ages(ecosystem, p.Name, p.Version), c.advised(p.Name, p.Version)
	e := find(c.guard.catalog, releaseOf(c.index, p.Name, p.Version, route.File))
	switch {
	case p.Name == "" || p.Version == "":
		p.Undated = "its address does not say which package and version it is"
		if advised {
			p.Unadvised = p.Undated
		}
		return p
	case aged || advised:
		if e == nil {
			c.lookAhead()
		}
		e, p.Undated = c.lookUp(ctx, p.Name, p.Version, route.File)
	}
	if e != nil {
		p.Published = e.date
	}
	if c.advise(ctx, &p); len(p.Advisories) > 0 || c.Rules.Supply.Young(ecosystem, p, c.guard.Now()) {
		pin, _ := c.guard.Project.Now().Pinned(ecosystem, p.Name, p.Version)
		p.Lockfile = pin.File
	}
	return p
}

// Withheld returns the young, unpinned release whose metadata (PEP 658) the call is for, or nil.
// With that alone, an installer would write the release into a lockfile.
func (c *Call) Withheld() *flow.Package {
	route, ecosystem := c.Route, c.index.ecosystem
	if route.Kind != registry.Metadata || route.File == "" {
		return nil
	}
	e := find(c.guard.catalog, releaseOf(c.index, route.Name, route.Version, route.File))
	if e == nil {
		return nil
	}
	p := flow.Package{Name: route.Name, Version: route.Version, Published: e.date}
	if !c.Rules.Supply.Young(ecosystem, p, c.guard.Now()) {
		return nil
	}
	if _, pinned := c.guard.Project.Now().Pinned(ecosystem, p.Name, p.Version); pinned {
		return nil
	}
	return &p
}

// NoteFetched takes in that the call's archive has reached the agent.
func (c *Call) NoteFetched() {
	put(c.guard.catalog, factKey{c.index.indexKey, c.Route.Name, fetched}, new(entry))
}

func (c *Call) address() *url.URL {
	r := c.Request
	return &url.URL{Scheme: r.Target.Scheme(), Host: r.Target.String(), Path: r.URL.Path, RawPath: r.URL.RawPath}
}
