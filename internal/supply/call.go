package supply

import (
	"context"
	"net/url"
	"slices"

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

	guard    *Guard
	index    *index
	guessed  bool // the index's path is taken from the request
	linked   bool // the index has given out this very address
	assumed  bool // the index could not be read, and the address may be another's
	unlisted bool // the index has not shown the release, whose name may be private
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
	if p.Name == "" || p.Version == "" {
		p.Undated = "its address does not say which package and version it is"
		if c.advised(p.Name, p.Version) {
			p.Unadvised = p.Undated
		}
		return p
	}
	e := find(c.guard.catalog, releaseOf(c.index, p.Name, p.Version, route.File))
	// Of a registry that nothing names, only the listing can tell whether a package is public.
	if c.Rules.Supply.Ages(ecosystem, p.Name, p.Version) || c.advised(p.Name, p.Version) || c.Settings.Advisor != nil && !c.index.vouched {
		if e == nil {
			c.lookAhead()
		}
		e, p.Undated = c.lookUp(ctx, p.Name, p.Version, route.File)
	}
	if c.unlisted = e == nil; !c.unlisted {
		p.Published = e.date
		c.weigh(ctx, &p)
	} else if link := c.guard.linked(c.Inquiry); !c.linked && link != nil && link.index == c.index && !c.contradicts(link) {
		return link.Package(ctx) // the listing has the address, under another spelling of the version
	}
	return p
}

// Served completes p once the registry has shown that it has the archive. One that is not listed may be
// malware that has been pulled, but until now it could as well have been a private name at the wrong registry.
func (c *Call) Served(ctx context.Context, p *flow.Package) {
	switch {
	case !c.unlisted:
	case !c.assumed:
		c.weigh(ctx, p)
	case c.advised(p.Name, p.Version):
		p.Unadvised = "it is not known to be public"
	}
}

// weigh adds a package's advisories, and its pin if that matters.
func (c *Call) weigh(ctx context.Context, p *flow.Package) {
	ecosystem := c.index.ecosystem
	if c.advise(ctx, p); len(p.Advisories) > 0 || c.Rules.Supply.Young(ecosystem, *p, c.guard.Now()) {
		pin, _ := c.guard.Project.Now().Pinned(ecosystem, p.Name, p.Version)
		p.Lockfile = pin.File
	}
}

// Problems returns what is wrong with the project's files, if p is young and they might have pinned it. Each comes once in a run.
func (c *Call) Problems(p flow.Package) (unreported []string) {
	g := c.guard
	if p.Lockfile != "" || !c.Rules.Supply.Young(c.index.ecosystem, p, g.Now()) {
		return nil
	}
	problems := g.Project.Now().Problems(c.index.ecosystem)
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, problem := range problems {
		if text := problem.Error(); len(g.reported) < maxProblems && !slices.Contains(g.reported, text) {
			g.reported, unreported = append(g.reported, text), append(unreported, text)
		}
	}
	return unreported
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

// NoteNamed takes in that the call may go out, so that its package's name is no secret from the registry.
func (c *Call) NoteNamed() {
	if c.index.ecosystem == "go" {
		put(c.guard.catalog, factKey{c.index.indexKey, c.Route.Name, named}, new(entry))
	}
}

// NoteFetched takes in that the call's archive has reached the agent.
func (c *Call) NoteFetched() {
	put(c.guard.catalog, factKey{c.index.indexKey, c.Route.Name, fetched}, new(entry))
}

func (c *Call) address() *url.URL {
	r := c.Request
	return &url.URL{Scheme: r.Target.Scheme(), Host: r.Target.String(), Path: r.URL.Path, RawPath: r.URL.RawPath}
}
