package flow

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// A Target is where a request is going. Host is normalised once, by ParseHost,
// so two targets that name the same place compare equal.
type Target struct {
	Host string
	Port uint16
	TLS  bool
}

// ParseTarget reads "host" or "host:port". A missing port is the scheme's own.
func ParseTarget(authority string, tls bool) (Target, error) {
	host, port, err := splitAuthority(authority)
	if err != nil {
		return Target{}, err
	}
	if host, err = ParseHost(host); err != nil {
		return Target{}, err
	}
	if port == 0 {
		port = defaultPort(tls)
	}
	return Target{Host: host, Port: port, TLS: tls}, nil
}

// TargetOf returns the target of an absolute http or https URL.
func TargetOf(u *url.URL) (Target, error) {
	if u.Scheme != "http" && u.Scheme != "https" {
		return Target{}, fmt.Errorf("URL scheme %q is not http or https", u.Scheme)
	}
	return ParseTarget(u.Host, u.Scheme == "https")
}

// Addr returns "host:port".
func (t Target) Addr() string { return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))) }

// String returns the target as a URL spells it, without a default port.
func (t Target) String() string {
	if t.Port == defaultPort(t.TLS) {
		return t.Addr()[:strings.LastIndexByte(t.Addr(), ':')]
	}
	return t.Addr()
}

// Scheme returns "https" or "http".
func (t Target) Scheme() string {
	if t.TLS {
		return "https"
	}
	return "http"
}

// Loopback reports whether the host is written as this machine itself.
func (t Target) Loopback() bool { return isLoopback(t.Host) }

func isLoopback(host string) bool {
	if host == "localhost" {
		return true
	}
	if host == "" || host[0] != '1' && host[0] != ':' {
		return false
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}

func defaultPort(tls bool) uint16 {
	if tls {
		return 443
	}
	return 80
}

// Real host names hold underscores and "r3---sn" hyphens, which idna.Lookup refuses.
var hostProfile = idna.New(idna.MapForLookup(), idna.StrictDomainName(false),
	idna.CheckHyphens(false), idna.VerifyDNSLength(true))

// ParseHost returns a host name in lower-case ASCII without its final dot, or
// an IP address in its canonical form without brackets.
func ParseHost(host string) (string, error) {
	if ip, err := netip.ParseAddr(host); err == nil && ip.Zone() == "" {
		return ip.Unmap().String(), nil
	}
	name, err := hostProfile.ToASCII(strings.TrimSuffix(host, "."))
	if err != nil || !utf8.ValidString(host) || strings.ContainsFunc(name, notInHostName) || strings.HasSuffix(name, ".") {
		return "", fmt.Errorf("%q is not a host name", host)
	}
	// Resolvers read 2130706433, 0x7f.1 and 127.1 as addresses; no real top-level name is a number.
	last := name[strings.LastIndexByte(name, '.')+1:]
	if strings.Trim(last, "0123456789") == "" ||
		strings.HasPrefix(last, "0x") && strings.Trim(last[2:], "0123456789abcdef") == "" {
		return "", fmt.Errorf("%q is neither a host name nor a plainly written IP address", host)
	}
	return name, nil
}

func notInHostName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '.' && r != '_'
}

// splitAuthority returns port 0 where none is written.
func splitAuthority(authority string) (host string, port uint16, err error) {
	if inner, ok := strings.CutPrefix(authority, "["); ok && strings.HasSuffix(inner, "]") {
		return strings.TrimSuffix(inner, "]"), 0, nil
	}
	if !strings.HasPrefix(authority, "[") && strings.Count(authority, ":") != 1 {
		return authority, 0, nil
	}
	host, digits, err := net.SplitHostPort(authority)
	if err != nil {
		return "", 0, fmt.Errorf("%q is not a host and port", authority)
	}
	n, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || n == 0 {
		return "", 0, fmt.Errorf("the port in %q is not a number from 1 to 65535", authority)
	}
	return host, uint16(n), nil
}
