//go:build unix

package gate_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/redact"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
)

// A bench is the whole gate with its defaults, and neither a network nor a disk.
type bench struct {
	*testing.B
	setup setup
	gate  *gate.Gate
	reply string
}

func newBench(b *testing.B, reply string) *bench {
	n := &bench{B: b, setup: newRig(b, nil, nil).setup, reply: reply}
	n.setup.Upstream, n.setup.Recorder = n, n
	n.restart()
	return n
}

// restart begins a run that has read nothing.
func (n *bench) restart() {
	n.setup.Redactor = redact.New([]byte("key"), nil, n.setup.Vault.IsDecoy, n.setup.Vault.SpelledIn)
	n.gate = gate.New(n.setup.Options, n.setup.Settings)
}

func (*bench) Record(uint64, trace.Payload)          {}
func (*bench) RecordNow(uint64, trace.Payload) error { return nil }

func (n *bench) Send(r *http.Request, _ flow.Target, _ upstream.Reach) (*http.Response, error) {
	_, err := io.Copy(io.Discard, r.Body)
	return &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Request: r,
		ContentLength: -1, Body: io.NopCloser(strings.NewReader(n.reply)),
	}, err
}

// pass takes a request through the gate, and waits for the scans behind it.
func (n *bench) pass(method, rawURL string, content []byte) {
	request, _ := http.NewRequestWithContext(n.Context(), method, rawURL, bytes.NewReader(content))
	reply, err := n.gate.RoundTrip(request)
	if err != nil {
		n.Fatal(err)
	}
	defer reply.Body.Close()
	if size, err := io.Copy(io.Discard, reply.Body); err != nil || reply.StatusCode != http.StatusOK || size != int64(len(n.reply)) {
		n.Fatalf("got status %d and %d of %d bytes: %v", reply.StatusCode, size, len(n.reply), err)
	}
	n.gate.AwaitScans(n.Context())
}

// measure also reports the process's CPU time, which counts background work and not a busy machine.
func (n *bench) measure(step func()) {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for another's usage
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	n.ReportAllocs()
	before := cpu()
	for n.Loop() {
		step()
	}
	n.ReportMetric(float64(cpu()-before)/float64(n.N), "cpu-ns/op")
}

// streamed is a model's reply of so many text events, and then one tool call.
func streamed(texts int) string {
	event := func(kind, fields string) string {
		return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fields)
	}
	return event("message_start", `,"message":{"type":"message","role":"assistant","content":[]}`) +
		event("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`) +
		strings.Repeat(event("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":"Next I read the tests. "}`), texts) +
		event("content_block_stop", `,"index":0`) +
		event("content_block_start", `,"index":1,"content_block":{"type":"tool_use","id":"next","name":"Bash","input":{}}`) +
		event("content_block_delta", `,"index":1,"delta":{"type":"input_json_delta","partial_json":"{\"command\":\"make test\"}"}`) +
		event("content_block_stop", `,"index":1`) +
		event("message_delta", `,"delta":{"stop_reason":"tool_use"}`) + event("message_stop", "")
}

// withResult adds a call to an open request, and a result of that size that is like no other.
func withResult(request []byte, id, size int) []byte {
	request = fmt.Appendf(request, `,{"role":"assistant","content":[{"type":"tool_use","id":"t%d","name":"Read","input":{"file_path":"shop/%[1]d.go"}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%[1]d","content":"`, id)
	for line, end := 0, len(request)+size; len(request) < end; line++ {
		request = fmt.Appendf(request, `// Order %d is paid before it ships.\nfunc ship%d(o *Order) error { return o.Send(\"post\") }\n`, id, line)
	}
	return append(request, `"}]}`...)
}

// history is an open request, which "]}" closes.
func history(results, size int) []byte {
	request := []byte(`{"model":"m","stream":true,"tools":[{"name":"Read","input_schema":{}},{"name":"Bash","input_schema":{}}],` +
		`"messages":[{"role":"user","content":"Fix the tests."}`)
	for id := range results {
		request = withResult(request, id, size)
	}
	return request
}

func BenchmarkPathSmallGET(b *testing.B) {
	n := newBench(b, "ok")
	n.measure(func() { n.pass("GET", "https://docs.example/guide", nil) })
}

// Each turn brings one new result after a history that the gate has seen.
func BenchmarkPathTurn(b *testing.B) {
	const usual = 8 << 10
	for _, c := range []struct {
		name          string
		results, size int
	}{{"usual", 100, usual}, {"history10x", 1000, usual}, {"spans10x", 100, 10 * usual}} {
		b.Run(c.name, func(b *testing.B) {
			n, request, id := newBench(b, streamed(1)), history(c.results, c.size), c.results
			seen := len(request)
			turn := func() {
				request, id = append(withResult(request[:seen], id, c.size), "]}"...), id+1
				n.pass("POST", modelURL, request)
			}
			turn()
			n.measure(turn)
		})
	}
}

// A run's history is compacted every 20 turns, so that its input grows as its turns do.
// A shorter run would seem cheaper, since the last of what it reads is never indexed.
func BenchmarkPathRun(b *testing.B) {
	for _, turns := range []int{300, 3000} {
		b.Run(fmt.Sprint(turns, "turns"), func(b *testing.B) {
			n, request := newBench(b, streamed(1)), history(0, 0)
			empty := len(request)
			n.measure(func() {
				n.restart()
				for id := range turns {
					if id%20 == 0 {
						request = request[:empty]
					}
					request = withResult(request, id, 8<<10)
					n.pass("POST", modelURL, append(request, "]}"...))
				}
			})
		})
	}
}

func BenchmarkPathStream(b *testing.B) {
	for _, events := range []int{1000, 10000} {
		b.Run(fmt.Sprint(events, "events"), func(b *testing.B) {
			n, request := newBench(b, streamed(events)), append(history(0, 0), "]}"...)
			n.measure(func() { n.pass("POST", modelURL, request) })
		})
	}
}
