package cli

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The hub is reached only through connect_to, and trusted only through extra_ca.
func TestPullFromAHub(t *testing.T) {
	const content = "{}"
	hub := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path.Base(path.Dir(r.URL.Path)) {
		case "revision":
			fmt.Fprintf(w, `{"sha": %q}`, strings.Repeat("a", 40))
		case "tree":
			entry := fmt.Sprintf(`{"type": "file", "path": "%%s", "size": 2, "lfs": {"oid": "%x"}}`, sha256.Sum256([]byte(content)))
			fmt.Fprintf(w, "["+entry+","+entry+","+entry+"]", "model.onnx", "config.json", "tokenizer.json")
		default:
			fmt.Fprint(w, content)
		}
	}))
	t.Cleanup(hub.Close)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/hub", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("DRAWBAR_HOME", env.WorkDir)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("HF_ENDPOINT", "https://example.com")
			root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hub.Certificate().Raw})
			if err := os.WriteFile(filepath.Join(env.WorkDir, "root.pem"), root, 0o600); err != nil {
				return err
			}
			settings := fmt.Sprintf("[network]\nextra_ca = ['root.pem']\nconnect_to = { 'example.com' = '%s' }\n", hub.Listener.Addr())
			return os.WriteFile(filepath.Join(env.WorkDir, "config.toml"), []byte(settings), 0o600)
		},
	})
}
