package supply

import (
	"context"
	"net/url"
	"strings"

	"drawbar/internal/advisory"
	"drawbar/internal/flow"
	"drawbar/internal/plain"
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
	if route.Kind == registry.Versions && in.ecosystem == "npm" && q.Request.URL.RawQuery == "write=true" {
		route.Kind = registry.Metadata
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
	packages := []flow.Package{p}
	if advised {
		c.advise(ctx, packages)
	}
	if p = packages[0]; len(p.Advisories) > 0 || c.Rules.Supply.Young(ecosystem, p, c.guard.Now()) {
		pin, _ := c.guard.Project.Now().Pinned(ecosystem, p.Name, p.Version)
		p.Lockfile = pin.File
	}
	return p
}

// advised reports whether a package may be named to the advisor: only if anybody could have fetched it.
func (c *Call) advised(name, version string) bool {
	s, in := c.Settings, c.index
	switch {
	case s.Advisor == nil || s.Private.Match(in.ecosystem, name, version):
		return false
	case s.Public.Match(in.target):
		return true
	case strings.HasPrefix(name, "@") && c.Request.Header.Get("Authorization") != "": // npm's own registry has private scopes
		return false
	}
	return c.guard.Tools.Public(in.ecosystem, in.target)
}

// advise fills in the advisories of packages.
func (c *Call) advise(ctx context.Context, packages []flow.Package) {
	asked := make([]advisory.Package, len(packages))
	for i, p := range packages {
		asked[i] = advisory.Package{Ecosystem: c.index.ecosystem, Name: p.Name, Version: p.Version}
		if e := find(c.guard.catalog, releaseOf(c.index, p.Name, p.Version, "")); e != nil && strings.EqualFold(e.spelling, p.Name) {
			asked[i].Name = e.spelling
		}
	}
	found, err := c.Settings.Advisor.CheckAll(ctx, asked)
	for i := range packages {
		p := &packages[i]
		if err != nil {
			p.Unadvised = flow.Gap(plain.Clip(err.Error(), maxGap))
		}
		if i >= len(found) {
			continue
		}
		for _, a := range found[i] {
			rank := advisory.Critical
			for !a.Severity.Reaches(rank) {
				rank--
			}
			p.Advisories = append(p.Advisories, flow.Advisory{ID: a.ID, Severity: a.Severity.String(), Malware: a.Malware, Rank: int(rank)})
		}
	}
}

func (c *Call) address() *url.URL {
	r := c.Request
	return &url.URL{Scheme: r.Target.Scheme(), Host: r.Target.String(), Path: r.URL.Path, RawPath: r.URL.RawPath}
}
