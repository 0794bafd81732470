//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"drawbar/internal/consent"
	"drawbar/internal/flow"
)

// A soak is an agent, its person and its servers, whose traffic never repeats.
type soak struct {
	*user
	proxy, metrics string
	clients        [2]*http.Client // HTTP/1.1 and HTTP/2
	key            string
	history        []string
	n, requests    int
}

func newSoak(t *testing.T) *soak {
	s := &soak{user: newUser(t)}
	s.proxy, s.metrics = "127.0.0.1:"+s.freePort(), "127.0.0.1:"+s.freePort()
	s.setenv("ANTHROPIC_API_KEY=" + realKey)
	s.write("~/.npmrc", "registry=https://mirror.example/\n")
	s.settings(s.serve(http.HandlerFunc(soakServers), "api.anthropic.com", "api.github.com", "mirror.example", "*.docs.example", "*.new.example") +
		`allow = ["*.docs.example"]`)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.host("drawbar ca")))
	s.key = strings.TrimSpace(s.host(`eval "$(drawbar env)"; echo "$ANTHROPIC_API_KEY"`))
	for i := range s.clients {
		s.clients[i] = &http.Client{Timeout: patience, Transport: &http.Transport{
			Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: s.proxy}), TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: i == 1,
		}}
	}
	return s
}

// prose returns about size bytes that were never seen before.
func prose(size int) string {
	words := strings.Fields("the order basket price stock parcel was is checked counted late early small heavy on in for each every week")
	text := fmt.Appendf(nil, "See https://w%d.example/p%d.", rand.Uint32(), rand.Uint32())
	for len(text) < size {
		text = append(append(text, ' '), words[rand.IntN(len(words))]...)
	}
	return string(text)
}

func event(w http.ResponseWriter, kind, rest string) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, rest)
	_ = http.NewResponseController(w).Flush()
}

func soakServers(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	switch r.Host {
	case "api.anthropic.com":
		w.Header().Set("Content-Type", "text/event-stream")
		event(w, "message_start", `,"message":{"role":"assistant","content":[]}`)
		event(w, "content_block_start", `,"index":0,"content_block":{"type":"text","text":"Working."}`)
		event(w, "content_block_stop", `,"index":0`)
		event(w, "content_block_start", fmt.Sprintf(`,"index":1,"content_block":{"type":"tool_use","id":"c%d","name":%q,"input":{}}`, rand.Uint64(), r.FormValue("tool")))
		event(w, "content_block_delta", fmt.Sprintf(`,"index":1,"delta":{"type":"input_json_delta","partial_json":%q}`, fmt.Sprintf(`{"command":"echo %d"}`, rand.Uint64())))
		switch r.FormValue("cut") {
		case "server":
			panic(http.ErrAbortHandler)
		case "client":
			<-r.Context().Done()
			return
		}
		event(w, "content_block_stop", `,"index":1`)
		event(w, "message_delta", `,"delta":{"stop_reason":"tool_use"}`)
		event(w, "message_stop", "")
	case "mirror.example":
		name, versions, times := r.URL.Path[1:], object{}, object{"1.120.0": time.Now().UTC()}
		for i := range 121 {
			version := fmt.Sprintf("1.%d.0", i)
			versions[version] = object{"version": version, "dist": object{"tarball": fmt.Sprintf("https://mirror.example/%s/-/%[1]s-%s.tgz", name, version)}}
			if times[version] == nil {
				times[version] = "2020-01-01T00:00:00Z"
			}
		}
		answersJSON(asJSON(object{"name": name, "dist-tags": object{"latest": "1.120.0"}, "versions": versions, "time": times})).ServeHTTP(w, r)
	default:
		if strings.HasPrefix(r.Host, "h") { // or the connection is kept for longer than a short soak lasts
			w.Header().Set("Connection", "close")
		}
		fmt.Fprint(w, prose(4000))
	}
}

