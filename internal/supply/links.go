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

// linked knows the addresses that an index has given out.
func (g *Guard) linked(q Inquiry) *Call {
	r := q.Request
	path, isMetadata := strings.CutSuffix(r.URL.Path, ".metadata") // PEP 658
	e := find(g.catalog, linkKey{r.Target, r.URL.Path, r.URL.RawQuery})
	if isMetadata = isMetadata && e == nil; isMetadata {
		e = find(g.catalog, linkKey{r.Target, path, r.URL.RawQuery})
	}
	if e != nil && registry.Fetches(r) && (!isMetadata || e.file != "") {
		route := e.route
		if route.Version, route.File = e.version, e.file; isMetadata {
			route.Kind = registry.Metadata
		}
		c := g.newCall(q, e.index, route)
		c.linked = true
		return c
	}
	for _, in := range g.indexes.Values() {
		if c := g.configured(q, in); c != nil {
			return c
		}
	}
	return nil
}

// configured knows the downloads and the web API that an index's configuration names.
func (g *Guard) configured(q Inquiry, in *index) *Call {
	config, r := in.config.Load(), q.Request
	if config == nil {
		return nil
	}
	address := *r.URL
	address.Scheme, address.Host = r.Target.Scheme(), r.Target.String()
	if route := config.Downloads(&address); route != nil && registry.Fetches(r) && !registry.Ambiguous(r.URL.Path) {
		c := g.newCall(q, in, *route)
		c.linked = true
		return c
	}
	if config.API == nil || !in.vouched {
		return nil
	}
	api, _ := flow.TargetOf(config.API)
	if _, below := registry.Below(registry.Tidy(config.API.Path), q.path()); api != r.Target || !below {
		return nil
	}
	return g.newCall(q, in, in.format.Route(in.root, q.path()))
}

// trace asks the user's indexes about a download that no listing has led to, as in an install from a lockfile.
func (g *Guard) trace(ctx context.Context, q Inquiry) (likely *Call) {
	for _, place := range g.places(q.Rules) {
		format := g.format(place.Ecosystem)
		if format == nil || !format.Client(q.Request) && !q.downloads(format) {
			continue
		}
		c := g.newCall(q, g.indexAt(format, place.Target, place.Root, true), format.Route(format.Root(q.path()), q.path()))
		c.Vouched = false
		if config := format.Sources(place.Root, "", ""); len(config) > 0 && c.index.routeOf(config[0]).Kind == registry.Config {
			if c.index.config.Load() == nil && !c.Route.Kind.Listed() && !g.fresh(c.index, config[0]) {
				_, _ = c.load(ctx, config[0]) // without it the host is a stranger's
			}
		} else if q.downloads(format) && c.mayAsk(place) {
			if e, gap := c.lookUp(ctx, c.Route.Name, c.Route.Version, c.Route.File); likely == nil && (e != nil || gap != notListed) {
				likely = c
			}
		}
		if found := g.linked(q); found != nil {
			return found
		}
	}
	return likely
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

// places adds to the tools' registries the endpoints that name one host, at the usual path.
func (g *Guard) places(rules *policy.Rules) []registry.Place {
	places := slices.Clone(g.Tools.Known())
	for _, endpoint := range rules.Endpoints {
		if format := g.format(endpoint.Service); format != nil && !endpoint.Host.Wildcard {
			target := flow.Target{Host: endpoint.Host.Host, Port: cmp.Or(endpoint.Host.Port, 443), TLS: !endpoint.Host.Loopback() && endpoint.Host.Port != 80}
			places = append(places, registry.Place{Ecosystem: endpoint.Service, Target: target, Root: format.Root("")})
		}
	}
	return places
}
