package flow

import (
	"net/netip"
	"testing"
)

func TestEachSpellingOfAHostIsOneTarget(t *testing.T) {
	for authority, want := range map[string]string{
		"Example.COM":        "example.com:443",
		"example.com.:8443":  "example.com:8443",
		"bücher.example":     "xn--bcher-kva.example:443",
		"ｅxample.com":        "example.com:443",
		"r3---sn_a.example":  "r3---sn_a.example:443",
		"[::1]":              "[::1]:443",
		"[0:0::1]:80":        "[::1]:80",
		"[::ffff:10.0.0.1]":  "10.0.0.1:443",
		"":                   "",
		"example.com:0":      "",
		"example.com:99999":  "",
		"example.com..":      "",
		"user@example.com":   "",
		"a b.example":        "",
		"2130706433":         "",
		"0x7f.1":             "",
		"127.1":              "",
		"010.0.0.1":          "",
		"[fe80::1%25eth0]:1": "",
	} {
		target, err := ParseTarget(authority, true)
		if want == "" && err == nil || want != "" && target.Addr() != want {
			t.Errorf("%q: got %q, %v; want %q", authority, target.Addr(), err, want)
		}
	}
}

func TestPatternsMatchWholeLabels(t *testing.T) {
	for _, c := range []struct {
		pattern, authority string
		want               bool
	}{
		{"example.com", "example.com:8080", true},
		{"example.com:443", "example.com:8080", false},
		{"example.com", "a.example.com", false},
		{"*.example.com", "a.b.example.com", true},
		{"*.example.com", "example.com", false},
		{"*.example.com", "badexample.com", false},
		{"*.example.com", "a.example.com.evil.test", false},
		{"localhost:6443", "[::1]:6443", true},
		{"127.0.0.1", "localhost", true},
		{"localhost", "10.0.0.1", false},
	} {
		pattern, err := ParseHostPattern(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		target, err := ParseTarget(c.authority, true)
		if err != nil {
			t.Fatal(err)
		}
		if pattern.Matches(target) != c.want {
			t.Errorf("%q matching %q: want %v", c.pattern, c.authority, c.want)
		}
	}
	for _, bad := range []string{"*", "https://example.com", "a.*.com", "*.10.0.0.1", "10.0.0.0/8"} {
		if _, err := ParseHostPattern(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestOnlyOrdinaryAddressesArePublic(t *testing.T) {
	for want, addresses := range map[bool][]string{
		true: {"203.0.113.9", "172.32.0.1", "2001:db8::1", "64:ff9b::cb00:7109"},
		false: {
			"127.8.8.8", "0.0.0.0", "0.1.2.3", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.9", "100.100.0.1",
			"224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1%eth0", "fd00::1", "::ffff:10.0.0.1", "::10.0.0.1",
			"64:ff9b::a00:1", "2002:a00:1::",
		},
	} {
		for _, address := range addresses {
			if Public(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want public = %v", address, want)
			}
		}
	}
}

func FuzzANormalisedHostStaysAsItIs(f *testing.F) {
	for _, seed := range []string{"Example.com.", "bücher.example", "::ffff:1.2.3.4", "１２７.0.0.1", "Exam\x9d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		host, err := ParseHost(text)
		if err != nil {
			return
		}
		if again, err := ParseHost(host); again != host {
			t.Errorf("%q became %q and then %q, %v", text, host, again, err)
		}
	})
}
