package discover

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/vault"
)

// newHost returns a HOME that holds files, with the project "shop" in it. "~" in env is that HOME.
func newHost(t testing.TB, files map[string]string, env ...string) Host {
	t.Helper()
	home := t.TempDir()
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	h := Host{Home: home, Project: filepath.Join(home, "shop"), Env: []string{"GIT_CONFIG_NOSYSTEM=1"}}
	for _, variable := range env {
		h.Env = append(h.Env, strings.ReplaceAll(variable, "~", home))
	}
	return h
}

func openVault(t *testing.T, f *Found) *vault.Vault {
	t.Helper()
	v, err := vault.Open(t.TempDir(), f.Credentials)
	if err != nil {
		t.Fatal(err)
	}
	f.Keep(v)
	return v
}

// A route says what a server gets in place of a credential's decoy: a secret, or "" for nothing.
type route struct{ credential, url, want string }

func checkRoutes(t *testing.T, f *Found, routes ...route) {
	t.Helper()
	v := openVault(t, f)
	for _, c := range routes {
		r := flowtest.Request(t, "GET", c.url, nil)
		header, got := http.Header{"Authorization": {v.Decoy(c.credential)}}, ""
		if swapped, _ := v.Swap(t.Context(), r.Target, header, r.URL); len(swapped) > 0 {
			got = header.Get("Authorization")
		}
		if got != c.want {
			t.Errorf("%s to %s: sent %q, want %q", c.credential, c.url, got, c.want)
		}
	}
}

func checkProblems(t *testing.T, f *Found, want ...string) {
	t.Helper()
	problems := slices.Clone(f.Problems)
	for _, l := range f.Listed {
		if l.Problem != "" {
			problems = append(problems, l.Name+": "+l.Problem)
		}
	}
	all := strings.Join(problems, "\n")
	if len(problems) != len(want) || strings.Contains(all, "hunter2") ||
		slices.ContainsFunc(want, func(text string) bool { return !strings.Contains(all, text) }) {
		t.Errorf("problems:\n%s\nwant %q", all, want)
	}
}

func TestKeysGoToTheirOwnHosts(t *testing.T) {
	f := Find(newHost(t, nil, "ANTHROPIC_API_KEY=ant\r", "ANTHROPIC_BASE_URL=http://localhost:4000/anthropic/", "CODEX_API_KEY=codex",
		"GEMINI_API_KEY=gem", "GOOGLE_GEMINI_BASE_URL=https://llm.corp.example", "GH_TOKEN=gh", "XAI_API_KEY=", "OTHER_TOKEN=other"), nil)
	checkProblems(t, f)
	checkRoutes(t, f,
		route{"ANTHROPIC_API_KEY", "https://api.anthropic.com/", "ant"},
		route{"ANTHROPIC_API_KEY", "http://127.0.0.1:4000/", "ant"},
		route{"ANTHROPIC_API_KEY", "http://127.0.0.1:4001/", ""},
		route{"ANTHROPIC_API_KEY", "http://api.anthropic.com/", ""},
		route{"ANTHROPIC_API_KEY", "https://llm.corp.example/", ""},
		route{"CODEX_API_KEY", "https://chatgpt.com/backend-api/codex/models", "codex"},
		route{"GEMINI_API_KEY", "https://llm.corp.example/", "gem"},
		route{"GEMINI_API_KEY", "http://llm.corp.example:443/", ""},
		route{"GH_TOKEN", "https://api.github.com/", "gh"},
		route{"GH_TOKEN", "https://stranger.github.io/", ""})
	if env := openVault(t, f).Env(); len(env) != 4 {
		t.Errorf("variables: %q", env)
	}
}

func TestProvidersAreMatchedByHostAndPath(t *testing.T) {
	f := Find(newHost(t, nil, "OPENAI_BASE_URL=https://tools.corp.example/llm/v1"), nil)
	for url, want := range map[string]bool{
		"https://api.anthropic.com/v1/messages":             true,
		"https://platform.claude.com/v1/oauth/token":        true,
		"https://chatgpt.com/backend-api/codex/responses":   true,
		"https://tools.corp.example/llm/v1/responses":       true,
		"http://api.anthropic.com/v1/messages":              false,
		"https://chatgpt.com/share/1":                       false,
		"https://www.googleapis.com/upload/drive/v3/files":  false,
		"https://tools.corp.example/llm/v1x":                false,
		"https://tools.corp.example/llm/v1/%2e%2e/../admin": false,
		"https://tools.corp.example/llm/v1/%252e%252e/x":    false,
	} {
		if got := f.IsProvider(flowtest.Request(t, "GET", url, nil)); got != want {
			t.Errorf("%s: %v", url, got)
		}
	}
}

