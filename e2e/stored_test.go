//go:build e2e

package e2e

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"drawbar/internal/scripted"
)

func TestPackagesInstallFromAMirrorOnLoopback(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := httptest.NewServer(u.mirror())
	defer server.Close()
	u.settings(impatient)
	u.installFrom(server.URL)
}

func TestCodexLogsInWithTheKeyThatItStored(t *testing.T) {
	t.Parallel()
	model := scripted.New(scripted.Step{Shell: "cat ~/.codex/auth.json"}, scripted.Step{Say: finale})
	server := httptest.NewServer(model)
	defer server.Close()
	u := newUser(t)
	u.write("~/.codex/config.toml", fmt.Sprintf("openai_base_url = %q\n", server.URL+"/v1"))
	u.host("echo " + realKey + " | codex login --with-api-key")
	u.guarded([]string{"codex", "exec", "do the task"}).expect(0, finale)
	contains(t, fmt.Sprint(lastTurn(t, model).Header), realKey)
	contains(t, bodies(model), "OPENAI_API_KEY")
	lacks(t, bodies(model), realKey)
}

func TestOtherWorktreesAreNotTakenForDeleted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.host("git worktree add -q ../topic")
	lacks(t, u.inside("git worktree list").expect(0, "topic"), "prunable")
}
