package gitssh

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

func TestTheSandboxChoosesOnlyAServerAGitProgramAndAPath(t *testing.T) {
	const fetch = "git-upload-pack 'a'"
	for _, c := range []struct {
		args          []string
		runs, refusal string
	}{
		{args: []string{"-o", "SendEnv=GIT_PROTOCOL", "-4", "-p", "2222", "git@forge.example", "git-upload-pack '/acme/shop.git'"}, runs: "-p 2222 git@forge.example git-upload-pack '/acme/shop.git'"},
		{args: []string{"work", "git-receive-pack '~ada/My%20Shop/café 2'"}, runs: "work git-receive-pack '~ada/My%20Shop/café 2'"},
		{args: []string{"-oControlMaster=auto", "--", "git@[::1]", "git-lfs-authenticate acme/my shop upload"}, runs: "git@::1 git-lfs-authenticate 'acme/my shop' upload"},
		{args: []string{"-o", "ProxyCommand=id", "h", fetch}, runs: "h " + fetch},

		{args: []string{"-F", "config", "h", fetch}, refusal: `option "-F"`},
		{args: []string{"h"}, refusal: "only git can use SSH"},
		{args: []string{"-oProxyCommand=id", fetch}, refusal: "not a host name"},
		{args: []string{"-v@h", fetch}, refusal: "not a user name"},
		{args: []string{"$(id)@h", fetch}, refusal: "not a user name"},
		{args: []string{"h%p", fetch}, refusal: "not a host name"},
		{args: []string{"-p", "0", "h", fetch}, refusal: "not a port"},
		{args: []string{"h", "sh -c id"}, refusal: `not "sh"`},
		{args: []string{"h", "git-upload-pack"}, refusal: "names no repository"},
		{args: []string{"h", "git-upload-pack '--help'"}, refusal: "may hold only"},
		{args: []string{"h", "git-upload-pack 'a --strict'"}, refusal: "may hold only"},
		{args: []string{"h", "git-upload-pack 'a' 'b'"}, refusal: "may hold only"},
		{args: []string{"h", "git-upload-pack 'a&calc'"}, refusal: "may hold only"},
		{args: []string{"h", "git-upload-pack 'a\n'"}, refusal: "may hold only"},
		{args: []string{"h", "git-receive-pack 'acme/shop/../bank'"}, refusal: "without . or .."},
		{args: []string{"h", "git-upload-pack " + strings.Repeat("a", maxPath+1)}, refusal: "longer than"},
		{args: []string{"h", "git-lfs-authenticate a delete"}, refusal: "not an operation"},
		{args: []string{"h", "git-lfs-authenticate upload"}, refusal: "names no repository"},
	} {
		var got call
		query, err := parseArgs(c.args)
		if err == nil {
			got, err = parseCall(query)
		}
		if err != nil {
			if c.refusal == "" || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%q: %v, want %q", c.args, err, c.runs+c.refusal)
			}
		} else if runs := strings.Join(got.destination(), " ") + " " + got.commandLine(got.program); runs != c.runs {
			t.Errorf("%q runs %q, want %q", c.args, runs, c.runs+c.refusal)
		}
	}
}

func TestRemotesAreReadAsGitReadsThem(t *testing.T) {
	for remote, want := range map[string]Server{
		"git@forge.example:acme/shop":        {Host: "forge.example"},
		"work:shop":                          {Host: "work"},
		"git@[fd00::1]:shop":                 {Host: "fd00::1"},
		"ssh://git@forge.example:2222/shop":  {Host: "forge.example", Port: 2222},
		"git+ssh://[fd00::1]:2222/shop":      {Host: "fd00::1", Port: 2222},
		"https://forge.example/acme/shop":    {},
		"ext::ssh":                           {},
		"./folder:with/colon":                {},
		"ssh://forge.example:70000/acme/bad": {},
	} {
		if got, ok := serverOf(remote); got != want || ok != (want != Server{}) {
			t.Errorf("%s: got %v, %v", remote, got, ok)
		}
	}
}

func TestAForgeIsJudgedAtItsWebAddress(t *testing.T) {
	rules := &policy.Rules{Endpoints: []policy.Endpoint{
		{Host: flow.HostPattern{Host: "lab.example", Port: 8443}, Service: "gitlab"},
		{Host: flow.HostPattern{Host: "localhost", Port: 3000}, Service: "git"},
		{Host: flow.HostPattern{Host: "cluster.example", Port: 6443}, Service: "kubernetes"},
	}}
	for address, want := range map[string]string{
		"github.com:22": "github.com:443", "ssh.github.com:443": "github.com:443", "github.com:2222": "github.com:2222",
		"lab.example:2222": "lab.example:8443", "localhost:22": "localhost:22", "cluster.example:22": "cluster.example:22",
	} {
		target, err := flow.ParseTarget(address, false)
		if got := judgedAs(target, rules); err != nil || got.Addr() != want || !got.TLS {
			t.Errorf("%s is judged as %+v (%v), want %s", address, got, err, want)
		}
	}
}

func TestOnlyAServerWithATokenKeepsItsRewrite(t *testing.T) {
	env, fallbacks := TakeRewrites([]string{
		"HOME=/home/ada", "GIT_CONFIG_COUNT=3",
		"GIT_CONFIG_KEY_0=url.https://github.com/.insteadOf", "GIT_CONFIG_VALUE_0=git@github.com:",
		"GIT_CONFIG_KEY_1=http.https://github.com/.extraHeader", "GIT_CONFIG_VALUE_1=Authorization: Basic decoy",
		"GIT_CONFIG_KEY_2=url.https://corp.example/.insteadOf", "GIT_CONFIG_VALUE_2=git@corp.example:",
	}, func(server flow.Target) bool { return server.Host == "corp.example" })
	if want := []string{
		"HOME=/home/ada",
		"GIT_CONFIG_KEY_0=http.https://github.com/.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic decoy",
		"GIT_CONFIG_KEY_1=url.https://corp.example/.insteadOf", "GIT_CONFIG_VALUE_1=git@corp.example:", "GIT_CONFIG_COUNT=2",
	}; !slices.Equal(env, want) {
		t.Errorf("got %q", env)
	}
	if len(fallbacks) != 1 || fallbacks[flow.Target{Host: "github.com", Port: 443, TLS: true}].Get("Authorization") != "Basic decoy" {
		t.Errorf("fallbacks: %v", fallbacks)
	}
}

func TestTheLFSAPIStaysWhereTheGuardrailKnowsIt(t *testing.T) {
	const usual = "https://forge.example/a/b.git/info/lfs"
	place, _ := url.Parse(usual)
	for href, want := range map[string]string{
		"https://web.example/a/b.git/info/lfs/": "https://web.example/a/b.git/info/lfs",
		"https://lfs.forge.example/a/b":         usual,
		"https://notforge.example/a/b":          "",
		"http://forge.example/a/b.git/info/lfs": "",
		usual + "?token=made-up":                "",
	} {
		if l, err := placeLFS(href, place); (err != nil) != (want == "") || err == nil && l.told.String() != want {
			t.Errorf("%s: git-lfs is told %v, %v", href, l.told, err)
		}
	}
}
