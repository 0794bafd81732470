//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"
)

const (
	// Left alone, Go's collector lets the heap grow to twice what is in use, which would blur the measure.
	softLimit = "GOMEMLIMIT=1GiB"
	memoryCap = 1536 // MiB; the floods go well past it if nothing makes them take turns

	smallTurn = `{"model":"m","messages":[{"role":"user","content":"Hello."}]}`
)

// A flood is a client of `drawbar serve` that goes past its limits, and a server that does too.
type flood struct {
	*user
	client  *http.Client
	reached atomic.Int64
}

func (f *flood) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.reached.Add(1)
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.RawQuery {
	case "event":
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.Copy(w, io.MultiReader(strings.NewReader("data: "), repeating('x')))
	case "reply":
		w.Header().Set("Content-Encoding", "gzip")
		zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		_, _ = io.Copy(zipped, io.MultiReader(strings.NewReader(`{"content":"`), repeating('x')))
	default:
		_, _ = io.WriteString(w, `{"type":"message","role":"assistant","content":[{"type":"text","text":"served"}]}`)
	}
}

type repeating byte

func (c repeating) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(c)}, len(p))), nil
}

// send returns the status line and the body, or else what went wrong.
func (f *flood) send(address, content string, headers ...string) string {
	r, err := http.NewRequestWithContext(f.Context(), http.MethodPost, address, strings.NewReader(content))
	if err != nil {
		return err.Error()
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	reply, err := f.client.Do(r)
	if err != nil {
		return "aborted: " + err.Error()
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return "aborted: " + err.Error()
	}
	return reply.Status + " " + string(text)
}

// padded returns start and then size spaces, compressed with the widest window that is read.
func (f *flood) padded(start string, size int64) string {
	var packed strings.Builder
	w, err := zstd.NewWriter(&packed, zstd.WithWindowSize(64<<20), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err == nil {
		_, err = io.Copy(w, io.MultiReader(strings.NewReader(start), io.LimitReader(repeating(' '), size)))
	}
	if err != nil || w.Close() != nil {
		f.Fatal(err)
	}
	return packed.String()
}

func atOnce(n int, do func()) {
	var all sync.WaitGroup
	for range n {
		all.Go(do)
	}
	all.Wait()
}

func TestPastEachLimitServeNamesItAndGoesOnInBoundedMemory(t *testing.T) {
	const model, tools = "http://model.example/v1/messages", "http://tools.example/mcp"
	f := &flood{user: newUser(t)}
	f.settings(f.serve(f, "model.example", "tools.example", "api.github.com", "db.example") + `allow = ["model.example", "tools.example"]
[guardrails]
default = "read-only"
[[endpoint]]
host = "db.example"
service = "clickhouse"
`)
	f.setenv(softLimit)
	address := "127.0.0.1:" + f.freePort()
	server := f.start("drawbar", "serve", "--listen", address)
	server.untilPrinted("listening on")
	f.client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: address})}}
	defer f.client.CloseIdleConnections()

	packed, asMCP := []string{"Content-Encoding", "zstd"}, []string{"Content-Type", "application/json", "Mcp-Protocol-Version", "2025-06-18"}
	deep, bomb := strings.Repeat("[", 1<<20), f.padded(smallTurn, 257<<20)
	ping := `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for _, c := range []struct {
		address, content string
		headers          []string
		want             string
	}{
		{model, smallTurn, []string{"X-Long", strings.Repeat("a", 1<<20+8<<10)}, "431 Request Header Fields Too Large"},
		{model, bomb, packed, "the limit is 256 MiB"},
		{model, smallTurn, []string{"Content-Encoding", "gzip, gzip, gzip"}, "the limit is 2"},
		{model, `{"messages":` + deep, nil, "the limit is 256 levels"},
		{model, `{"messages":[` + strings.Repeat("{},", 1<<20) + `{}]}`, nil, "the limit is 1048576 JSON values"},
		{tools, f.padded(ping, 32<<20), append(packed, asMCP...), "the limit is 32 MiB"},
		{tools, `{"jsonrpc":"2.0","params":` + deep, asMCP, "the limit is 256 levels"},
		{tools, "[" + strings.Repeat(ping+",", 100) + ping + "]", asMCP, "from 1 to 100 messages"},
		{"http://api.github.com/graphql", f.padded(`{"query":"{a}"}`, 16<<20), packed, "the limit is 16 MiB"},
		{"http://db.example/", f.padded("SELECT 1 --", 16<<20), packed, "the limit is 16 MiB"},
	} {
		if got := f.send(c.address, c.content, c.headers...); !strings.Contains(got, c.want) || f.reached.Swap(0) > 0 {
			t.Errorf("%s, %.30q: got %.300s, want %q", c.address, c.content, got, c.want)
		}
	}
	for _, endless := range []string{"event", "reply"} {
		lacks(t, f.send(model+"?"+endless, smallTurn), "200 OK")
	}

	// Each of these is within every limit of its own, so it is served, or told that too many came at once.
	manyValues := `{"model":"m","messages":[],"a":{"b":[` + strings.Repeat("0,", 1<<20-9) + `0]}}`
	for content, clients := range map[string]int{f.padded(smallTurn, 100<<20): 8, f.padded(manyValues, 0): 32} {
		var served atomic.Int64
		atOnce(clients, func() {
			if got := f.send(model, content, packed...); strings.Contains(got, "served") {
				served.Add(1)
			} else {
				contains(t, got, "503", "too many large requests are under way: the limit is")
			}
		})
		if served.Load() == 0 {
			t.Error("none of the large requests was served")
		}
	}

	contains(t, f.send(model, smallTurn), "200 OK", "served")
	var peak int // KiB
	_, status, _ := strings.Cut(f.host(fmt.Sprintf("cat /proc/%d/status", server.command.Process.Pid)), "VmHWM:")
	if _, err := fmt.Sscan(status, &peak); err != nil || peak>>10 > memoryCap {
		t.Errorf("memory went over %d MiB, or is not known: %v", memoryCap, err)
	}
	t.Logf("peak memory: %d MiB", peak>>10)
	_ = server.command.Process.Signal(syscall.SIGTERM)
	server.expect(0)
	contains(t, f.host(`drawbar trace --json | grep -F '"error"'`), "an event is too large: the limit is 64 MiB", "a part of it is too large: the limit is 64 MiB")
}
