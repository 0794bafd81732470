//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/scripted"
)

func TestACredentialComesFromAVariableAFileOrACommandAndAWorkspaceNarrowsThem(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	tokens, settings, script := map[string]string{}, impatient, ""
	for name, source := range map[string]string{
		"VARIABLE": `env = "VARIABLE"`,
		"FILE":     "decoy_env = \"FILE\"\nfile = \"~/secrets/FILE\"",
		"COMMAND":  "decoy_env = \"COMMAND\"\ncommand = [\"manager\", \"COMMAND\"]",
		"LOCKED":   "decoy_env = \"LOCKED\"\ncommand = [\"manager\", \"missing\"]",
	} {
		token, host := u.madeUp("", name), strings.ToLower(name)+".example"
		tokens[host] = "Bearer " + token
		u.setenv(name + "=" + token)
		u.write("~/secrets/"+name, "\ufeff"+token+"\r\n")
		settings += fmt.Sprintf("[[credential]]\n%s\nhosts = [%q]\n", source, host)
		script += fmt.Sprintf("curl -sS -H \"Authorization: Bearer $%s\" https://%s/\n", name, host)
	}
	u.program("manager", `tail -c +4 ~/secrets/"$1"`)
	settings += u.serve(admits("Authorization", tokens), slices.Collect(maps.Keys(tokens))...) + "allow = [\"*.example\"]\n"
	u.settings(settings)
	u.inside(script).expect(0, "to variable.example", "to file.example", "to command.example", "could not use credential LOCKED", "manager failed")

	u.settings(settings + "[workspace.\"~/src/shop\".credentials]\nexcept = [\"C*\"]\n")
	lacks(t, u.inside(script+"env").expect(0, "to file.example", "FILE="), "to command.example", "\nCOMMAND=")
	u.start("drawbar", "doctor").expect(0,
		"decoy for FILE, from "+u.path("~/secrets/FILE")+", swapped at file.example", "COMMAND, from `manager`, on first use, is left out")
}

// doctl is in none of the collections that the tools come from, so curl takes its part.
func TestTheSandboxHasDoctlsContexts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	token := u.madeUp("dop_v1_", "team")
	u.write("~/.config/doctl/config.yaml", "access-token: "+u.madeUp("dop_v1_", "own")+"\nauth-contexts:\n  team: "+token+"\ncontext: team\n")
	u.settings(impatient + u.serve(admits("Authorization", map[string]string{"api.digitalocean.com": "Bearer " + token}), "api.digitalocean.com"))
	u.inside(`cat ~/.config/doctl/config.yaml
		curl -sS -H "Authorization: Bearer $(sed -n 's/^ *team: //p' ~/.config/doctl/config.yaml)" https://api.digitalocean.com/v2/account`).
		expect(0, "context: team", "access-token: dop_v1_", "to api.digitalocean.com")
}

func TestClaudeCodeLogsInWithTheKeyThatItStoredOrThatItsHelperPrints(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]map[string]string{
		"stored": {"~/.claude.json": `{"primaryApiKey": "KEY"}`},
		"helper": {"~/.claude/settings.json": `{"apiKeyHelper": "cat ~/key"}`, "~/key": "KEY\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, model := newUser(t), scripted.New(scripted.Step{Say: finale})
			key := u.madeUp("sk-ant-api03-", name)
			for path, content := range files {
				u.write(path, strings.Replace(content, "KEY", key, 1))
			}
			u.settings(impatient + u.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Api-Key") != key {
					http.Error(w, "wrong key", http.StatusForbidden)
					return
				}
				model.ServeHTTP(w, r)
			}), "api.anthropic.com"))
			u.guarded([]string{"claude", "-p", "do the task"}).expect(0, finale)
		})
	}
}
