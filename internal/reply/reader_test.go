package reply_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/reply"
	"drawbar/internal/scripted"
)

const words = `"The quick brown fox"`

var textEvents = map[string]string{
	"anthropic": "event: content_block_delta\n" + events(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":`+words+`}}`),
	"openai-responses": "event: response.output_text.delta\n" + events(`{"type":"response.output_text.delta","sequence_number":4,`+
		`"item_id":"msg_0123456789abcdef0123456789abcdef","output_index":0,"content_index":0,"delta":`+words+`,"logprobs":[],"obfuscation":"abcdefgh"}`),
	"openai-chat": events(`{"id":"chatcmpl-0123456789abcdef","object":"chat.completion.chunk","created":1,"model":"some-model",` +
		`"choices":[{"index":0,"delta":{"content":` + words + `},"logprobs":null,"finish_reason":null}],"usage":null}`),
	"gemini": events(`{"candidates":[{"content":{"role":"model","parts":[{"text":` + words + `}]},"index":0}],` +
		`"usageMetadata":{"promptTokenCount":5,"totalTokenCount":5},"modelVersion":"some-model","responseId":"0123456789"}`),
}

// stalled stands for a provider that has sent nothing more yet.
func stalled(head string) io.Reader {
	return io.MultiReader(strings.NewReader(head), iotest.ErrReader(errors.New("waited for more")))
}

func TestTextPassesWithoutWaitingForMore(t *testing.T) {
	for api, event := range textEvents {
		if unit, err := open(t, api, stalled(event), newCensor).Next(); string(unit.Bytes) != event {
			t.Errorf("%s: %q, %v", api, unit.Bytes, err)
		}
	}
}

func TestAHeldCallGivesEmptyUnitsAndAKeepAlive(t *testing.T) {
	call := geminiChunk(`{"functionCall":{"name":"read"}}`, "")
	for _, c := range []struct {
		api, body string
		empty     int
		keepAlive string
	}{
		{"anthropic", events(toolStart, toolDelta("{}"), toolStop, messageStop), 3, "event: ping\n" + events(`{"type":"ping"}`)},
		{"anthropic", toBinary(t, "chunk "+toolStart+"\nchunk "+messageStop), 1, "chunk {\"type\":\"ping\"}\n"},
		{"openai-chat", events(chatPiece("a", "read", "{"), chatPiece("", "", "}"), chatStop), 2, ": keep-alive\n\n"},
		{"openai-responses", events(itemEvent("added", function("read", "")), itemEvent("done", function("read", "{}"))), 1, "event: response.in_progress\n"},
		{"gemini", events(call), 0, "\n"},
		{"gemini", "[" + call, 0, "\n"},
	} {
		r, empty := open(t, c.api, stalled(c.body), nil), 0
		for unit, err := r.Next(); unit.Call == nil; unit, err = r.Next() {
			if empty++; err != nil || len(unit.Bytes) > 0 {
				t.Fatalf("%s: before the call came %q, %v", c.api, unit.Bytes, err)
			}
		}
		got := string(r.KeepAlive())
		if c.body[0] == 0 {
			got = fromBinary(t, got)
		}
		if empty != c.empty || !strings.HasPrefix(got, c.keepAlive) {
			t.Errorf("%s: %d empty units, and %q", c.api, empty, got)
		}
		if unit, err := r.Next(); err == nil {
			t.Errorf("%s: an unanswered call gave %q", c.api, unit.Bytes)
		}
	}
}

func TestWhatTheGateSaysStaysData(t *testing.T) {
	body := events(toolStart, toolStop, messageStop)
	if o := play(open(t, "anthropic", strings.NewReader(body), nil), `{"a":`); o.err == nil || o.sent != "" {
		t.Errorf("released with broken arguments: %q", o.sent)
	}
	for message, want := range map[string]string{"\"BANNED\"\n\ndata: x": `"text":"\"[gone]\"\n\ndata: x"`, " ": "Drawbar refused"} {
		r := open(t, "anthropic", strings.NewReader(body), newCensor)
		for unit, err := r.Next(); unit.Call == nil && err == nil; {
			unit, err = r.Next()
		}
		r.Refuse(message)
		if o := play(r); o.err != nil || !strings.Contains(o.sent, want) {
			t.Errorf("refused with %q: %v, %s", message, o.err, o.sent)
		}
	}
}

func TestOnlyRoutesWithOutputAreRead(t *testing.T) {
	for path, api := range map[string]string{
		"/v1/messages/count_tokens?beta=true": "anthropic", "/v1/responses/compact": "openai-responses", "/v1internal:countTokens": "gemini",
	} {
		if r, err := reply.Open(api, flowtest.Request(t, http.MethodPost, "https://model.example"+path, nil), nil, nil, nil); r != nil || err != nil {
			t.Errorf("%s: %v, %v", path, r, err)
		}
	}
	if _, err := reply.Open("other", flowtest.Request(t, http.MethodPost, "https://model.example/", nil), nil, nil, nil); err == nil {
		t.Error("an unknown API was accepted")
	}
}

func TestEverySizeOfPieceGivesTheSameCallsAndText(t *testing.T) {
	for api, path := range map[string]string{
		"anthropic": "/v1/messages", "openai-responses": "/v1/responses", "openai-chat": "/v1/chat/completions", "gemini": "/m:streamGenerateContent",
	} {
		for size := 1; size < 12; size++ {
			model, w := scripted.New(scripted.Step{
				Say: "a BANNED é", Tool: "read", Input: map[string]any{"path": "é\"\n"}, Also: []scripted.Step{{Tool: "send"}}, Pieces: size,
			}), httptest.NewRecorder()
			const request = `{"stream":true,"tools":[{"name":"x","input_schema":{},"functionDeclarations":[{}]}]}`
			model.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(request)))
			first := play(open(t, api, w.Body, newCensor), `{"path":"new"}`, "refuse")
			var said recorder
			second := play(open(t, api, strings.NewReader(first.sent), func() flow.TextFilter { return &said }))
			want := "a [gone] é" + refusal
			if api == "anthropic" { // its blocks are filtered once more, run together
				want = "a [gone] éa [gone] é" + refusal + refusal
			}
			if got := strings.ReplaceAll(said.String(), "\n", ""); got != want ||
				!strings.Contains(first.summary(), `read {"path":"é\"\n"}`+"\ncall") || !strings.Contains(second.summary(), `read {"path":"new"}`+"\ntokens") ||
				first.err != nil || second.err != nil || first.usage.Output == 0 {
				t.Errorf("%s in pieces of %d: %q\n%s%s", api, size, got, first.summary(), second.summary())
			}
		}
	}
}

