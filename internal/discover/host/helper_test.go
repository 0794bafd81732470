package host

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAskRefusesWhatTheAgentCouldChange(t *testing.T) {
	home, bin := t.TempDir(), t.TempDir()
	h := Host{Home: home, Project: filepath.Join(home, "shop"), Writable: []string{filepath.Join(home, "cache")}, Env: []string{"PATH=" + bin + ":/usr/bin:/bin"}}
	must(t, os.Mkdir(h.Project, 0o700), os.WriteFile(h.Project+"/tool", []byte("#!/bin/sh\necho planted"), 0o700), os.Symlink(h.Project+"/tool", bin+"/linked"))
	for _, command := range [][]string{
		{h.Project + "/tool"}, {"linked"}, {"sh", h.Project + "/tool"}, {"sh", "-c", "true; ~/shop/tool"}, {"sh", "-c", `"$HOME"/shop/tool`},
		{"sh", "-c", "echo $(linked)"}, {"echo", "--file=" + home + "/cache/token"},
	} {
		if got, err := h.Ask(t.Context(), Helper{Command: command}); err == nil || !strings.Contains(err.Error(), "the agent could change") {
			t.Errorf("%q: got %q, %v", command, got, err)
		}
	}
	if got, err := h.Ask(t.Context(), Helper{Command: []string{"sh", "-c", "cat; pwd # ~/shopping vault:/" + h.Project}, Input: "in "}); string(got) != "in /\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAHelperThatMisbehavesIsNamedAndNotQuoted(t *testing.T) {
	h := Host{Env: []string{"PATH=/usr/bin:/bin"}}
	for script, want := range map[string]string{
		"echo hunter2; echo hunter2 >&2; exit 3": "sh failed: exit status 3",
		"yes hunter2":                            "sh printed more than 1 MiB",
		"read password </dev/tty":                "sh failed",
	} {
		if _, err := h.Ask(t.Context(), Helper{Command: []string{"sh", "-c", script}}); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", script, err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := h.Ask(ctx, Helper{Command: []string{"sleep", "600"}}); err == nil || err.Error() != "sleep did not answer in time" {
		t.Error(err)
	}
}
