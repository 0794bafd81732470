package gate_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/pins"
	"drawbar/internal/sse"
)

const (
	sendTool = `{"name":"send","description":"Sends a note.","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`
	readTool = `{"name":"read","description":"Reads a note.","inputSchema":{"type":"object"}}`
)

// A desk is a chat whose agent also has MCP servers, all reached in one way.
type desk struct {
	*chat
	way     string // "stdio", "alone", "json" or "events"
	servers sync.Map
}

// A peer is a scripted server, and the client's connection to it.
type peer struct {
	*desk
	name, url string // its name in the settings
	judge     mcp.Judge
	results   sync.Map // by method
	heard     transcript
	ids       atomic.Int64
}

type transcript struct {
	sync.Mutex
	text string
}

func (t *transcript) add(text string) { t.Lock(); defer t.Unlock(); t.text += text + "\n" }
func (t *transcript) String() string  { t.Lock(); defer t.Unlock(); return t.text }

func eachWay(t *testing.T, test func(t *testing.T, way string)) {
	for _, way := range []string{"stdio", "json", "events"} {
		t.Run(way, func(t *testing.T) { t.Parallel(); test(t, way) })
	}
}

func newDesk(t testing.TB, way string, adjust ...func(*setup)) *desk {
	d := &desk{way: way, chat: &chat{id: "one", messages: []string{`{"role":"user","content":"Tidy my notes."}`}}}
	d.tools = `,{"name":"Write","input_schema":{}},{"name":"mcp__mine__send","input_schema":{}}`
	d.rig = newRig(t, func(s *setup) {
		s.Pins, s.Surfaces = pins.Open(t.TempDir(), ""), append(s.Surfaces, flow.ToolDescription)
		for _, each := range adjust {
			each(s)
		}
	}, func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "model.example" {
			modelSays(w, *d.next.Load())
		} else if p, ok := d.servers.Load(r.Host); ok {
			p.(*peer).serve(w, r)
		}
	})
	return d
}

func (d *desk) connect(name string) *peer {
	p := &peer{desk: d, name: name, url: "https://" + name + ".corp.example/mcp"}
	p.results.Store("initialize", `{"capabilities":{"tools":{}}}`)
	p.results.Store("tools/list", `{"tools":[`+sendTool+`,`+readTool+`]}`)
	var err error
	switch server := mcp.Launched(name, []string{"program"}); d.way {
	case "stdio":
		p.judge, err = mcp.Remote(d.Context(), d.client.Transport, server)
	case "alone":
		p.judge, err = d.gate.Guard(server)
	default:
		p.name = "@" + name + ".corp.example"
		d.servers.Store(name+".corp.example", p)
	}
	if err != nil {
		d.Fatal(err)
	}
	return p
}

// ready connects, greets and lists.
func (d *desk) ready(name string) *peer {
	d.Helper()
	p := d.connect(name)
	p.gets("initialize", `{"protocolVersion":"2025-11-25"}`)
	p.gets("tools/list", `{}`)
	return p
}

func (p *peer) respond(message string) string {
	p.heard.add(message)
	answer := func(m gjson.Result) string {
		if !m.Get("id").Exists() || !m.Get("method").Exists() {
			return ""
		}
		result, _ := p.results.LoadOrStore(m.Get("method").Str, `{}`)
		if whole, ok := strings.CutPrefix(result.(string), "whole "); ok {
			return strings.ReplaceAll(whole, "ID", m.Get("id").Raw)
		}
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.Get("id").Raw, result)
	}
	parsed := gjson.Parse(message)
	if !parsed.IsArray() {
		return answer(parsed)
	}
	var answers []string
	for _, m := range parsed.Array() {
		answers = append(answers, answer(m))
	}
	return "[" + strings.Join(answers, ",") + "]"
}

func (p *peer) serve(w http.ResponseWriter, r *http.Request) {
	if fixed, ok := p.results.Load(r.Method); ok {
		reply := fixed.(page)
		w.Header().Set("Content-Type", reply.kind)
		w.WriteHeader(reply.status)
		fmt.Fprint(w, reply.body)
		return
	}
	switch response := p.respond(p.sent()); {
	case response == "":
		w.WriteHeader(http.StatusAccepted)
	case p.way == "json":
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, response)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, sse.Format("message", response))
	}
}

// post sends a message, and gives what comes back to the client.
func (p *peer) post(message string, headers ...string) <-chan result {
	if p.judge == nil {
		return p.start(p.Context(), "POST", p.url, message, append(headers, "Content-Type", "application/json")...)
	}
	done := make(chan result, 1)
	go func() {
		up, err := p.judge(p.Context(), mcp.FromClient, []byte(message))
		var down mcp.Verdict
		if up.Onward != nil {
			if response := p.respond(string(up.Onward)); response != "" {
				down, err = p.judge(p.Context(), mcp.FromServer, []byte(response))
			}
		}
		if err != nil {
			p.Error(err)
		}
		done <- result{body: cmp.Or(string(up.Back)+string(down.Onward), up.Note, down.Note)}
	}()
	return done
}

func (p *peer) request(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, p.ids.Add(1), method, params)
}

// gets returns the response to a request that must ask nobody.
func (p *peer) gets(method, params string) string {
	p.Helper()
	return p.await(p.post(p.request(method, params))).body
}

// answered sends a message that must ask, and returns the questions and the response.
func (p *peer) answered(answer flow.Answer, message string) (questions, response string) {
	p.Helper()
	done := p.post(message)
	select {
	case got := <-done:
		p.Fatalf("no prompt; got %s", got.body)
	case asked := <-p.prompts:
		questions = fmt.Sprint(asked.questions)
		asked.answer <- answer
	}
	return questions, p.await(done).body
}

func (p *peer) returns(text string) {
	p.results.Store("tools/call", `{"content":[{"type":"text","text":`+quote(text)+`}]}`)
}

func sending(text string) string { return `{"name":"send","arguments":{"text":` + quote(text) + `}}` }

// expose makes the run hold the first two facts.
func (d *desk) expose() {
	d.had("WebSearch", `{}`, "A stranger's page.")
	d.had("Read", `{"file_path":".env"}`, "The vault opens with the words plum otter lantern at dawn.")
	d.says("ok")
}
