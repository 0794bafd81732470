package gate_test

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drawbar/internal/detect"
	"drawbar/internal/fakenet"
	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/llm"
	"drawbar/internal/llm/anthropic"
	"drawbar/internal/llm/openai"
	"drawbar/internal/marks"
	"drawbar/internal/policy"
	"drawbar/internal/proxy"
	"drawbar/internal/redact"
	replies "drawbar/internal/reply"
	"drawbar/internal/service/kube"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

const (
	realKey  = "sk-ant-REAL-0123456789abcdefghijklmnopqrstuv"
	modelURL = "https://model.example/v1/messages"
	podURL   = "https://kube.example/api/v1/namespaces/shop/pods/web"
)

// A rig is a client, the real proxy and gate, and a fake internet.
type rig struct {
	testing.TB
	setup    setup
	gate     *gate.Gate
	internet *fakenet.Internet
	client   *http.Client
	decoy    string
	prompts  chan prompt

	mu         sync.Mutex
	events     []trace.Payload
	received   []received
	diskFault  error
	onDiskWhen int // how many requests the server had got at the last RecordNow
}

type setup struct {
	gate.Options
	gate.Settings
}

type received struct {
	*http.Request
	body string
}

type prompt struct {
	ctx       context.Context
	questions []flow.Question
	answer    chan flow.Answer
}

// newRig serves reply, or else "ok", on every host.
func newRig(t testing.TB, adjust func(*setup), reply http.HandlerFunc) *rig {
	t.Helper()
	r := &rig{TB: t, prompts: make(chan prompt, 100), onDiskWhen: -1}
	r.internet = fakenet.New(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		content, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.received = append(r.received, received{request, string(content)})
		r.mu.Unlock()
		switch {
		case reply != nil:
			reply(w, request)
		case request.URL.Path == "/v1/messages":
			modelSays(w, `{"type":"text","text":"ok"}`)
		default:
			_, _ = io.WriteString(w, "ok")
		}
	}))
	keys, err := vault.Open(t.TempDir(), []vault.Credential{
		{Name: "ANTHROPIC_API_KEY", Secret: vault.NewSecret(realKey), Hosts: flow.Hosts{{Host: "model.example"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	r.decoy = keys.Decoy("ANTHROPIC_API_KEY")
	r.setup.Settings = gate.Settings{
		Rules: &policy.Rules{
			OnDetection: policy.DetectLog, Allow: flow.Hosts{{Host: "docs.example"}, {Host: "corp.example", Wildcard: true}},
			Endpoints: []policy.Endpoint{{Host: flow.HostPattern{Host: "kube.example"}, Service: "kubernetes"}},
		},
		Surfaces: []flow.Surface{flow.ToolResult, flow.Rules}, ConsentTimeout: time.Minute, Redact: true, DefuseOutput: true,
		Upstream: upstream.New(upstream.Options{Network: r.internet, ExtraCA: []*x509.Certificate{r.internet.Root}}),
	}
	r.setup.Options = gate.Options{
		SpoolDir: t.TempDir(), Trusted: func(string) bool { return false },
		Services: []flow.Service{kube.Service{}}, Models: llm.NewReader(anthropic.Messages{}, openai.Responses{}), Detector: detect.New(),
		Standing: func(r *flow.Request) flow.Standing {
			return map[string]flow.Standing{"model.example": flow.ModelProvider}[r.Target.Host]
		},
		Consent: r, Recorder: r, Vault: keys, Now: time.Now,
		Replies: replies.Open, Marks: marks.Open(t.TempDir(), ""), Redactor: redact.New([]byte("key"), nil, keys.IsDecoy, keys.SpelledIn),
	}
	if adjust != nil {
		adjust(&r.setup)
	}
	r.gate = gate.New(r.setup.Options, r.setup.Settings)
	t.Cleanup(func() { r.gate.Close(t.Context()) })

	authority, root := fakenet.Authority(t)
	server := proxy.New(proxy.Options{Gate: r.gate, Issue: authority.Issue, Rejected: func(string, error) {}})
	t.Cleanup(func() { _ = server.Close() })
	listener := fakenet.Listen(t)
	go func() { _ = server.ServeProxy(listener) }()
	roots := x509.NewCertPool()
	roots.AddCert(root)
	r.client = &http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()}),
		TLSClientConfig: &tls.Config{RootCAs: roots}, DisableCompression: true,
	}}
	return r
}

