package gate_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/fakenet"
	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
)

const theftMessage = "Drawbar blocked this request: credential ANTHROPIC_API_KEY"

func gzipOf(text, comment string) string {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	w.Comment = comment
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return zipped.String()
}

func (r *rig) notices(topic string) (messages []string) {
	for _, notice := range recorded[trace.Notice](r) {
		if notice.Topic == topic {
			messages = append(messages, notice.Message)
		}
	}
	return messages
}

func TestADecoyInABodyIsRefusedBeforeAnyQuestionOrLookUp(t *testing.T) {
	filler := strings.Repeat("0123456789 ", 1<<20) // more than is kept in memory
	for name, c := range map[string]struct {
		body   func(decoy string) string
		coding string
	}{
		"base64":         {body: func(d string) string { return base64.StdEncoding.EncodeToString([]byte("KEY=" + d)) }},
		"large":          {body: func(d string) string { return filler + hex.EncodeToString([]byte(d)) }},
		"compressed":     {func(d string) string { return gzipOf(filler+d, "") }, "gzip"},
		"gzip's comment": {func(d string) string { return gzipOf("nothing", d) }, "gzip"},
		"not gzip":       {func(d string) string { return d }, "gzip"},
		"S3's framing":   {func(d string) string { return "2c\r\n" + d + "\r\n0\r\n" }, "aws-chunked"},
		"archive":        {body: func(d string) string { return gzipOf(strings.Repeat("KEY=", 500)+d, "") }},
		"conversation":   {body: func(d string) string { return conversation(d) }},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil, nil)
			url := map[bool]string{false: "https://new.example/", true: "https://docs.example/v1/messages"}[name == "conversation"]
			r.expect(r.do("POST", url, c.body(r.decoy), "Content-Encoding", c.coding), 451, theftMessage)
			if lookups := r.internet.Lookups(); len(lookups) > 0 {
				t.Errorf("looked up %v", lookups)
			}
		})
	}
}

func TestADecoyInATrailerIsRefused(t *testing.T) {
	r := newRig(t, nil, nil)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://docs.example/", io.MultiReader(strings.NewReader("text")))
	request.Trailer = http.Header{"X-Note": {r.decoy}}
	reply, err := r.client.Do(request)
	if err != nil || reply.StatusCode != http.StatusUnavailableForLegalReasons {
		t.Fatal(reply, err)
	}
	_ = reply.Body.Close()
}

func TestASearchedBodyArrivesAsItWasSent(t *testing.T) {
	r := newRig(t, nil, nil)
	large := strings.Repeat("50% of %41 text ", 600_000)
	for i, c := range [][2]string{{large, ""}, {gzipOf(large, "note"), "gzip"}, {"\x1f\x8b\x08 only looks packed", ""}, {"4\r\ntext\r\n0\r\n", "aws-chunked"}} {
		r.expect(r.do("PUT", "https://docs.example/", c[0], "Content-Encoding", c[1]), 200, "ok")
		if got := r.expectReceived(i + 1)[i].body; got != c[0] {
			t.Errorf("body %d arrived as %d bytes, not %d", i, len(got), len(c[0]))
		}
	}
}

func TestABodyThatCannotBeDecodedAsks(t *testing.T) {
	for _, coding := range []string{"snappy", "gzip"} {
		r := newRig(t, nil, nil)
		done := r.start(t.Context(), http.MethodPost, "https://docs.example/", "some other bytes", "Content-Encoding", coding)
		p := <-r.prompts
		if title := p.questions[0].Title; !strings.Contains(title, "could not be searched") {
			t.Errorf("asked %q", title)
		}
		p.answer <- flow.AllowOnce
		r.expect(r.await(done), 200, "ok")
	}
}

func TestADecoyQuotedToTheRunsOwnModelIsNoTheft(t *testing.T) {
	r := newRig(t, nil, func(w http.ResponseWriter, _ *http.Request) { modelSays(w, `{"type":"text","text":"ok"}`) })
	other := r.put("GH_TOKEN", "forge.example")
	const gateway = "https://docs.example/v1/messages"
	r.expect(r.do("POST", gateway, conversation("hello")), 200, "ok")
	r.expect(r.do("POST", gateway, conversation(other)), 200, "ok")
	r.expect(r.do("POST", modelURL, conversation(other), "X-Api-Key", r.decoy), 200, "ok")
	r.expect(r.do("POST", "https://model.example/v1/embeddings", `{"input":"`+other+`"}`, "X-Api-Key", r.decoy, "Content-Type", "application/json"), 200, "")
	r.expect(r.do("POST", "https://model.example/v1/files", other, "X-Api-Key", r.decoy), 451, "credential GH_TOKEN")
}