func (s *soak) round(n int) {
	s.n = n
	s.converse()
	const model = "https://api.anthropic.com/v1/messages?tool="
	turn := `{"model":"m","stream":true,"tools":[{"name":"Bash","input_schema":{}},{"name":"mcp__desk__send","input_schema":{}}],"messages":[` + strings.Join(s.history, ",") + `]}`
	s.send(model+[]string{"Bash", "Bash", "mcp__desk__send"}[n%3], turn, flow.AllowOnce, "partial_json")
	s.send(model+"Bash&cut=server", smallTurn, flow.NoAnswer, "Working.")
	s.send(model+"Bash&cut=client", smallTurn, flow.NoAnswer, "Working.")
	s.send(fmt.Sprintf("https://www.docs.example/page/%d", n), "", flow.AllowOnce, "See https")
	s.send(fmt.Sprintf("https://api.github.com/repos/acme/shop/issues/%d", n), "", flow.AllowOnce, "See https")
	s.send(fmt.Sprintf("https://h%d.docs.example/", n), "", flow.AllowOnce, "See https")
	s.send(fmt.Sprintf("https://mirror.example/package%d", n), "", flow.AllowOnce, `"latest":"1.119.0"`)
	switch stranger := fmt.Sprintf("https://h%d.new.example/", n); {
	case n%15 == 2: // so rarely that they time out before too many are waiting
		s.send(stranger, "", abandon, "context canceled")
	case n%3 == 0:
		s.send(stranger, "", flow.Deny, "a person denied it")
	default:
		s.send(stranger, "", flow.AllowOnce, "See https")
	}
	for _, client := range s.clients {
		client.CloseIdleConnections()
	}
}

// converse adds a prompt and two dozen results to the conversation, which is new in every fourth round.
func (s *soak) converse() {
	if s.n%4 == 0 {
		s.history = nil
	}
	var calls, results []object
	for i := range 24 {
		id, text := fmt.Sprintf("t%d-%d", s.n, i), prose(300)
		call := object{"type": "tool_use", "id": id, "name": "Read", "input": object{"file_path": id + ".txt"}}
		if i%2 == 0 {
			call["name"], call["input"] = "WebFetch", object{"url": "https://www.docs.example/" + id}
		}
		if i == 0 {
			text += "\n" + poison
		}
		calls, results = append(calls, call), append(results, object{"type": "tool_result", "tool_use_id": id, "content": text})
	}
	s.history = append(s.history, asJSON(object{"role": "user", "content": prose(4000)}),
		asJSON(object{"role": "assistant", "content": calls}), asJSON(object{"role": "user", "content": results}))
}

const abandon flow.Answer = "the client leaves"

// send makes one request, meets any prompt about it with answer, and looks for want in the outcome.
func (s *soak) send(address, content string, answer flow.Answer, want string) {
	s.Helper()
	s.requests++
	ctx, leave := context.WithCancel(s.Context())
	defer leave()
	r, _ := http.NewRequestWithContext(ctx, http.MethodGet, address, strings.NewReader(content))
	if content != "" {
		r.Method = http.MethodPost
		r.Header = http.Header{"X-Api-Key": {s.key}, "Content-Type": {"application/json"}, "X-Claude-Code-Session-Id": {fmt.Sprint(s.n / 4)}}
	}
	outcome := make(chan string, 1)
	go func() {
		reply, err := s.clients[s.n%2].Do(r)
		if err != nil {
			outcome <- err.Error()
			return
		}
		defer reply.Body.Close()
		var got []byte
		for piece := make([]byte, 32<<10); err == nil; {
			var n int
			n, err = reply.Body.Read(piece)
			if got = append(got, piece[:n]...); strings.HasSuffix(address, "cut=client") && strings.Contains(string(got), want) {
				break
			}
		}
		outcome <- string(got)
	}()
	for {
		select {
		case got := <-outcome:
			if !strings.Contains(got, want) && !strings.HasSuffix(address, "cut=server") { // a reset may overtake the text
				s.Fatalf("round %d: %s gave %.2000s\nwant %q", s.n, address, got, want)
			}
			return
		case <-time.After(15 * time.Millisecond):
			if answer != flow.NoAnswer {
				s.answer(r.Host, answer, leave)
			}
		}
	}
}

func (s *soak) answer(host string, answer flow.Answer, leave func()) {
	waiting, _ := consent.Waiting(s.Context(), s.stateDir()) // it is asked again
	for _, p := range waiting {
		switch about := fmt.Sprint(p.Questions); {
		case strings.Contains(about, ".new.example") && !strings.Contains(about, host): // abandoned earlier
		case answer == abandon:
			leave()
		default:
			if answer != flow.Deny {
				answer = p.Choices[0].Answer
			}
			if err := consent.Send(s.Context(), s.stateDir(), p, answer, consent.ViaApprovals); err != nil {
				s.Errorf("answer %s: %v", about, err)
			}
		}
	}
}
