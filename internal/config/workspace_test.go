package config

import (
	"os"
	"strings"
	"testing"

	"drawbar/internal/policy"
)

const nestedWorkspaces = `
[workspace."~/src/shop/api".guardrails]
github = "off"

[workspace."~/src/shop"]
guardrails = { github = "read-only", kubernetes = "read-only" }
flow.rule_of_two = "block"

[guardrails]
github = "ask"
aws = "block-destructive"
`

func TestTheInnermostWorkspaceWinsKeyByKey(t *testing.T) {
	h := newHome(t)
	const general, shop = "[map[aws:block-destructive github:ask] ask]", "[map[aws:block-destructive github:read-only kubernetes:read-only] block]"
	for workspace, expected := range map[string]string{
		"src": general, "src/shopping": general, "src/shop": shop, "src/shop/..web": shop,
		"src/shop/api/v2": "[map[aws:block-destructive github:off kubernetes:read-only] block]",
	} {
		s := h.load(t, nestedWorkspaces, workspace)
		want(t, []any{s.Rules.Modes, s.Rules.RuleOfTwo}, expected)
	}
}

func TestAFolderInsideTheWorkspaceOnlyTightensARunThatStartsInIt(t *testing.T) {
	h := newHome(t)
	h.write(t, "conf/config.toml", `
guardrails = { gitlab = "off", aws = "read-only" }
[workspace."~/mono/diary"]
export.private = true
guardrails = { default = "read-only", github = "block-destructive", aws = "off", docker = "ask" }
flow.rule_of_two = "off"
detect.on_detection = "block"
supply_chain.advisories = true
network.allow = ["a"]
endpoint = [{ host = "a", service = "git" }]
`)
	load := func(dir string) (*Settings, []any) {
		source := h.source("mono")
		source.Dir = h.path(dir)
		s, err := Load(source)
		must(t, err)
		got := []any{s.Export.Private, s.Rules.OnDetection, s.Rules.RuleOfTwo, s.SupplyChain.Advisories, s.Rules.Allow, s.Rules.Endpoints}
		for _, service := range []string{"kubernetes", "gitlab", "aws", "docker"} {
			got = append(got, s.Rules.ServiceMode(service))
		}
		return s, append(got, s.Rules.ServiceMode("github") == policy.ModeAskAndBlock, len(s.Unapplied))
	}
	for _, dir := range []string{"mono", "mono/shop"} {
		_, got := load(dir)
		want(t, got, "[false log ask false [] [] ask off read-only ask false 0]")
	}
	s, got := load("mono/diary/2026")
	want(t, got, "[true block ask false [] [] read-only off read-only ask true 1]")
	const unapplied = "have guardrails.github, guardrails.aws, flow.rule_of_two, supply_chain.advisories, network.allow, endpoint as"
	if !strings.Contains(s.Unapplied[0], unapplied) {
		t.Errorf("told %q", s.Unapplied)
	}

	h.write(t, "etc/config.toml", "export.private = false")
	if s, _ = load("mono/diary"); s.Export.Private || !strings.Contains(told(s), "no private mode") {
		t.Errorf("under a floor, private is %v, and told %q", s.Export.Private, s.Raised)
	}
}

func TestAWorkspaceIsKnownThroughLinks(t *testing.T) {
	h := newHome(t)
	h.write(t, "real/shop/file", "")
	h.write(t, "elsewhere/file", "")
	must(t, os.Symlink("real", h.path("src")))
	must(t, os.Symlink("real/shop", h.path("alias")))
	must(t, os.Symlink("../../elsewhere", h.path("real/shop/out")))
	for workspace, mode := range map[string]string{"real/shop": "read-only", "alias": "read-only", "src/shop/out": "ask"} {
		want(t, h.load(t, nestedWorkspaces, workspace).Rules.Modes["github"], mode)
	}
	_, err := h.tryLoad(t, "[workspace.'~/alias'.detect]\n[workspace.'../src/shop/'.network]", "")
	wantError(t, err, `config.toml:2: workspace."../src/shop/": line 1 names the same folder`)
}

func TestAWorkspaceReplacesListsAndAddsToEntries(t *testing.T) {
	s := newHome(t).load(t, `
endpoint = [{ host = "a", service = "git", mode = "read-only" }, { host = "b:1", service = "git" }]
credential = [{ env = "A", hosts = ["a"] }, { env = "B", hosts = ["b"] }]
sandbox = { env = ["A"], publish = [1] }

[network]
allow = ["a", "b"]
connect_to = { a = "x:1", b = "x:1" }
extra_ca = ["never-read.pem"]
proxy = "http://proxy"

[workspace."~/p"]
endpoint = [{ host = "b", service = "docker", mode = "off" }, { host = "a", service = "gitlab" }]
credential = [{ env = "B", hosts = ["c"] }]
sandbox.env = []
network = { allow = ["c"], connect_to = { b = "y:2" }, extra_ca = [], proxy = "" }

[workspace."~/other".network]
extra_ca = ["never-read.pem"]
`, "p")
	want(t, s.Rules.Endpoints, "[{b docker off false} {a gitlab read-only false} {b:1 git  false}]")
	want(t, s.Credentials, "[{B B [c]  []} {A A [a]  []}]")
	want(t, s.ConnectTo, "[b to y:2 a to x:1]")
	want(t, []any{s.Rules.Allow, s.Sandbox.Env, s.Sandbox.Publish, s.Proxy == nil}, "[[c] [] [1] true]")
}

func TestAWorkspaceThatCannotBeFoundDoesNotEscapeItsSettings(t *testing.T) {
	h := newHome(t)
	h.write(t, "config.toml", nestedWorkspaces)
	must(t, os.Symlink("src", h.path("src")))
	_, err := Load(Source{File: h.path("config.toml"), Workspace: h.path("src/shop"), Home: string(h)})
	wantError(t, err, "find the settings for workspace")
}

func TestAWorkspaceChangesOneModelAndKeepsTheJudgesKeyFromAnotherEndpoint(t *testing.T) {
	const content = `
[detect]
models = { rules = "acme/guard", tool_result = "builtin" }
judge = { url = "https://judge.example/v1", model = "small", key_env = "JUDGE_KEY" }
[workspace."~/larger".detect]
models.rules = "off"
judge.model = "large"
[workspace."~/local".detect]
judge.url = "http://localhost:8080/v1"
[workspace."~/private".detect]
judge.url = ""
`
	h := newHome(t)
	larger := h.load(t, content, "larger").Detect
	want(t, larger.Models, "map[rules:off tool_result:builtin]")
	want(t, larger.Judge, "{https://judge.example/v1 large JUDGE_KEY}")
	want(t, h.load(t, content, "local").Detect.Judge, "{http://localhost:8080/v1 small }")
	want(t, h.load(t, content, "private").Detect.Judge.URL, "")
}

func TestAFolderInOtherLetterCaseIsNotPassedOverInSilence(t *testing.T) {
	h := newHome(t)
	const settings = "workspace.'~/Src'.guardrails.default = 'read-only'"
	want(t, h.load(t, settings, "srcs").Rules.Default, "ask")
	s, err := h.tryLoad(t, settings, "src/shop")
	if absent(h.path("Src")) {
		wantError(t, err, "letter case counts")
		return
	}
	must(t, err) // the file system ignores letter case
	want(t, s.Rules.Default, "read-only")
}
