package guest

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Made up, and in pieces so that no scanner takes them for real.
var (
	madeUpToken  = "ghp_" + strings.Repeat("hunter2", 5)
	madeUpRandom = strings.Repeat("hunter2Xq", 3)
)

func TestEnvironPassesOnlyWhatIsHarmless(t *testing.T) {
	const same = "same"
	for variable, want := range map[string]string{
		"TERM=xterm-256color":                     same,
		"LC_ALL=de_DE.UTF-8":                      same,
		"EDITOR=code --wait":                      same,
		"GIT_AUTHOR_EMAIL=me@corp.example":        same,
		"ANTHROPIC_MODEL=claude-opus-4-1[1m]":     same,
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS=32000":     same,
		"CLAUDE_CODE_DISABLE_SELF_NAMED_CERT=1":   same,
		"GEMINI_CLI_TRUST_WORKSPACE=true":         same,
		"DISABLE_AUTOUPDATER=0":                   same,
		"CHOSEN_TOKEN=" + madeUpToken:             same,
		"OPENAI_BASE_URL=http://localhost:11434/": same,
		"ANTHROPIC_BASE_URL=https://gateway.example/v1/0123456789abcdef0123456789abcdef/a": same,

		"GOFLAGS=-ldflags=-X=main.apiKey=hunter2 -mod=mod":             "GOFLAGS=-ldflags=-X=main.apiKey=REMOVED -mod=mod",
		"PIP_INDEX_URL=https://me:p@ss@mirror.example/simple":          "PIP_INDEX_URL=https://mirror.example/simple",
		"GOPROXY=https://hunter2@a.example,me:hunter2@b.example|off":   "GOPROXY=https://a.example,b.example|off",
		"OPENAI_BASE_URL=https://a.example/?api-version=1&key=hunter2": "OPENAI_BASE_URL=https://a.example/?api-version=1&key=REMOVED",

		"AWS_SECRET_ACCESS_KEY=a": "", "DATABASE_URL=postgres://db": "", "ANTHROPIC_API_KEY=a": "", "CLAUDE_CODE_OAUTH_TOKEN=1234": "",
		"ANTHROPIC_API_KEY2=short": "", "ANTHROPIC_CUSTOM_HEADERS=a": "", "CLAUDE_WORK=" + madeUpRandom: "", "GOFLAGS=" + madeUpToken: "",
		"LC_PASSWORD=a": "", "SSH_AUTH_SOCK=/tmp/agent": "", "DOCKER_HOST=unix:///run/docker.sock": "", "DISPLAY=:0": "", "TMUX=/tmp/t": "",
		"CLAUDE_CODE_SSE_PORT=1234": "", "CODEX_HOME=/home/me/c": "", "OPENCODE_CONFIG_CONTENT={}": "", "MCP_X=https://a.example": "",
		"HTTPS_PROXY=http://proxy": "", "XDG_RUNTIME_DIR=/run/user/1": "", "GOPATH=/go": "", "CARGO_HOME=/c": "", "no equals sign": "",
	} {
		got := slices.DeleteFunc(Environ([]string{variable}, []string{"CHOSEN_TOKEN"}), func(v string) bool {
			return v == "DISABLE_AUTOUPDATER=1" || v == "GH_TELEMETRY=false" || v == "GLAB_SEND_TELEMETRY=false" || v == "GLAB_CHECK_UPDATE=false"
		})
		if want == same {
			want = variable
		}
		if strings.Join(got, "\n") != want {
			t.Errorf("%s: got %q, want %q", variable, got, want)
		}
	}
}

// viaProxy returns the output of a command whose only way to https://example.com
// is a proxy, and whose only reason to trust it is ProxyEnv.
func viaProxy(t *testing.T, trustStore func(caFile string) string, args ...string) string {
	t.Helper()
	origin := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("0", 39)+"1\trefs/heads/reached\n")
	}))
	defer origin.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", origin.Listener.Addr().String())
		if err != nil {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	}))
	defer proxy.Close()

	dir := t.TempDir()
	lay(t, dir, map[string]string{"it's ours/ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: origin.Certificate().Raw}))})
	caFile, store := filepath.Join(dir, "it's ours/ca.pem"), ""
	if trustStore != nil {
		store = trustStore(caFile)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(ProxyEnv(proxy.URL, caFile, caFile, store), "HOME="+dir, "PATH="+filepath.Dir(cmd.Path)+":/usr/bin:/bin")
	output, _ := cmd.CombinedOutput()
	return string(output)
}

func TestCurlAndGitUseTheProxyAndTrustItsCA(t *testing.T) {
	for _, args := range [][]string{{"curl", "-sS", "https://example.com/"}, {"git", "ls-remote", "https://example.com/a.git"}} {
		if output := viaProxy(t, nil, args...); !strings.Contains(output, "reached") {
			t.Errorf("%s: %s", args[0], output)
		}
	}
}
