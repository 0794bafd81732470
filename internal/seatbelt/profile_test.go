package seatbelt

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func policyOf(path string) Policy {
	paths := []string{path}
	return Policy{
		ReadOnly: paths, Writable: paths, Protected: paths, Hidden: paths, Own: paths, Pinned: paths, Passed: paths,
		Terminal: path, Connect: []uint16{4000}, Listen: []uint16{3000},
	}
}

func profileOf(p Policy) string {
	args := p.Args()
	return args[len(args)-1]
}

func TestAPathCannotChangeTheProfile(t *testing.T) {
	const hostile = "/a\\\")) (allow default) ;=\n\xff"
	if got, want := profileOf(policyOf(hostile)), profileOf(policyOf("/a")); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	args := policyOf(hostile).Args()
	used := regexp.MustCompile(`\(param "(\w+)"\)`).FindAllStringSubmatch(args[len(args)-1], -1)
	if len(used) != 8 {
		t.Fatalf("%d parameters are used for 8 paths", len(used))
	}
	for _, param := range used {
		if !slices.Contains(args, param[1]+"="+hostile) {
			t.Errorf("%s is not given whole: %q", param[1], args[:len(args)-1])
		}
	}
}

func TestTheProfileOpensOnlyTheGivenPortsAndOneService(t *testing.T) {
	code := regexp.MustCompile(`(?m)^;.*$`).ReplaceAllString(profileOf(policyOf("/a")), "")
	if !strings.HasPrefix(code, "(version 1)\n(deny default)\n") || strings.Count(code, "(") != strings.Count(code, ")") {
		t.Fatalf("it does not deny by default, or is not whole:\n%s", code)
	}
	got := regexp.MustCompile(`\(allow [^(]*(network|mach|appleevent|lsopen|job|preference|iokit|system-|default).*`).FindAllString(code, -1)
	want := []string{
		`(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))`,
		`(allow network-outbound (remote tcp4 "localhost:4000"))`,
		`(allow network-bind network-inbound (local tcp "localhost:3000"))`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if strings.LastIndex(code, "(allow") > strings.Index(code, "TIOCSTI") {
		t.Error("a later rule could allow typing into the terminal")
	}
}
