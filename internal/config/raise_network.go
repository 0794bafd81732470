package config

import (
	"crypto/x509"
	"net/url"
	"slices"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

// covers reports whether wide matches all that narrow does.
func covers(wide, narrow flow.HostPattern) bool { return wide.Matches(AnyOf(narrow)) }

// AnyOf returns a target that stands for all that host matches: no narrower pattern matches it.
func AnyOf(host flow.HostPattern) flow.Target {
	if host.Wildcard {
		host.Host = "*." + host.Host
	}
	return flow.Target{Host: host.Host, Port: host.Port}
}

// overlaps reports whether any target matches both.
func overlaps(a, b flow.HostPattern) bool {
	if a.Port == 0 || b.Port == 0 {
		a.Port, b.Port = 0, 0
	}
	return covers(a, b) || covers(b, a)
}

func (f *Floor) admitsHost(host flow.HostPattern) bool {
	return !f.closed() || slices.ContainsFunc(f.settings.Rules.Allow, func(wide flow.HostPattern) bool { return covers(wide, host) })
}

func (r raising) hosts() {
	rules := &r.own.Rules
	rules.Floor.Closed = r.closed()
	rules.Allow = within(r, "network.allow", rules.Allow, r.admitsHost)
	if rules.OtherHosts != policy.HostsBlock { // or the user's list is all that they want reached
		rules.Allow = slices.Concat(rules.Allow, r.base.Rules.Allow)
	}
}

func (r raising) endpoints() {
	rules, base := &r.own.Rules, r.base.Rules
	rules.Floor.Default, rules.Floor.Modes, rules.Floor.Endpoints = policy.Mode(r.least("guardrails.default")), base.Modes, base.Endpoints
	mine := len(rules.Endpoints)
	for _, e := range base.Endpoints {
		d, _ := dialOf("guardrails." + e.Service)
		if own := policy.Mode(d.get(r.own)); own.AtLeast(e.Mode) != own {
			r.tell(r.user.writtenFor(d), "%s is %q, not %q", e.Host, own.AtLeast(e.Mode), own)
		}
		e.Mode = "" // it is the least, and must not replace a stricter one of the user's
		rules.Endpoints = append(rules.Endpoints, e)
	}
	table := &value{parent: r.user.root, key: "endpoint"}
	for i, e := range rules.Endpoints[:mine] {
		target := AnyOf(e.Host)
		named, _ := rules.Endpoint(target)
		if named.Service != e.Service {
			r.tell(table, "%s is %s, not %s", e.Host, named.Service, e.Service)
		}
		if mode := rules.Mode(named.Service, target); e.Mode != "" && mode != e.Mode {
			r.tell(table, "%s is %q, not %q", e.Host, mode, e.Mode)
		}
		// The entry stays, since its mode may restrict a host that is open for another reason.
		if !r.admitsHost(e.Host) && !slices.ContainsFunc(base.Endpoints, func(b policy.Endpoint) bool { return covers(b.Host, e.Host) }) {
			rules.Endpoints[i].GuardOnly = true
			r.tell(table, "the entry for %s does not open that host", e.Host)
		}
	}
}

// routes keeps a user from putting another server behind a name, or another name on a server.
func (r raising) routes() {
	named := r.namedHosts()
	r.own.ConnectTo = slices.Concat(r.base.ConnectTo, within(r, "network.connect_to", r.own.ConnectTo, func(route Route) bool {
		to, _ := flow.ParseHostPattern(route.To) // it was printed from one
		touches := func(host flow.HostPattern) bool { return overlaps(host, route.From) || overlaps(host, to) }
		return slices.Contains(r.base.ConnectTo, route) || !r.closed() && !slices.ContainsFunc(named, touches)
	}))
	fixed := r.closed() || r.sets("network.proxy")
	fix(r, "network.proxy", &r.own.Proxy, r.base.Proxy, fixed)
	fix(r, "network.no_proxy", &r.own.NoProxy, r.base.NoProxy, fixed || r.sets("network.no_proxy"))
	foreign := func(c *x509.Certificate) bool { return !slices.ContainsFunc(r.base.ExtraCA, c.Equal) }
	if r.closed() && slices.ContainsFunc(r.own.ExtraCA, foreign) {
		r.tell(r.user.written["network.extra_ca"], "only its own certificates are trusted")
		r.own.ExtraCA = nil
	}
	r.own.ExtraCA = slices.Concat(r.base.ExtraCA, r.own.ExtraCA)
}

// namedHosts lists the servers that the floor depends on.
func (f *Floor) namedHosts() (named flow.Hosts) {
	s := f.settings
	for _, e := range s.Rules.Endpoints {
		named = append(named, e.Host)
	}
	for _, c := range s.Credentials {
		named = append(named, c.Hosts...)
	}
	judge, _ := url.Parse(s.Detect.Judge.URL) // both have been checked
	reader, _ := url.Parse(s.Quarantine.URL)
	for _, u := range []*url.URL{s.Export.Endpoint, s.SupplyChain.OSV, judge, reader} {
		if u == nil {
			continue
		}
		if target, err := flow.TargetOf(u); err == nil {
			named = append(named, flow.Exactly(target))
		}
	}
	return named
}
