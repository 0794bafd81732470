package policy

import (
	"cmp"
	"slices"

	"drawbar/internal/flow"
)

// A Floor is the part of the system-wide settings that depends on the request. Its zero value demands nothing.
type Floor struct {
	Default   Mode
	Modes     map[string]Mode
	Endpoints []Endpoint
	Closed    bool // no host is opened but by the system-wide settings
}

// ServiceMode returns the least mode of a service wherever no endpoint sets one, or "".
func (f *Floor) ServiceMode(service string) Mode { return cmp.Or(f.Modes[service], f.Default) }

func (f *Floor) mode(service string, t flow.Target) Mode {
	endpoint, _ := firstEndpoint(f.Endpoints, t)
	return cmp.Or(endpoint.Mode, f.ServiceMode(service))
}

// AtLeast returns the laxest mode that treats every call as strictly as both do. A floor of "" is none.
func (m Mode) AtLeast(floor Mode) Mode {
	switch {
	case floor == "" || floor == ModeOff || floor == m:
		return m
	case m == ModeOff || floor == ModeReadOnly:
		return floor
	case m == ModeReadOnly:
		return m
	}
	return ModeAskAndBlock
}

// Pinned reports whether a floor guards service at t, so that calling the host something else must not hide it.
func (r *Rules) Pinned(service string, t flow.Target) bool {
	_, named := firstEndpoint(r.Floor.Endpoints, t)
	return !named && cmp.Or(r.Floor.ServiceMode(service), ModeOff) != ModeOff
}

// Opens reports whether an endpoint lets the agent reach t.
func (r *Rules) Opens(t flow.Target) bool {
	return slices.ContainsFunc(r.Endpoints, func(e Endpoint) bool { return !e.GuardOnly && e.Host.Matches(t) })
}

// closedTo reports whether a floor keeps the provider from where offer leads, whatever the user's [tools] say.
func (r *Rules) closedTo(offer flow.Offer) bool {
	if !r.Floor.Closed || r.Tools.Floor != nil && r.Tools.Floor.Of(offer.Name).Mode != "" {
		return false
	}
	target, ok := targetOf(offer)
	return !ok || !r.Allow.Match(target)
}
