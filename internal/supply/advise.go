package supply

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"drawbar/internal/advisory"
	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// advised reports whether advisories are on for a package, going by the settings and its registry.
// One whose listing points at a public registry's archives is public too: Yarn's host is a second name of npm's.
func (c *Call) advised(name, version string) bool {
	s, in := c.Settings, c.index
	if s.Advisor == nil || s.Private.Match(in.ecosystem, name, version) {
		return false
	}
	e := find(c.guard.catalog, factKey{in.indexKey, name, listed})
	return c.public(in.target) || e != nil && c.public(e.files)
}

// public reports whether anybody can fetch the packages at t. It may run the user's tool.
func (c *Call) public(t flow.Target) bool {
	return t != flow.Target{} && (c.Settings.Public.Match(t) || c.guard.Tools.Public(c.index.ecosystem, t))
}

// advise fills in the advisories of those packages that anybody could have fetched.
func (c *Call) advise(ctx context.Context, packages ...*flow.Package) {
	if packages = c.keepPublic(packages); len(packages) == 0 {
		return
	}
	asked := make([]advisory.Package, len(packages))
	for i, p := range packages {
		asked[i] = advisory.Package{Ecosystem: c.index.ecosystem, Name: p.Name, Version: p.Version}
		if e := find(c.guard.catalog, releaseOf(c.index, p.Name, p.Version, "")); e != nil && strings.EqualFold(e.spelling, p.Name) {
			asked[i].Name = e.spelling
		}
	}
	found, err := c.Settings.Advisor.CheckAll(ctx, asked)
	for i, p := range packages {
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

// keepPublic drops the packages that are private, or might be.
func (c *Call) keepPublic(packages []*flow.Package) []*flow.Package {
	var group errgroup.Group
	group.SetLimit(surveyWidth)
	packages = slices.Clone(packages)
	for i, p := range packages {
		if !c.advised(p.Name, p.Version) {
			packages[i] = nil
		} else if scopeOf(p.Name) != "" && c.index.loggedIn.Load() && !c.Settings.Public.Match(c.index.target) { // npm's own registry has private scopes
			group.Go(func() error {
				open, err := c.openToAll(p.Name)
				if err != nil {
					p.Unadvised = flow.Gap("it is not known to be public: " + plain.Clip(err.Error(), maxGap))
				}
				if !open {
					packages[i] = nil
				}
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
	return slices.DeleteFunc(packages, func(p *flow.Package) bool { return p == nil })
}

// openToAll asks for a package's listing with no log-in.
func (c *Call) openToAll(name string) (bool, error) {
	key := factKey{c.index.indexKey, name, openToAll}
	if find(c.guard.catalog, key) != nil {
		return true, nil
	}
	source := c.Format.Sources(c.index.root, name, "")[0]
	reply, err := c.Fetch(c.index.address(source.Path), source.Accept, true)
	if err != nil {
		return false, err
	}
	_ = reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusOK:
		put(c.guard.catalog, key, new(entry))
		return true, nil
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return false, nil
	}
	return false, fmt.Errorf("the registry answered with status %d", reply.StatusCode)
}
