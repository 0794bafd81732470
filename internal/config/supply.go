package config

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/plain"
)

// SupplyChain says which packages may reach the agent.
type SupplyChain struct {
	MinAge     time.Duration // 0 is off
	Exempt     []string      // each "[ECOSYSTEM:]NAME[@VERSION]", with "*"; ECOSYSTEM is npm, pypi, go or cargo
	Advisories bool
	OSV        *url.URL   // nil for OSV's own API
	AskFrom    string     // "low", "medium", "high" or "critical"
	Undated    flow.Hosts // registries whose packages may pass with no date
	Public     flow.Hosts // mirrors whose packages may be named to OSV
	Private    []string   // packages that are never named to OSV, written as in Exempt
}

var severities = []string{"low", "medium", "high", "critical"}

func (l *loader) supplyFields() []field {
	s := &l.settings.SupplyChain
	return []field{
		{"min_age", into(&s.MinAge, duration)},
		{"exempt", into(&s.Exempt, listOf(exemption))},
		{"undated", into(&s.Undated, hosts)},
		{"advisories", into(&s.Advisories, boolean)},
		{"ask_from", into(&s.AskFrom, oneOf(severities...))},
		{"public", into(&s.Public, hosts)},
		{"private", into(&s.Private, listOf(exemption))},
		{"osv_url", into(&s.OSV, webURL("https://osv.example.com", "leave them out"))},
	}
}

var packagePattern = lazy.Regexp(`^@?[\w*][\w*./~-]*(@[\w*][\w*.+!-]*)?$`)

func exemption(v *value) (string, error) {
	const what = `a package, such as "@acme/*", "pypi:acme-*" or "left-pad@1.3.0"`
	written, err := text(v, what)
	if err != nil {
		return "", err
	}
	prefix, name := "", strings.TrimSpace(written)
	if before, after, ok := strings.Cut(name, ":"); ok {
		ecosystem, distance := nearest(before, registryServices)
		if distance > 0 {
			return "", v.problem("expected %s", what).withHint("before a colon goes one of %s", strings.Join(registryServices, ", "))
		}
		prefix, name = ecosystem+":", strings.TrimSpace(after)
	}
	if !packagePattern().MatchString(name) {
		return "", v.problem("expected %s, found %s", what, strconv.QuoteToASCII(plain.Clip(written, maxShown))).
			withHint(`write one name, with one version after "@" or none; "*" is any text, and ranges are not read`)
	}
	return prefix + name, nil
}
