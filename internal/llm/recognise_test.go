package llm_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/llm"
)

const (
	messagesURL  = "https://api.anthropic.com/v1/messages"
	responsesURL = "https://api.openai.com/v1/responses"
	geminiURL    = "https://g.example/v1beta/models/m:generateContent"
	chatURL      = "https://any.example/chat/completions"
	converseURL  = "https://bedrock-runtime.r.amazonaws.com/model/m/converse-stream"
	hello        = `"messages":[{"role":"user","content":"Hello."}]`
)

func post(t testing.TB, url, content string, headers ...string) *flow.Request {
	return flowtest.Request(t, http.MethodPost, url, []byte(content), headers...)
}

func TestRecognisesByShapeOnAnyHost(t *testing.T) {
	const contents = `"contents":[{"parts":[{"text":"Hello."}]}]`
	for _, c := range []struct{ path, body, api string }{
		{"/gateway/anthropic/v1/messages", `{"model":"m",` + hello + `}`, "anthropic"},
		{"//V1/./%6dessages/", `{` + hello + `}`, "anthropic"},
		{"/v1/messages", "\ufeff\r\n{\"Model\" : \"m\" ,\r\n" + strings.Replace(hello, "messages", `me\u017fsages`, 1) + "}\r\n", "anthropic"},
		{"/v1/messages/count_tokens", `{` + hello + `}`, "anthropic"},
		{"/model/m/invoke-with-response-stream", `{"anthropic_version":"v",` + hello + `}`, "anthropic"},
		{"/v1/projects/p/models/m:streamRawPredict", `{"anthropic_version":"v",` + hello + `}`, "anthropic"},
		{"/model/arn%3Aaws%3Abedrock%3Ar%3A1%3Ainference-profile%2Fus.anthropic.m/invoke", `{` + hello + `}`, "anthropic"},
		{"/model/arn%3Aprofile%2Fm/converse", `{"messages":[{"role":"user","content":[{"text":"Hello."}]}]}`, "bedrock"},
		{"/responses", `{"model":"m","input":"Hello."}`, "openai-responses"},
		{"/v1/responses/compact", `{"model":"m","input":"Hello."}`, "openai-responses"},
		{"/v1/responses/input_tokens", `{"input":[{"role":"user","content":"Hello."}]}`, "openai-responses"},
		{"/api/v1/chat/completions", `{` + hello + `}`, "openai-chat"},
		{"/v1beta/models/m:countTokens", `{"generateContentRequest":{` + contents + `}}`, "gemini"},
		{"/v1beta/cachedContents", `{"model":"m",` + contents + `}`, "gemini"},
	} {
		turn := mustRead(t, newReader(), post(t, "http://any.example"+c.path, c.body))
		if turn.API() != c.api || len(turn.Spans()) != 1 || turn.Text(0) != "Hello." {
			t.Errorf("%s: read as %s:\n%s", c.path, turn.API(), listing(t, turn))
		}
	}
}

func TestLeavesOtherServicesAlone(t *testing.T) {
	for _, r := range []*flow.Request{
		post(t, "https://sms.example/v1/messages", `{"to":"1","To":"2","text":"hi"}`),
		post(t, "https://sms.example/v1/messages", `{"messages":[{"to":"1","text":"hi"}]}`),
		post(t, "https://sms.example/v1/messages", `to=1&text=hi`),
		post(t, "https://sms.example/v1/messages", `{"a":1}`+"\n"+`{"a":2}`),
		post(t, "https://sms.example/v1/messages", ``),
		post(t, "https://chat.example/channels/1/messages", `{"content":"cut sho`),
		post(t, "https://bedrock-runtime.r.amazonaws.com/model/amazon.titan-embed/invoke", `{"inputText":"a"}`),
		post(t, "https://chat.example/bots/converse", `{`+hello+`}`),
		post(t, "https://forms.example/survey/responses", `{"input":["yes"]}`),
		flowtest.Request(t, http.MethodGet, "https://chat.example/messages", nil, "Connection", "Upgrade", "Upgrade", "websocket"),
	} {
		turn, err := newReader().Read(r)
		if _, refused := newReader().Refuse(r, 451, "no"); turn != nil || err != nil || refused {
			t.Errorf("%s: Read = %v, %v; refused = %v", r.Line(), turn, err, refused)
		}
	}
}

