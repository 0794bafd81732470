package aws

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/login"
	"drawbar/internal/vault"
)

const stsURL = "https://sts.eu-west-1.amazonaws.com/"

func madeUp(prefix, word string) sdk.Credentials {
	fill := func(text string, length int) string { return text + strings.Repeat("7", length-len(text)) }
	keys := sdk.Credentials{AccessKeyID: fill(prefix+"MADEUP"+strings.ToUpper(word), 20), SecretAccessKey: fill("made/up+secret-"+word, 40)}
	if prefix == "ASIA" {
		keys.SessionToken = fill("made/up+token-"+word, 90) + "=="
	}
	return keys
}

func stored(name string, keys sdk.Credentials) string {
	return string(appendSection(nil, name, section{keyID: keys.AccessKeyID, keySecret: keys.SecretAccessKey, keyToken: keys.SessionToken}))
}

// A world is a made-up user, and an AWS that opens no socket.
type world struct {
	testing.TB
	host   login.Host
	answer http.HandlerFunc
	vault  *vault.Vault
	logins []login.Login
	supply login.Supply

	mu       sync.Mutex
	received []*http.Request
}

// newWorld sets the process's variables too, since the SDK reads them. No chain may look for a metadata service.
func newWorld(t testing.TB, env ...string) *world {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	w := &world{TB: t, answer: func(http.ResponseWriter, *http.Request) {}}
	home := t.TempDir()
	env = append([]string{"HOME=" + home, "PATH=/usr/bin:/bin", "AWS_EC2_METADATA_DISABLED=true"}, env...)
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	w.host = login.Host{Host: host.Host{Env: env, Home: home, Project: filepath.Join(home, "shop")}, StateDir: t.TempDir(), Transport: w}
	return w
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(name, content string) *world {
	path := filepath.Join(w.host.Home, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(content), 0o700))
	return w
}

// start begins a run.
func (w *world) start() *world {
	var err error
	w.vault, err = vault.Open(w.host.StateDir, nil)
	w.must(err)
	w.logins, w.supply = Find(w.host), login.Supply{}
	for _, l := range w.logins {
		if l.Start != nil {
			supply, err := l.Start(w.vault)
			w.must(err)
			w.supply.Add(supply)
		}
	}
	return w
}

// startOne begins a run with one profile, and a clock that the test can put forward.
func (w *world) startOne(ahead *time.Duration) *world {
	var err error
	w.vault, err = vault.Open(w.host.StateDir, nil)
	w.must(err)
	s, _ := readSettings(w.host)
	shared := &supplier{settings: s}
	w.supply = shared.start(w.vault, s.loggedIn()[0])
	shared.keeper.now = func() time.Time { return time.Now().Add(*ahead) }
	return w
}

func (w *world) file(name string) string { return string(w.supply.Home[".aws/"+name]) }

func (w *world) decoy(profile string) sdk.Credentials {
	sections, err := readSections(filepath.Join(w.write("inside", w.file("credentials")).host.Home, "inside"))
	w.must(err)
	return sections[profile].keys()
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.received = append(w.received, r)
	w.mu.Unlock()
	recorder := httptest.NewRecorder()
	w.answer(recorder, r)
	reply := recorder.Result()
	reply.Request = r
	return reply, nil
}

func hashOf(body string) string {
	sum := sha256.Sum256([]byte(body))
	return hex.EncodeToString(sum[:])
}

// signed returns a request as a client in the sandbox would send it: a form, if it has a body.
func (w *world) signed(keys sdk.Credentials, service, address, body string) *flow.Request {
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	r, err := http.NewRequestWithContext(w.Context(), method, address, strings.NewReader(body))
	w.must(err)
	w.must(v4.NewSigner().SignHTTP(w.Context(), keys, r, hashOf(body), service, "eu-west-1", time.Now()))
	request := flowtest.Request(w, method, address, []byte(body))
	request.Header = r.Header
	return request
}

func (w *world) presigned(keys sdk.Credentials, method, service, address string) *flow.Request {
	r, err := http.NewRequestWithContext(w.Context(), method, address+"?X-Amz-Expires=60", nil)
	w.must(err)
	address, _, err = v4.NewSigner().PresignHTTP(w.Context(), keys, r, "UNSIGNED-PAYLOAD", service, "eu-west-1", time.Now())
	w.must(err)
	return flowtest.Request(w, method, address, nil)
}

// send does the gate's part, and returns the reply's Location and body.
func (w *world) send(r *flow.Request) (status int, text string, err error) {
	body, err := r.Body.Bytes(1 << 20)
	w.must(err)
	out, err := http.NewRequestWithContext(w.Context(), r.Method, r.URL.String(), strings.NewReader(string(body)))
	w.must(err)
	out.Header = r.Header
	reply, err := w.vault.Kept(r, func(out *http.Request) (*http.Response, error) {
		reply, _ := w.RoundTrip(out)
		w.vault.MaskHeader(reply.Header)
		reply.Body = io.NopCloser(w.vault.Mask(reply.Body))
		return reply, nil
	})(out)
	if err != nil {
		return 0, "", err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	return reply.StatusCode, reply.Header.Get("Location") + string(content), err
}

func (w *world) call(keys sdk.Credentials) (string, error) {
	_, text, err := w.send(w.signed(keys, "sts", stsURL, "Action=GetCallerIdentity"))
	return text, err
}

// signedWith reports whether the SDK, given keys, would have signed r as it is.
func (w *world) signedWith(r *http.Request, keys sdk.Credentials) bool {
	at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	w.must(err)
	content, err := r.GetBody()
	w.must(err)
	body, _ := io.ReadAll(content)
	again, service := r.Clone(w.Context()), strings.Split(r.Header.Get("Authorization"), "/")[3]
	again.URL, _ = url.Parse(r.URL.String())
	w.must(v4.NewSigner().SignHTTP(w.Context(), keys, again, hashOf(string(body)), service, "eu-west-1", at))
	return again.Header.Get("Authorization") == r.Header.Get("Authorization")
}

func (w *world) last() *http.Request { return w.received[len(w.received)-1] }

// works checks that a call signed with decoy leaves signed with keys.
func (w *world) works(decoy, keys sdk.Credentials) {
	w.Helper()
	if text, err := w.call(decoy); err != nil || len(w.received) == 0 || !w.signedWith(w.last(), keys) {
		w.Fatalf("the call did not leave signed with %s: %s %v", keys.AccessKeyID, text, err)
	}
}

func (w *world) hides(text string, all ...sdk.Credentials) {
	w.Helper()
	for _, keys := range all {
		for _, secret := range []string{keys.AccessKeyID, keys.SecretAccessKey, cmp.Or(keys.SessionToken, keys.AccessKeyID)} {
			if strings.Contains(text, secret) || strings.Contains(text, url.QueryEscape(secret)) {
				w.Errorf("%s is in %s", secret, text)
			}
		}
	}
}
