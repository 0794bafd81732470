package console

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"drawbar/internal/discover/host"
	"drawbar/internal/models"
	"drawbar/internal/trace"
)

func TestAModeIsSetForOneWorkspaceButNotBelowAFloor(t *testing.T) {
	d := newDesk(t, func(o *Options) { o.Settings.System = filepath.Join(o.StateDir, "system.toml") })
	must(t, os.WriteFile(d.Settings.System, []byte("[guardrails]\naws = \"ask\"\n"), 0o600))
	must(t, os.WriteFile(d.Settings.File, []byte("# mine\n"), 0o600))
	shop := t.TempDir()
	d.record(0, trace.RunStarted{Workspace: shop})
	set := func(workspace, key, value string, status int) {
		t.Helper()
		d.post("settings", map[string]string{"workspace": workspace, "key": key, "value": value}, status)
	}
	const github = `settings.#(key=="guardrails.github").[value,own]`

	set(shop, "guardrails.github", "read-only", http.StatusOK)
	d.want(d.get("settings?workspace="+url.QueryEscape(shop)), github, `["read-only","read-only"]`)
	d.want(d.get("settings"), github, `["ask",""]`)
	d.want(d.get("workspaces"), "workspaces.#.named", "[true]")

	set(shop, "guardrails.aws", "off", http.StatusConflict)
	set(shop, "guardrails.github", "sometimes", http.StatusBadRequest)
	set(shop, "sandbox.writable", "/", http.StatusBadRequest)
	set(t.TempDir(), "guardrails.github", "off", http.StatusNotFound)
	d.want(d.get("settings"), `settings.#(key=="guardrails.aws").[floor,allowed.#(=="off")]`, `["ask"]`)

	set(shop, "guardrails.github", "", http.StatusOK)
	d.want(d.get("settings?workspace="+url.QueryEscape(shop)), github, `["ask",""]`)
	if content, _ := os.ReadFile(d.Settings.File); !strings.HasPrefix(string(content), "# mine\n") {
		t.Errorf("the file holds %q", content)
	}
}

func TestBrokenSettingsAreReportedAndLeftAlone(t *testing.T) {
	d := newDesk(t)
	must(t, os.WriteFile(d.Settings.File, []byte("[guardrail]\n"), 0o600))
	reply := d.post("settings", map[string]string{"key": "guardrails.default", "value": "off"}, http.StatusConflict)
	if content, _ := os.ReadFile(d.Settings.File); string(content) != "[guardrail]\n" || !strings.Contains(reply.Raw, "config.toml:1") {
		t.Errorf("got %s, and the file holds %q", reply, content)
	}
	d.want(d.get("now"), "prompts", "[]")
}

// hub serves one model. While stalls is set, it stops half way through the weights.
func hub(stalls *atomic.Bool) http.HandlerFunc {
	files := map[string]string{"model.onnx": strings.Repeat("w", 100_000), "config.json": "{}", "tokenizer.json": "{}"}
	return func(w http.ResponseWriter, r *http.Request) {
		switch content := files[filepath.Base(r.URL.Path)]; {
		case strings.Contains(r.URL.Path, "/revision/"):
			fmt.Fprintf(w, `{"sha":%q}`, strings.Repeat("a", 40))
		case strings.Contains(r.URL.Path, "/tree/"):
			var tree []map[string]any
			for path, content := range files {
				tree = append(tree, map[string]any{"type": "file", "path": path, "size": len(content), "lfs": map[string]string{"oid": fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}})
			}
			_ = json.NewEncoder(w).Encode(tree)
		case len(content) > 2 && stalls.Load():
			fmt.Fprint(w, content[:len(content)/2])
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			fmt.Fprint(w, content)
		}
	}
}

func TestADownloadShowsItsProgressAndIsCancelledFinishedAndRemoved(t *testing.T) {
	var stalls atomic.Bool
	server := httptest.NewServer(hub(&stalls))
	t.Cleanup(server.Close)
	d := newDesk(t, func(o *Options) {
		store := models.Open(o.StateDir, host.Host{Env: []string{"HF_ENDPOINT=" + server.URL}})
		o.Models = func() (Models, error) { return Models{Store: store, Client: server.Client()}, nil }
	})
	guard := map[string]string{"name": "acme/guard"}
	const status = `entries.#(name=="acme/guard").status`
	d.want(d.post("models/plan", guard, http.StatusOK), "0.download", "100004")
	d.post("models/plan", map[string]string{"name": "../x"}, http.StatusBadRequest)

	stalls.Store(true)
	d.post("models/pull", guard, http.StatusOK)
	d.want(d.until("models", "[pull].#(done>=50000)"), "pull.[state,total]", `["running",100004]`)
	d.post("models/pull", guard, http.StatusConflict)
	d.want(d.post("models/cancel", nil, http.StatusOK), "state", "cancelled")
	d.want(d.get("models"), status, "")

	stalls.Store(false)
	d.post("models/pull", guard, http.StatusOK)
	d.want(d.until("models", `[pull].#(state=="done")`), status, "installed")
	d.post("models/remove", guard, http.StatusOK)
	d.want(d.get("models"), status, "")
	d.post("models/remove", guard, http.StatusConflict)
}