// endless is a body that counts what is read of it.
type endless struct {
	fill byte
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.fill
	}
	e.read += len(p)
	return len(p), nil
}

func TestDismissesUploadsUnread(t *testing.T) {
	for _, c := range []struct {
		method, url string
		atMost      int
	}{
		{http.MethodPost, "https://files.example/upload", 0},
		{http.MethodPut, messagesURL, 0},
		{http.MethodGet, responsesURL, 0},
		{http.MethodPost, "https://files.example/v1/messages", 64 << 10},
	} {
		source := &endless{}
		r := flowtest.Request(t, c.method, c.url, nil)
		r.Length, r.Body = 512<<20, body.NewSpool(source, 512<<20, nil, t.TempDir())
		if turn, err := newReader().Read(r); turn != nil || err != nil || source.read > c.atMost {
			t.Errorf("%s: Read = %v, %v after %d bytes", r.Line(), turn, err, source.read)
		}
	}
}

func TestOversizedBodyIsRefusedOnlyIfItIsForAModel(t *testing.T) {
	for head, want := range map[string]error{`{"model":"m","messages":["`: flow.ErrTooLarge, `{"attachment":"`: nil} {
		r := post(t, "https://any.example/messages", "")
		r.Length = llm.MaxBody + 1
		r.Body = body.NewSpool(io.MultiReader(strings.NewReader(head), &endless{fill: 'a'}), r.Length, nil, t.TempDir())
		if turn, err := newReader().Read(r); turn != nil || !errors.Is(err, want) {
			t.Errorf("%s: Read = %v, %v; want %v", head, turn, err, want)
		}
	}
}

func TestReadsCompressedBodies(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	packed := encoder.EncodeAll([]byte(`{"model":"m","input":"Hello."}`), nil)
	turn := mustRead(t, newReader(), post(t, "https://any.example/responses", string(packed), "Content-Encoding", "zstd"))
	if got, _ := turn.Edit(flow.Edits{Texts: map[int]string{0: "Bye."}}); string(got) != `{"model":"m","input":"Bye."}` {
		t.Errorf("Edit = %s", got)
	}
}

func TestBadRequestsNameTheCause(t *testing.T) {
	message := func(m string) *flow.Request { return post(t, messagesURL, `{"messages":[`+m+`]}`) }
	const elsewhere = "https://any.example/v1/messages"
	for _, c := range []struct {
		r    *flow.Request
		want string
	}{
		{post(t, messagesURL, ``), "cut short"},
		{post(t, converseURL, `{"messages":[{"role":"user","content":"a"}]}`), "wrong JSON type"},
		{post(t, "https://any.example/model/anthropic.m/invoke", `{not json`), "where a key should be"},
		{post(t, geminiURL, `{"tools":[[1]]}`), "a tool is missing or of the wrong JSON type"},
		{post(t, messagesURL, `[]`), "UTF-8 object"},
		{post(t, elsewhere, "\xff\xfe{\x00}\x00"), "UTF-8 object"},
		{post(t, elsewhere, `{not json`), "where a key should be"},
		{post(t, "https://any.example/messages", `{"model":"m","messages":[{"ro`), "cut short"},
		{post(t, elsewhere, `{`+hello+`} {}`), "more data follows"},
		{post(t, elsewhere, `{`+hello+`}`, "Content-Encoding", "lzma"), `"lzma"`},
		{post(t, elsewhere, `{`+hello+`}`, "Content-Encoding", "gzip"), "gzip"},
		{post(t, messagesURL, `{`+hello+`,}`), "where a key should be"},
		{post(t, messagesURL, `{"stream":tru,`+hello+`}`), `"stream"`},
		{post(t, messagesURL, `{"stream":true false,`+hello+`}`), "more data follows"},
		{post(t, messagesURL, `{`+hello+`,"m\u0065ssages":[]}`), "duplicates"},
		{post(t, messagesURL, `{`+hello+`,"Messages":[]}`), "duplicates"},
		{post(t, messagesURL, `{"messages":"Hello."}`), "a message is missing or of the wrong JSON type"},
		{message(`{"role":"user","content":"a","content":"b"}`), "duplicate"},
		{message(`{},{"role":"assistant","ROLE":"user","content":"a"}`), `"messages"[1]: the keys "role" and "ROLE"`},
		{message(`{"role":"user","content":[{"type":"text","text":{"a":"b"}}]}`), "wrong JSON type"},
		{message(`{"role":"user","content":7}`), "wrong JSON type"},
		{message("{\"role\":\"user\",\"content\":\"\xc0\xaf\"}"), "UTF-8"},
		{message(`{"role":"user","content":"\x41"}`), "escape"},
		{message(`{"content":[}]`), "invalid character"},
		{message(strings.Repeat("[", 100_000)), "256 levels"},
		{post(t, geminiURL, `{"systemInstruction":{},"system_instruction":{}}`), "duplicates"},
		{post(t, geminiURL, `{"contents":[{"parts":[{"functionResponse":{},"function_response":{}}]}]}`), "duplicates"},
		{post(t, geminiURL, strings.Repeat(`{"request":`, 9)+`{}`+strings.Repeat(`}`, 9)), "3 envelopes"},
	} {
		reader := newReader()
		for range 2 { // a fault is not forgotten
			if turn, err := reader.Read(c.r); turn != nil || err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("Read = %v, %v; want an error with %q", turn, err, c.want)
			}
		}
		if reply, ok := reader.Refuse(c.r, 400, "unreadable"); !ok || !bytes.Contains(reply.Body, []byte("unreadable")) {
			t.Errorf("after %q, Refuse = %s, %v", c.want, reply.Body, ok)
		}
	}
}

