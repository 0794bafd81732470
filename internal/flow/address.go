package flow

import (
	"net/netip"
	"slices"
)

// Blocks that IANA's special-purpose registries do not list as globally reachable,
// beyond those that netip knows, and one address that clouds keep for the host.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT, Tailscale, Alibaba's metadata
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's platform address
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("::ffff:0:0:0/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("100::/64"),
	netip.MustParsePrefix("2001::/32"), // Teredo
	netip.MustParsePrefix("fec0::/10"),
}

var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// Public reports whether ip is an ordinary address on the internet: not loopback,
// private or link-local, nor one of those wrapped in IPv6.
func Public(ip netip.Addr) bool {
	ip = ip.WithZone("").Unmap()
	switch raw := ip.As16(); {
	case nat64.Contains(ip):
		ip = netip.AddrFrom4([4]byte(raw[12:]))
	case sixToFour.Contains(ip):
		ip = netip.AddrFrom4([4]byte(raw[2:6]))
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() &&
		!slices.ContainsFunc(notPublic, func(block netip.Prefix) bool { return block.Contains(ip) })
}

// Private reports whether the host is written as a place that is not public.
func (t Target) Private() bool {
	ip, err := netip.ParseAddr(t.Host)
	return t.Loopback() || err == nil && !Public(ip)
}
