package guest

import (
	"slices"
	"strings"
	"testing"

	"drawbar/internal/discover/host"
	"drawbar/internal/login"
)

func TestOnlyThisProjectsOwnEntryArrives(t *testing.T) {
	h := newHomes(t, nil)
	here := strings.NewReplacer("HERE", h.host.Project).Replace
	lay(t, h.host.Home, map[string]string{
		".claude.json": here(`{"projects": {"HERE-hunter2": {"hasTrustDialogAccepted": true}, "HERE": {"hasTrustDialogAccepted": false,
			"history": ["hunter2"], "allowedTools": [], "mcpServers": {"a": {"args": ["` + madeUpRandom + `"], "env": {"A": "hunter2"}}}}}}`),
		".codex/config.toml": here("features.daemon_auto_start = true\n[projects.'HERE']\ntrust_level = 'trusted'\n[projects.'/hunter2']\ntrust_level = 'trusted'"),
	})
	lay(t, h.private, map[string]string{".claude.json": here(`{"projects": {"HERE": {"hasTrustDialogAccepted": true}}}`)})
	h.seed("mcpServers.a.args, mcpServers.a.env.A")
	h.wantSettings(".claude.json", here(`{"projects": {"HERE": {"hasTrustDialogAccepted": true, "mcpServers": {"a": {"args": ["REMOVED"], "env": {}}}}}}`))
	h.wantSettings(".codex/config.toml", here(`{"features": {"daemon_auto_start": true}, "projects": {"HERE": {"trust_level": "trusted"}}}`))
}

func TestALoginComesAndGoesWithTheHosts(t *testing.T) {
	h := newHomes(t, map[string]string{".codex/auth.json": `{"OPENAI_API_KEY": "hunter2", "account": "hunter2"}`})
	_, err := SeedHome(h.host, h.private, login.Supply{Settings: []host.Login{{File: ".codex/auth.json", Settings: map[string]any{"OPENAI_API_KEY": "decoy"}}}})
	must(t, err)
	h.wantSettings(".codex/auth.json", `{"OPENAI_API_KEY": "decoy"}`)
	h.seed()
	h.wantText(".codex/auth.json", "")

	const own = `{"tokens": "made inside"}`
	lay(t, h.private, map[string]string{".codex/auth.json": own})
	h.seed()
	h.wantText(".codex/auth.json", own)
}

func TestGlobalInstallsGoToThePrivateHome(t *testing.T) {
	home := t.TempDir()
	lay(t, home, map[string]string{"node/bin/node": "#!/bin/sh", "node/etc/npmrc": ""})
	env := Environ([]string{"HOME=" + home, "PATH=" + home + "/node/bin:" + home + "/go/bin", "PIPX_BIN_DIR=/chosen"}, []string{"PIPX_BIN_DIR"})
	for _, want := range []string{
		"PATH=~/node/bin:~/go/bin:~/.local/drawbar/bin", "GOBIN=~/.local/drawbar/bin", "PIPX_BIN_DIR=/chosen",
		"npm_config_prefix=~/.local/drawbar", "npm_config_globalconfig=~/node/etc/npmrc",
	} {
		if !slices.Contains(env, strings.ReplaceAll(want, "~", home)) {
			t.Errorf("no %s in %q", want, env)
		}
	}
}