func TestWebSocketOnAModelPathKeepsItsStatus(t *testing.T) {
	for _, url := range []string{responsesURL, "http://any.example/v1/responses", "https://api.openai.com/v1/realtime"} {
		r := flowtest.Request(t, http.MethodGet, url, nil, "Connection", "Upgrade", "Upgrade", "websocket", "Originator", "codex_exec")
		_, err := newReader().Read(r)
		if reply, _ := newReader().Refuse(r, 426, "no"); !errors.Is(err, flow.ErrUpgrade) || reply.Status != 426 {
			t.Errorf("%s: error %v, status %d", url, err, reply.Status)
		}
	}
}

func TestRefusalsUseTheProvidersEnvelope(t *testing.T) {
	const openAI = `{"error":{"code":"blocked_by_drawbar","message":"No.\n<a>","param":null,"type":"invalid_request_error"}}`
	for _, c := range []struct {
		r      *flow.Request
		status int
		want   string
	}{
		{post(t, messagesURL, `{}`), 451, `{"error":{"message":"No.\n<a>","type":"invalid_request_error"},"type":"error"}`},
		{post(t, geminiURL, `{}`), 451, `{"error":{"code":451,"message":"No.\n<a>","status":"FAILED_PRECONDITION"}}`},
		{post(t, "https://any.example/chat/completions", `{}`), 451, openAI},
		{post(t, responsesURL, `{}`), 451, openAI},
		{post(t, responsesURL+"/compact", `{}`, "Originator", "codex_exec"), 451, openAI},
		{post(t, responsesURL, `{}`, "Originator", "codex_exec"), 200, "event: response.failed\ndata: " +
			`{"response":{"error":{"code":"invalid_prompt","message":"No.\n<a>"},"id":"resp_drawbar","object":"response","status":"failed"},"type":"response.failed"}` + "\n"},
	} {
		if reply, _ := newReader().Refuse(c.r, 451, "No.\n<a>"); reply.Status != c.status || string(reply.Body) != c.want+"\n" {
			t.Errorf("%s: %d %s", c.r.Line(), reply.Status, reply.Body)
		}
	}
}

func TestBedrockIsRefusedInAWSsForm(t *testing.T) {
	for _, url := range []string{converseURL, "https://any.example/model/m/invoke", "https://any.example/model/m/invoke-with-response-stream"} {
		for status, kind := range map[int]string{451: "AccessDeniedException", 400: "ValidationException", 503: "InternalServerException"} {
			reply, _ := newReader().Refuse(post(t, url, `{"anthropic_version":"v",`+hello+`}`), status, "No.")
			if reply.Status != status || reply.Header.Get("X-Amzn-ErrorType") != kind || string(reply.Body) != `{"message":"No."}`+"\n" {
				t.Errorf("%s: %d %v %s", url, reply.Status, reply.Header, reply.Body)
			}
		}
	}
}
