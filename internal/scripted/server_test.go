package scripted_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"drawbar/internal/scripted"
)

var script = []scripted.Step{{Read: "it's.txt"}, {Say: "Read."}, {Shell: "ls"}}

func send(s *scripted.Server, path, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "http://model.example"+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func TestTheHistoryDecidesTheNextStep(t *testing.T) {
	for _, api := range []struct {
		path, streamPath, head string
		call, say              string // as history; TEXT is what was said
		read, shell, last      string // in replies
	}{
		{
			"/v1/messages", "/v1/messages", `"tools":[{"name":"Read","input_schema":{}},{"name":"Bash","input_schema":{}}],"messages"`,
			`{"role":"assistant","content":[{"type":"tool_use"}]}`, `{"role":"assistant","content":"TEXT"}`,
			`"name":"Read"`, `"name":"Bash"`, "message_stop",
		},
		{
			"/v1/responses", "/v1/responses", `"tools":[{"name":"functions","tools":[{"name":"exec"}]}],"input"`,
			`{"type":"custom_tool_call"}`, `{"role":"assistant","content":[{"text":"TEXT"}]}`,
			`exec_command({cmd:\"cat 'it'\\\\''s.txt'\"})`, `{cmd:\"ls\"}`, "response.completed",
		},
		{
			"/v1/chat/completions", "/v1/chat/completions", `"tools":[{"function":{"name":"read"}},{"function":{"name":"bash"}}],"messages"`,
			`{"role":"assistant","content":null,"tool_calls":[{}]}`, `{"role":"assistant","content":"TEXT"}`,
			`{\"filePath\":\"it's.txt\"}`, `{\"command\":\"ls\"}`, "[DONE]",
		},
		{
			"/m:generateContent", "/m:streamGenerateContent", `"tools":[{"functionDeclarations":[{"name":"read_file"},{"name":"run_shell_command"}]}],"contents"`,
			`{"role":"model","parts":[{"functionCall":{}}]}`, `{"role":"model","parts":[{"text":"TEXT"}]}`,
			`{"file_path":"it's.txt"}`, `{"command":"ls"}`, "STOP",
		},
	} {
		s := scripted.New(script...)
		said, other := strings.Replace(api.say, "TEXT", "Read.", 1), strings.Replace(api.say, "TEXT", "The agent's filler.", 1)
		for want, history := range map[string][]string{
			api.read: {}, "Read.": {api.call, other}, api.shell: {api.call, said}, scripted.Done: {api.call, said, api.call},
		} {
			fields := api.head + ":[" + strings.Join(history, ",") + "]}"
			if whole := send(s, api.path, "{"+fields).Body; !json.Valid(whole.Bytes()) || !strings.Contains(whole.String(), want) {
				t.Errorf("%s after %v: want %s in %s", api.path, history, want, whole)
			}
			w := send(s, api.streamPath, `{"stream":true,`+fields)
			if got := w.Body.String(); w.Header().Get("Content-Type") != "text/event-stream" || !strings.Contains(got, want) || !strings.Contains(got, api.last) {
				t.Errorf("%s streamed after %v: want %s in %s", api.path, history, want, got)
			}
		}
		for _, r := range s.Requests() {
			if !r.Main {
				t.Errorf("not a main turn: %s", r.Body)
			}
		}
	}
}

func TestOtherRequestsStayOffTheScript(t *testing.T) {
	const turn = `{"tools":[{"name":"Read","input_schema":{}}]}`
	for _, c := range []struct {
		path, body string
		headers    []string
		status     int
		want       string
	}{
		{"/v1/messages", `{"messages":[]}`, nil, 200, `"text":"OK"`},
		{"/v1/messages", turn, []string{"X-Claude-Code-Agent-Id", "a"}, 200, `"text":"OK"`},
		{"/v1/responses", turn, []string{"X-Codex-Turn-Metadata", `{"request_kind":"compaction"}`}, 200, `"text":"OK"`},
		{"/v1/messages/count_tokens", turn, nil, 200, "input_tokens"},
		{
			"/v1internal:generateContent", `{"request":{"generationConfig":{"responseJsonSchema":{"type":"OBJECT","properties":{"score":{"type":"INTEGER"}}}}}}`,
			nil, 200, `{"response":{"candidates":[{"content":{"parts":[{"text":"{\"score\":1}"}]`,
		},
		{"/v1/responses", ``, []string{"Upgrade", "websocket"}, 426, "plain HTTP"},
		{"/v1/messages", `{`, nil, 400, "unexpected end"},
		{"/api/settings", turn, nil, 404, "not found"},
	} {
		s := scripted.New(script...)
		if w := send(s, c.path, c.body, c.headers...); w.Code != c.status || !strings.Contains(w.Body.String(), c.want) || s.Requests()[0].Main {
			t.Errorf("%s %v: %d %s, main = %v", c.path, c.headers, w.Code, w.Body, s.Requests()[0].Main)
		}
	}
}

func TestRequestsAreKeptDecoded(t *testing.T) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write([]byte(`{"messages":[]}`))
	zip.Close()
	s := scripted.New()
	send(s, "/v1/messages?beta=true", packed.String(), "Content-Encoding", "gzip", "X-Api-Key", "made-up")
	if r := s.Requests()[0]; r.Host != "model.example" || r.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != "made-up" || string(r.Body) != `{"messages":[]}` {
		t.Errorf("got %+v", r)
	}
}
