package subscription

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/login"
	"drawbar/internal/vault"
)

// A world is a made-up user of one agent, and an issuer that opens no socket and takes each refresh token once.
type world struct {
	testing.TB
	*agent
	host   login.Host
	path   string
	during func(http.ResponseWriter) // called before the issuer answers, which it leaves out if this has

	mu         sync.Mutex
	generation int
	posted     []string
}

func newWorld(t *testing.T, a *agent) *world {
	w := &world{TB: t, agent: a}
	home := t.TempDir()
	w.host = login.Host{Host: host.Host{Home: home, Project: filepath.Join(home, "shop")}, StateDir: t.TempDir(), Transport: w}
	w.path = filepath.Join(home, a.file)
	return w
}

func eachAgent(t *testing.T, test func(*world)) {
	for _, a := range []*agent{claude(), codex(), gemini()} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, a))
		})
	}
}

func madeUp(kind string, generation int) string {
	return fmt.Sprintf("made-up-REAL-%s-%04d", kind, generation)
}

func madeUpWebToken(kind string, generation int, life time.Duration) string {
	claims := fmt.Sprintf(`{"exp":%d,"email":"ada@example.com","jti":"made-up-REAL-session",%q:{"chatgpt_account_id":"shop"}}`, time.Now().Add(life).Unix(), codexAccount)
	return "eyJhbGciOiJub25lIn0." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + "." + madeUp(kind, generation)
}

func (w *world) logIn(generation int, life time.Duration) *world {
	format := map[string]string{
		claude().name: `{"claudeAiOauth":{"accessToken":%[1]q,"refreshToken":%[2]q,"expiresAt":%[4]d,"scopes":["user:inference"],"novel":12345678901234567890},"mcpOAuth":%[3]q}`,
		codex().name:  `{"OPENAI_API_KEY":"made-up-REAL-key","tokens":{"access_token":%q,"refresh_token":%q,"id_token":%q,"novel":12345678901234567890},"at":%d}`,
		gemini().name: `{"access_token":%q,"refresh_token":%q,"id_token":%q,"expiry_date":%d,"novel":12345678901234567890}`,
	}[w.name]
	return w.save(fmt.Sprintf(format, madeUpWebToken("access", generation, life), madeUp("refresh", generation),
		madeUpWebToken("id", generation, life), time.Now().Add(life).UnixMilli()))
}

func (w *world) save(content string) *world {
	w.must(os.MkdirAll(filepath.Dir(w.path), 0o700))
	w.must(os.WriteFile(w.path, []byte(content), 0o600))
	return w
}

func (w *world) saved() string {
	content, _ := os.ReadFile(w.path)
	return string(content)
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *world) has(got any, wanted ...string) {
	w.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			w.Errorf("no %q in %v", want, got)
		}
	}
}

func (w *world) lacksSecrets(got any) {
	if w.Helper(); strings.Contains(fmt.Sprint(got), "made-up-REAL") {
		w.Errorf("a secret is in %v", got)
	}
}

func (w *world) wantPosts(want int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Helper(); len(w.posted) != want {
		w.Errorf("the issuer got %q, want %d requests", w.posted, want)
	}
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	if r.Method != http.MethodPost {
		return reply.Result(), nil
	}
	content, _ := io.ReadAll(r.Body)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.posted = append(w.posted, string(content))
	if w.during != nil {
		w.during(reply)
	}
	switch asked := string(content); {
	case reply.Body.Len() > 0:
	case strings.Contains(asked, madeUp("refresh", w.generation)), strings.Contains(asked, "authorization_code"):
		w.generation++
		_ = json.NewEncoder(reply).Encode(document{
			"access_token": madeUpWebToken("access", w.generation, time.Hour), "id_token": madeUpWebToken("id", w.generation, time.Hour),
			"refresh_token": madeUp("refresh", w.generation), "expires_in": 3600, "scope": "user:inference", "novel": madeUp("extra", 0),
		})
	default:
		http.Error(reply, `{"error":"invalid_grant","error_description":"`+madeUp("refresh", 0)+`"}`, http.StatusBadRequest)
	}
	return reply.Result(), nil
}

// A run is one Drawbar.
type run struct {
	*world
	vault  *vault.Vault
	login  login.Login
	inside document // the sandbox's file
	decoys tokens
}

func (w *world) start() *run {
	v, err := vault.Open(w.host.StateDir, nil)
	w.must(err)
	r := &run{world: w, vault: v}
	for _, l := range Find(w.host) {
		supply, err := l.Start(v)
		if err != nil {
			l.Problem = err.Error()
		}
		if l.Name == w.name {
			for _, file := range supply.Settings {
				r.inside = file.Settings
			}
			r.login = l
			r.decoys, _ = w.read(r.inside)
		}
	}
	return r
}

// send returns our own answer, or else the Authorization header that would reach the server.
func (r *run) send(request *flow.Request) (string, error) {
	out := httptest.NewRequestWithContext(r.Context(), request.Method, request.URL.String(), nil)
	out.Header = request.Header.Clone()
	reply, err := r.vault.Kept(request, func(out *http.Request) (*http.Response, error) {
		swapped, err := r.vault.Swap(out.Context(), request.Target, out.Header, out.URL)
		if err == nil && request.Header.Get("Reject") != "" {
			_, err = r.vault.Renew(out.Context(), swapped)
		}
		return &http.Response{Body: io.NopCloser(strings.NewReader("sent " + out.Header.Get("Authorization")))}, err
	})(out)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	return string(content), err
}

func (r *run) bearing(address string, headers ...string) *flow.Request {
	return flowtest.Request(r, http.MethodPost, address, nil, append(headers, "Authorization", "Bearer "+r.decoys.access)...)
}

func (r *run) toIssuer(path, form string) *flow.Request {
	return flowtest.Request(r, http.MethodPost, "https://"+r.tokenHosts[0]+path, []byte(form), "Content-Type", asForm)
}

func (r *run) askRefresh() (string, error) {
	return r.send(r.toIssuer(r.tokenPath, "grant_type=refresh_token&client_secret=lent&refresh_token="+r.decoys.refresh))
}

// turn is a request to the model, as the agent would make it.
func (r *run) turn(headers ...string) (string, error) {
	if r.lendsSecret {
		if _, err := r.askRefresh(); err != nil {
			return "", err
		}
	}
	return r.send(r.bearing(map[string]string{
		claude().name: "https://api.anthropic.com/v1/messages", codex().name: "https://chatgpt.com/backend-api/codex/responses",
		gemini().name: "https://cloudcode-pa.googleapis.com/v1internal:generateContent",
	}[r.name], headers...))
}

func (r *run) wantTurn(generation int) {
	r.Helper()
	sent, err := r.turn()
	r.has(fmt.Sprint(sent, err), madeUp("access", generation))
}

func (r *run) wantFailure(texts ...string) {
	r.Helper()
	_, err := r.turn()
	r.has(err, append(texts, r.name)...)
	r.lacksSecrets(err)
}