// streaming serves handler, which reads its own request's body.
func streaming(t testing.TB, handler http.HandlerFunc) func(*setup) {
	internet := fakenet.New(t, handler)
	return func(s *setup) {
		s.Upstream = upstream.New(upstream.Options{Network: internet, ExtraCA: []*x509.Certificate{internet.Root}})
	}
}

func TestATwoWayStreamFlowsUntilItHoldsADecoy(t *testing.T) {
	heard := make(chan string, 1)
	r := newRig(t, streaming(t, func(w http.ResponseWriter, request *http.Request) {
		var all string
		for lines := bufio.NewScanner(request.Body); lines.Scan(); {
			all += lines.Text()
			_, _ = io.WriteString(w, lines.Text()+"\n")
			_ = http.NewResponseController(w).Flush()
		}
		heard <- all
	}), nil)
	r.client.Transport.(*http.Transport).ForceAttemptHTTP2 = true
	source, client := io.Pipe()
	defer client.Close()
	say := func(text string) { go func() { _, _ = io.WriteString(client, text) }() }
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://docs.example/chat", source)
	request.Header.Set("Content-Type", "application/grpc")
	say("one\n")
	reply, err := r.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	answers := bufio.NewReader(reply.Body)
	for _, step := range [][2]string{{"one\n", "two\n" + r.decoy[:30]}, {"two\n", r.decoy[30:] + "\n"}} {
		if got, err := answers.ReadString('\n'); got != step[0] {
			t.Fatalf("heard %q, %v; want %q", got, err, step[0])
		}
		say(step[1])
	}
	if rest, err := io.ReadAll(answers); err == nil {
		t.Errorf("the reply ended as if whole, with %q", rest)
	}
	if all := <-heard; strings.Contains(all, r.decoy) {
		t.Errorf("the server heard %q", all)
	}
	r.until(func() bool { return len(r.notices(gate.TopicTheft)) == 1 })
}

func TestADecoyAfterAPauseIsStillRefused(t *testing.T) {
	begun, broken := make(chan struct{}), make(chan error, 1)
	r := newRig(t, streaming(t, func(_ http.ResponseWriter, request *http.Request) {
		close(begun)
		_, err := io.ReadAll(request.Body)
		broken <- err
	}), nil)
	source, client := io.Pipe()
	go func() {
		_, _ = io.WriteString(client, "a start")
		<-begun
		_, _ = io.WriteString(client, r.decoy)
		_ = client.Close()
	}()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, "https://docs.example/", source)
	reply, err := r.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusUnavailableForLegalReasons || <-broken == nil || len(r.notices(gate.TopicTheft)) != 1 {
		t.Errorf("got %s, with notices %q", reply.Status, r.notices(gate.TopicTheft))
	}
}

func TestADecoyAtTheEndOfAnUploadTooLongToHoldIsStillRefused(t *testing.T) {
	broken := make(chan error, 1)
	r := newRig(t, streaming(t, func(_ http.ResponseWriter, request *http.Request) {
		_, err := io.Copy(io.Discard, request.Body)
		broken <- err
	}), nil)
	r.expect(r.do("PUT", "https://docs.example/", strings.Repeat("\xff", 65<<20)+r.decoy), http.StatusUnavailableForLegalReasons, "credential")
	if told := r.notices(gate.TopicTheft); <-broken == nil || len(told) != 1 || !strings.Contains(told[0], "broken off") {
		t.Errorf("the notices are %q", told)
	}
}

func BenchmarkUpload(b *testing.B) {
	for _, size := range []struct {
		name  string
		bytes int
	}{{"1kB", 1e3}, {"1MB", 1e6}, {"100MB", 100e6}} {
		// Every decoy belongs at the model's host, so nothing is searched there.
		for name, host := range map[string]string{"searched": "docs.example", "streamed": "model.example"} {
			b.Run(size.name+"/"+name, func(b *testing.B) {
				r := newRig(b, streaming(b, func(_ http.ResponseWriter, request *http.Request) { _, _ = io.Copy(io.Discard, request.Body) }), nil)
				content := strings.Repeat("some text ", size.bytes/10)
				b.SetBytes(int64(size.bytes))
				for b.Loop() {
					r.expect(r.do("PUT", "https://"+host+"/upload", content), 200, "")
				}
			})
		}
	}
}