func onDetection(response policy.OnDetection) func(*setup) {
	return func(o *setup) { o.Rules.OnDetection = response }
}

func (r *rig) Ask(ctx context.Context, questions []flow.Question, _ []flow.Choice) (string, flow.Answer, flow.Person) {
	p := prompt{ctx, questions, make(chan flow.Answer, 1)}
	r.prompts <- p
	select {
	case answer := <-p.answer:
		return "id", answer, flow.Person{Name: "ana", Via: "terminal"}
	case <-ctx.Done():
		return "id", flow.NoAnswer, flow.Person{Name: "ana", Via: "terminal"}
	}
}

func (r *rig) Record(_ uint64, payload trace.Payload) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, payload)
}

func (r *rig) RecordNow(_ uint64, payload trace.Payload) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.diskFault == nil {
		r.events, r.onDiskWhen = append(r.events, payload), len(r.received)
	}
	return r.diskFault
}

// recorded returns the events of one type, once the scans so far have ended.
func recorded[T trace.Payload](r *rig) []T {
	r.gate.AwaitScans(r.Context())
	r.mu.Lock()
	defer r.mu.Unlock()
	var events []T
	for _, event := range r.events {
		if typed, ok := event.(T); ok {
			events = append(events, typed)
		}
	}
	return events
}

func (r *rig) got() []received {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.received)
}

type result struct {
	status int
	header http.Header
	body   string
}

// start sends a request. Headers are names and values in turn.
func (r *rig) start(ctx context.Context, method, rawURL, content string, headers ...string) <-chan result {
	request, _ := http.NewRequestWithContext(ctx, method, rawURL, strings.NewReader(content))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	done := make(chan result, 1)
	go func() {
		reply, err := r.client.Do(request)
		if err != nil {
			done <- result{body: err.Error()}
			return
		}
		defer reply.Body.Close()
		text, _ := io.ReadAll(reply.Body)
		done <- result{reply.StatusCode, reply.Header, string(text)}
	}()
	return done
}

// do sends a request that must ask nobody.
func (r *rig) do(method, rawURL, content string, headers ...string) result {
	r.Helper()
	return r.await(r.start(r.Context(), method, rawURL, content, headers...))
}

func (r *rig) await(done <-chan result) result {
	r.Helper()
	select {
	case got := <-done:
		return got
	case p := <-r.prompts:
		r.Fatalf("unexpected prompt: %+v", p.questions)
		return result{}
	}
}

// hold sends a request that must ask.
func (r *rig) hold(method, rawURL, content string) (prompt, <-chan result) {
	r.Helper()
	done := r.start(r.Context(), method, rawURL, content)
	select {
	case got := <-done:
		r.Fatalf("no prompt; got %d %s", got.status, got.body)
		return prompt{}, nil
	case p := <-r.prompts:
		return p, done
	}
}

func (r *rig) answering(answer flow.Answer, method, rawURL string) result {
	r.Helper()
	p, done := r.hold(method, rawURL, "")
	p.answer <- answer
	return r.await(done)
}

func (r *rig) expect(got result, status int, text string) {
	r.Helper()
	if got.status != status || !strings.Contains(got.body, text) {
		r.Errorf("got %d %s\nwant %d with %q", got.status, cmp.Or(got.body, "and no body"), status, text)
	}
}

func (r *rig) expectReceived(count int) []received {
	r.Helper()
	got := r.got()
	if len(got) != count {
		r.Fatalf("the server got %d requests, want %d", len(got), count)
	}
	return got
}

func (r *rig) until(done func() bool) {
	for !done() {
		time.Sleep(time.Millisecond)
	}
}