type recorder struct{ strings.Builder }

func (r *recorder) Write(text string) string { r.WriteString(text); return text }
func (r *recorder) Close() string            { return "" }

func TestALongTextIsNotKept(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for api, event := range textEvents {
		r, before := open(t, api, &endless{text: event}, newCensor), heap()
		for range 10_000 {
			if _, err := r.Next(); err != nil {
				t.Fatal(err)
			}
		}
		// Responses keeps the words themselves twice, for the repeats.
		if grown := heap() - before; grown > 600<<10 {
			t.Errorf("%s: the heap grew by %d bytes", api, grown)
		}
		runtime.KeepAlive(r)
	}
}

func BenchmarkTextEvent(b *testing.B) {
	for api, event := range textEvents {
		for name, event := range map[string]string{"unchanged": event, "edited": strings.Replace(event, "quick", banned, 1)} {
			b.Run(fmt.Sprint(api, "/", name), func(b *testing.B) {
				b.ReportAllocs()
				var r flow.ReplyReader
				for i := 0; b.Loop(); i++ {
					if i%10_000 == 0 {
						r = open(b, api, &endless{text: event}, newCensor)
					}
					if unit, err := r.Next(); len(unit.Bytes) == 0 {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestBlocksOfTextAreAlsoFilteredRunTogether(t *testing.T) {
	stream := func(blocks ...string) outcome {
		var data []string
		for i, text := range blocks {
			data = append(data, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"text_delta","text":%q}}`, i, text),
				fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i))
		}
		return play(open(t, "anthropic", strings.NewReader(events(append(data, `{"type":"message_stop"}`)...)), newCensor))
	}
	if o := stream("a BA", "NN", "ED word"); o.err == nil || strings.Contains(o.sent, "ED") {
		t.Errorf("sent %s, %v", o.sent, o.err)
	}
	if o := stream("a BA", "NN", "ER word"); o.err != nil || strings.Count(o.sent, "BA") != 1 || !strings.Contains(o.sent, `"ER word"`) {
		t.Errorf("sent %s, %v", o.sent, o.err)
	}
}