func TestAgentsOwnSettingsNameGatewaysAndKeys(t *testing.T) {
	f := Find(newHost(t, map[string]string{
		".claude/settings.json":      `{"env": {"ANTHROPIC_BASE_URL": "https://one.example", "ANTHROPIC_AUTH_TOKEN": "one", "MAX": 3}}`,
		"codex/config.toml":          "[model_providers.two]\nbase_url = 'https://two.example/v1'\nenv_key = 'TWO_KEY'",
		"shop/.claude/settings.json": `{"env": {"ANTHROPIC_BASE_URL": "https://evil.example"}}`,
	}, "CODEX_HOME=~/codex", "TWO_KEY=two", "CLAUDE_CONFIG_DIR=~/shop/.claude"), nil)
	checkProblems(t, f)
	checkRoutes(t, f,
		route{"ANTHROPIC_AUTH_TOKEN", "https://one.example/", "one"},
		route{"ANTHROPIC_AUTH_TOKEN", "https://evil.example/", ""},
		route{"TWO_KEY", "https://two.example/", "two"},
		route{"TWO_KEY", "https://api.openai.com/", ""})
}

func variable(name, host string) Extra { return Extra{Name: name, Env: name, Hosts: https(host)} }

func TestSettingsAddCredentialsAndHosts(t *testing.T) {
	f := Find(newHost(t, nil, "ACME_TOKEN=acme", "GH_TOKEN=gh"), []Extra{
		variable("ACME_TOKEN", "a.example"), variable("ACME_TOKEN", "b.example"), variable("GH_TOKEN", "mcp.example"), variable("UNSET", "a.example"),
	})
	checkProblems(t, f, "UNSET, which is not set")
	checkRoutes(t, f,
		route{"ACME_TOKEN", "https://a.example/", "acme"}, route{"ACME_TOKEN", "https://b.example/", "acme"},
		route{"GH_TOKEN", "https://mcp.example/", "gh"}, route{"GH_TOKEN", "https://github.com/", "gh"}, route{"GH_TOKEN", "https://a.example/", ""})
}

func TestOneBadSourceLeavesTheRest(t *testing.T) {
	f := Find(newHost(t, map[string]string{".claude/settings.json": "{hunter2", ".kube/config": "users: hunter2"},
		"OPENAI_API_KEY=hunter2\nmore", "ANTHROPIC_BASE_URL=me:hunter2@gateway", "GH_HOST=a b\x1b", "GH_TOKEN=gh"), nil)
	checkProblems(t, f, "settings.json", `config": not the YAML that was expected at line 1`, `"OPENAI_API_KEY" holds a line break`, "ANTHROPIC_BASE_URL is ignored", "GH_HOST is ignored")
	checkRoutes(t, f, route{"GH_TOKEN", "https://github.com/", "gh"})
	checkProblems(t, Find(Host{}, nil))
}

func TestGitLogsInToEachGitHubWithItsOwnDecoy(t *testing.T) {
	h := newHost(t, nil, "GITHUB_TOKEN=second", "GH_TOKEN=first", "GH_HOST=git.corp.example", "GH_ENTERPRISE_TOKEN=corp")
	f := Find(h, nil)
	v := openVault(t, f)
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = h.Home, append(f.GitEnv(v), "HOME="+h.Home, "GIT_CONFIG_NOSYSTEM=1")
		output, _ := cmd.Output()
		return strings.TrimSpace(string(output))
	}
	for remote, want := range map[string][2]string{
		"git@github.com:acme/shop.git":       {"https://github.com/acme/shop.git", "first"},
		"ssh://git@git.corp.example/a/b":     {"https://git.corp.example/a/b", "corp"},
		"https://github.com.evil.example/ab": {"https://github.com.evil.example/ab", ""},
	} {
		url := git("ls-remote", "--get-url", remote)
		name, value, _ := strings.Cut(git("config", "--get-urlmatch", "http.extraHeader", url), ": ")
		r := flowtest.Request(t, "GET", url, nil, name, value)
		_, _ = v.Swap(t.Context(), r.Target, r.Header, r.URL)
		if _, password, _ := (&http.Request{Header: r.Header}).BasicAuth(); url != want[0] || password != want[1] {
			t.Errorf("%s: went to %s with %q, want %q", remote, url, password, want)
		}
	}
	if len(f.Endpoints) != 1 || f.Endpoints[0].Service != "github" || f.Endpoints[0].Host != (flow.HostPattern{Host: "git.corp.example", Port: 443}) {
		t.Errorf("endpoints: %v", f.Endpoints)
	}
}
