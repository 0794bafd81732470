package discover

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// A Provider is a model provider's host, or part of one.
type Provider struct {
	Host  flow.HostPattern
	Paths []string // prefixes, by whole segments; none means every path
}

// Matches reports whether r goes to the provider.
func (p Provider) Matches(r *flow.Request) bool {
	return p.Host.Matches(r.Target) &&
		(len(p.Paths) == 0 || slices.ContainsFunc(p.Paths, func(prefix string) bool { return below(r.URL.Path, prefix) }))
}

// IsProvider reports whether r goes to a model provider.
func (f *Found) IsProvider(r *flow.Request) bool {
	return slices.ContainsFunc(f.Providers, func(p Provider) bool { return p.Matches(r) })
}

// Standing says whether r goes to a model provider, to an agent's telemetry, or to a stranger.
func (f *Found) Standing(r *flow.Request) flow.Standing {
	switch {
	case f.IsProvider(r):
		return flow.ModelProvider
	case slices.ContainsFunc(f.telemetry, func(p Provider) bool { return p.Matches(r) }):
		return flow.Telemetry
	}
	return flow.Stranger
}

// below reports whether a decoded path is prefix or lies below it, however the
// server treats dot segments.
func below(path, prefix string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(prefix, "/"))
	return ok && (rest == "" || rest[0] == '/') && !strings.Contains(rest, "/..") && !strings.ContainsAny(rest, `\%`)
}

// A base is where a URL from the user's settings leads.
type base struct {
	target flow.Target
	path   string // with no final slash
}

// parseBase never quotes text, which may hold a password.
func parseBase(text string) (base, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return base{}, errors.New("it is not a URL that starts with https:// or http://")
	}
	target, err := flow.TargetOf(u)
	return base{target, strings.TrimRight(u.Path, "/")}, err
}

func (b base) String() string {
	return (&url.URL{Scheme: b.target.Scheme(), Host: b.target.String(), Path: b.path}).String()
}

func (b base) provider() Provider {
	p := Provider{Host: flow.Exactly(b.target)}
	if b.path != "" {
		p.Paths = []string{b.path}
	}
	return p
}
