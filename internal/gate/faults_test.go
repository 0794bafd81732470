package gate_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/trace"
)

const streamedTurn = `{"model":"m","stream":true,"tools":[{"name":"Bash","input_schema":{}}],"messages":[{"role":"user","content":"Tidy up."}]}`

func sseEvent(kind, rest string) string {
	return fmt.Sprintf("event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, rest)
}

// The parts of a model's stream, in their order.
var (
	streamedText = sseEvent("message_start", `,"message":{"role":"assistant","content":[]}`) +
		sseEvent("content_block_start", `,"index":0,"content_block":{"type":"text","text":""}`) +
		sseEvent("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":"So far so good."}`) +
		sseEvent("content_block_stop", `,"index":0`)
	// Its arguments are valid as they stand, but more could follow.
	streamedCall = sseEvent("content_block_start", `,"index":1,"content_block":{"type":"tool_use","id":"t1","name":"Bash","input":{}}`) +
		sseEvent("content_block_delta", `,"index":1,"delta":{"type":"input_json_delta","partial_json":"{\"command\":\"make clean\"}"}`)
	streamedEnd = sseEvent("content_block_stop", `,"index":1`) + sseEvent("message_delta", `,"delta":{"stop_reason":"tool_use"}`) + sseEvent("message_stop", "")
)

// A partReply is what a server has sent when the fault comes.
type partReply struct{ name, address, sent, length string }

var partReplies = []partReply{
	{"a body of stated length", "docs.example/", "So far so good." + strings.Repeat(" ", 64<<10), "100000"},
	{"a body of no stated length", "docs.example/", "So far so good.\n", ""},
	{"a model's stream", "model.example/v1/messages", streamedText, ""},
	{"a held tool call", "model.example/v1/messages", streamedText + streamedCall, ""},
}

func (p partReply) begin(w http.ResponseWriter) {
	if p.length != "" {
		w.Header().Set("Content-Length", p.length)
	}
	if strings.HasPrefix(p.sent, "event:") {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	_, _ = io.WriteString(w, p.sent)
	w.(http.Flusher).Flush()
}

// A protocol is spoken on both sides of the proxy.
type protocol struct {
	major  int
	scheme string
	reset  string // as net/http reports one
}

func overEachProtocol(t *testing.T, name string, test func(*testing.T, protocol)) {
	t.Helper()
	for _, p := range []protocol{{1, "http://", "connection reset by peer"}, {2, "https://", "INTERNAL_ERROR; received from peer"}} {
		t.Run(fmt.Sprintf("%s over HTTP%d", name, p.major), func(t *testing.T) { test(t, p) })
	}
}

func (p protocol) rig(t *testing.T, adjust func(*setup), reply http.HandlerFunc) *rig {
	r := newRig(t, adjust, func(w http.ResponseWriter, request *http.Request) {
		if request.ProtoMajor != p.major {
			t.Errorf("the server was spoken to in %s", request.Proto)
		}
		reply(w, request)
	})
	r.client.Transport.(*http.Transport).ForceAttemptHTTP2 = true
	return r
}

// open returns a reply that has been read as far as "So far so good."
func (p protocol) open(r *rig, address string) (rest io.ReadCloser, read string) {
	r.Helper()
	reply, err := r.client.Post(p.scheme+address, "application/json", strings.NewReader(streamedTurn)) //nolint:bodyclose // it is returned
	if err != nil || reply.ProtoMajor != p.major {
		r.Fatalf("got %+v, %v", reply, err)
	}
	buffered := bufio.NewReader(reply.Body)
	for !strings.Contains(read, "So far so good.") {
		more, err := buffered.ReadString('.')
		if read += more; err != nil {
			r.Fatalf("after %q: %v", read, err)
		}
	}
	return struct {
		io.Reader
		io.Closer
	}{buffered, reply.Body}, read
}

// reset drops the connection, or in HTTP/2 the stream.
func reset(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	_ = conn.(*net.TCPConn).SetLinger(0)
	_ = conn.Close()
}

func (r *rig) summary() trace.RequestDone {
	r.until(func() bool { return len(recorded[trace.RequestDone](r)) > 0 })
	return recorded[trace.RequestDone](r)[0]
}

func TestAResetBeforeTheHeadersIsNamedAndTheWriteIsNotRepeated(t *testing.T) {
	overEachProtocol(t, "a POST", func(t *testing.T, p protocol) {
		r := p.rig(t, nil, func(w http.ResponseWriter, _ *http.Request) { reset(w) })
		got := r.do("POST", p.scheme+"docs.example/", "once")
		r.expect(got, 502, "Drawbar could not complete this request to docs.example")
		contains(t, got.body, p.reset)
		contains(t, r.summary().Error, p.reset)
		r.expectReceived(1)
	})
}

func TestAWriteThatLooksSafeToRepeatIsNotRepeatedEither(t *testing.T) {
	r := newRig(t, nil, func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/version" {
			panic(http.ErrAbortHandler)
		}
	})
	r.expect(r.do("GET", "https://docs.example/version", ""), 200, "") // leaves a connection to be used again
	r.expect(r.do("POST", "https://docs.example/", "once", "Idempotency-Key", "1"), 502, "could not complete")
	r.expectReceived(2)

	r.expect(r.do("GET", "https://kube.example/version", ""), 200, "")
	asked, done := r.hold("GET", podURL+"/exec?command=reboot", "")
	asked.answer <- flow.AllowOnce
	r.expect(r.await(done), 502, "could not complete")
	r.expectReceived(4)
}

func TestAResetInAReplyAbortsItAndIsNamedInTheTrace(t *testing.T) {
	for _, part := range partReplies {
		overEachProtocol(t, part.name, func(t *testing.T, p protocol) {
			arrived := make(chan struct{})
			r := p.rig(t, nil, func(w http.ResponseWriter, _ *http.Request) {
				part.begin(w)
				<-arrived
				reset(w)
			})
			reply, start := p.open(r, part.address)
			defer reply.Close()
			close(arrived)
			rest, err := io.ReadAll(reply)
			if err == nil {
				t.Error("the reply passed for complete")
			}
			contains(t, start+string(rest), "not tool_use", "not make clean")
			contains(t, r.summary().Error, p.reset)
			if called := recorded[trace.ToolCalled](r); len(called) > 0 {
				t.Errorf("recorded %+v", called)
			}
		})
	}
}

func TestAModelsStreamThatEndsCleanlyInAToolCallIsAborted(t *testing.T) {
	overEachProtocol(t, "a held tool call", func(t *testing.T, p protocol) {
		r := p.rig(t, nil, func(w http.ResponseWriter, _ *http.Request) { partReply{sent: streamedText + streamedCall}.begin(w) })
		contains(t, r.do("POST", p.scheme+"model.example/v1/messages", streamedTurn).body, "not make clean")
		contains(t, r.summary().Error, "it ends too early")
	})
}

// A clock is ahead of the real one by as much as a test has skipped.
type clock struct{ ahead atomic.Int64 }

func (c *clock) skip(d time.Duration) { c.ahead.Add(int64(d)) }

func (c *clock) install(o *setup) {
	o.Now = func() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }
}

func TestAReplyThatTricklesArrivesWholeHoweverLongItTakes(t *testing.T) {
	const whole = "So far so good. That is all.\n"
	for _, part := range []partReply{
		{"a body", "docs.example/", whole, ""}, {"a model's stream", "model.example/v1/messages", streamedText + streamedCall + streamedEnd, ""},
	} {
		overEachProtocol(t, part.name, func(t *testing.T, p protocol) {
			var slow clock
			r := p.rig(t, slow.install, func(w http.ResponseWriter, _ *http.Request) {
				for i := range len(part.sent) {
					slow.skip(time.Minute)
					partReply{sent: part.sent[i : i+1]}.begin(w)
				}
			})
			got := r.do("POST", p.scheme+part.address, streamedTurn).body
			if got = strings.ReplaceAll(got, sseEvent("ping", ""), ""); got != part.sent || r.summary().Error != "" {
				t.Errorf("got %q, and recorded %+v", got, r.summary())
			}
		})
	}
}

func TestTheClientIsKeptWaitingWhileAToolCallTrickles(t *testing.T) {
	overEachProtocol(t, "a held tool call", func(t *testing.T, p protocol) {
		var slow clock
		r := p.rig(t, slow.install, func(w http.ResponseWriter, request *http.Request) {
			for next := streamedText + streamedCall; request.Context().Err() == nil; time.Sleep(time.Millisecond) {
				partReply{sent: next}.begin(w)
				next = sseEvent("content_block_delta", `,"index":1,"delta":{"type":"input_json_delta","partial_json":" "}`)
				slow.skip(time.Second)
			}
		})
		reply, _ := p.open(r, "model.example/v1/messages")
		defer reply.Close()
		for lines := bufio.NewScanner(reply); lines.Text() != "event: ping"; {
			if !lines.Scan() || strings.Contains(lines.Text(), "tool_use") {
				t.Fatalf("got %q, %v", lines.Text(), lines.Err())
			}
		}
	})
}
