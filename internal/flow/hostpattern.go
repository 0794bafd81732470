package flow

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// A HostPattern names targets: "host", "host:port" or "*.suffix". It matches by
// whole labels, and on any port unless one is given. The zero value matches nothing.
type HostPattern struct {
	Host     string
	Port     uint16
	Wildcard bool // every name below Host, but not Host itself
}

// ParseHostPattern reads a pattern as a person writes it in the settings.
func ParseHostPattern(text string) (HostPattern, error) {
	if strings.Contains(text, "/") {
		return HostPattern{}, fmt.Errorf("%q is not a host: write \"host\" or \"host:port\", with no scheme or path", text)
	}
	rest, wildcard := strings.CutPrefix(strings.TrimSpace(text), "*.")
	if strings.Contains(rest, "*") {
		return HostPattern{}, fmt.Errorf("%q is not a host: a wildcard is written \"*.example.com\"", text)
	}
	host, port, err := splitAuthority(rest)
	if err != nil {
		return HostPattern{}, err
	}
	if host, err = ParseHost(host); err != nil {
		return HostPattern{}, err
	}
	if _, err := netip.ParseAddr(host); err == nil && wildcard {
		return HostPattern{}, fmt.Errorf("%q is not a host: an address takes no wildcard", text)
	}
	return HostPattern{Host: host, Port: port, Wildcard: wildcard}, nil
}

// Exactly returns the pattern for t's host and port alone.
func Exactly(t Target) HostPattern { return HostPattern{Host: t.Host, Port: t.Port} }

// Matches reports whether p names t. Every way to write loopback is one host,
// or a guarded server on 127.0.0.1 would be unguarded as localhost.
func (p HostPattern) Matches(t Target) bool {
	if p.Host == "" || p.Port != 0 && p.Port != t.Port {
		return false
	}
	if p.Wildcard {
		below, ok := strings.CutSuffix(t.Host, p.Host)
		return ok && strings.HasSuffix(below, ".")
	}
	return t.Host == p.Host || p.Loopback() && t.Loopback()
}

// Loopback reports whether p names this machine itself.
func (p HostPattern) Loopback() bool { return !p.Wildcard && isLoopback(p.Host) }

func (p HostPattern) String() string {
	text := p.Host
	if p.Port != 0 {
		text = net.JoinHostPort(p.Host, strconv.Itoa(int(p.Port)))
	}
	if p.Wildcard {
		return "*." + text
	}
	return text
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *HostPattern) UnmarshalText(text []byte) (err error) {
	*p, err = ParseHostPattern(string(text))
	return err
}

// Hosts is a list of patterns.
type Hosts []HostPattern

// Match reports whether any pattern names t.
func (h Hosts) Match(t Target) bool {
	return slices.ContainsFunc(h, func(p HostPattern) bool { return p.Matches(t) })
}

// Name reports whether a pattern without a wildcard names t.
func (h Hosts) Name(t Target) bool {
	return slices.ContainsFunc(h, func(p HostPattern) bool { return !p.Wildcard && p.Matches(t) })
}
