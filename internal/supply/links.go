package supply

import (
	"strings"

	"drawbar/internal/flow"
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
	if e != nil && q.fetches && (!isMetadata || e.file != "") {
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
	if route := config.Downloads(&address); route != nil && q.fetches && !registry.Ambiguous(r.URL.Path) {
		c := g.newCall(q, in, *route)
		c.linked = true
		return c
	}
	if config.API == nil || !in.vouched {
		return nil
	}
	api, _ := flow.TargetOf(config.API)
	if _, below := registry.Below(registry.Tidy(config.API.Path), q.path); api != r.Target || !below {
		return nil
	}
	return g.newCall(q, in, in.format.Route(in.root, q.path))
}
