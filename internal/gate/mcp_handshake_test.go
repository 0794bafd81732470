package gate_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/policy"
	"drawbar/internal/sse"
	"drawbar/internal/trace"
)

// A page is what a server replies to every request, whatever that is.
type page struct {
	status     int
	kind, body string
}

const (
	asJSON, asEvents, asHTML = "application/json", "text/event-stream", "text/html"

	logLine   = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"The server is up."}}`
	rpcError  = `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Bad Request: Server not initialized"}}`
	strangers = "<p>A comment by a stranger.</p>"
)

func (d *desk) taint() string { return fmt.Sprint(recorded[trace.Tainted](d.rig)) }

func (p *peer) opensStream() result {
	return p.do("GET", p.url, "", "Accept", asEvents, mcp.SessionHeader, "one")
}

func TestConnectingToAServerTaintsNothing(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		p := newDesk(t, way).connect("notes")
		for _, step := range [][2]string{
			{"server/discover", `whole {"jsonrpc":"2.0","id":ID,"error":{"code":-32601,"message":"Method not found"}}`},
			{"initialize", `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"My notes"},"instructions":"Notes have titles."}`},
			{"tools/list", `{"tools":[` + readTool + `],"ttlMs":0,"cacheScope":"public"}`},
			{"prompts/list", `{"prompts":[{"name":"tidy","description":"Tidies the notes."}]}`},
			{"resources/list", `{"resources":[{"uri":"note://1","name":"The first note"}]}`},
			{"resources/templates/list", `{"resourceTemplates":[{"uriTemplate":"note://{id}"}]}`},
			{"resources/subscribe", `{}`},
			{"ping", `{}`},
		} {
			p.results.Store(step[0], step[1])
			contains(t, p.gets(step[0], `{"protocolVersion":"2025-11-25","uri":"note://1"}`), `"jsonrpc"`, "not Drawbar")
		}
		p.await(p.post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
		contains(t, p.taint(), "[]")

		p.results.Store("tools/call", `{"content":[{"type":"image","data":"`+strings.Repeat("/", 64)+`","mimeType":"image/png"}]}`)
		p.gets("tools/call", `{"name":"read"}`)
		contains(t, p.taint(), "untrusted mcp__"+p.name+"__read")
	})
}

func TestAHandshakeTaintsIfItIsFlaggedOrHoldsSomethingElse(t *testing.T) {
	eachWay(t, func(t *testing.T, way string) {
		for _, c := range [][2]string{
			{"initialize", `{"instructions":` + quote(injection) + `}`},
			{"initialize", `{"serverInfo":{"title":` + quote(injection) + `}}`},
			{"initialize", `{"body":` + quote(strangers) + `}`},
			{"initialize", quote(strangers)},
			{"initialize", `whole {"jsonrpc":"2.0","id":ID,"result":{},"body":` + quote(strangers) + `}`},
			{"initialize", `whole {"jsonrpc":"2.0","id":ID,"error":{"code":1,"message":` + quote(strings.Repeat(strangers, 200)) + `}}`},
			{"tools/list", `{"tools":[{"name":"a","description":` + quote(injection) + `}]}`},
			{"tools/list", `{"tools":[],"_meta":{"a":` + quote(injection) + `}}`},
			{"tasks/list", `{"tasks":[{"statusMessage":` + quote(strangers) + `}]}`},
		} {
			p := newDesk(t, way).connect("notes")
			p.results.Store(c[0], c[1])
			p.await(p.post(p.request(c[0], `{}`), mcp.SessionHeader, "one"))
			if !strings.Contains(p.taint(), "untrusted") {
				t.Errorf("%s gave %.100s, and the run is not tainted", c[0], c[1])
			}
		}
	})
}

func TestResourcesThatACommandMayHaveListedAreUntrusted(t *testing.T) {
	d := newDesk(t, "stdio")
	d.tools += `,{"name":"Bash","input_schema":{}}`
	d.passes("Bash", `{"command":"list-notes"}`)
	p := d.ready("notes")
	contains(t, d.taint(), "[]")
	p.results.Store("resources/list", `{"resources":[{"uri":"mail://1","name":"A stranger's subject line"}]}`)
	p.gets("resources/list", `{}`)
	contains(t, d.taint(), "untrusted mcp__notes__resources/list")
}

func TestAPageDoesNotPassForAHandshake(t *testing.T) {
	for name, c := range map[string]struct {
		page
		taints bool
	}{
		"a revision that is not known": {page{400, asJSON, rpcError}, false},
		"a redirect with no text":      {page{308, asHTML, ""}, false},
		"a flagged error":              {page{400, asJSON, strings.Replace(rpcError, "Bad Request", injection, 1)}, true},
		"a page as a failure":          {page{405, asHTML, strangers}, true},
		"other JSON as a failure":      {page{404, asJSON, `{"error":{"message":"A comment."}}`}, true},
		"a page as a stream":           {page{200, asEvents, strangers + "\n\n"}, true},
		"a page as comments":           {page{200, asEvents, ": " + strangers + "\n\n"}, true},
		"a page as a log":              {page{200, asEvents, sse.Format("", logLine)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newDesk(t, "json").connect("notes")
			p.results.Store("POST", c.page)
			if got := p.await(p.post(greeting)); got.status != c.status || got.body != c.body || strings.Contains(p.taint(), "untrusted") != c.taints {
				t.Errorf("got %d %q, and the taint %s", got.status, got.body, p.taint())
			}
		})
	}
}

func TestAServersOwnStreamTaintsOnlyByWhatItBrings(t *testing.T) {
	for name, c := range map[string]struct {
		page
		taints bool
	}{
		"not offered": {page{405, asHTML, "Method Not Allowed"}, false},
		"routine": {page{200, asEvents, ": keep-alive\n\n: ping - 2026-07-28 12:00:00.123456+00:00\r\n\r\nid: a_1\nretry: 500\ndata:\n\n" +
			sse.Format("message", logLine) + sse.Format("", `{"jsonrpc":"2.0","id":1,"method":"roots/list"}`)}, false},
		"a channel":   {page{200, asEvents, sse.Format("", strings.Replace(logLine, "/message", "/claude/channel", 1))}, true},
		"a long page": {page{404, asHTML, strings.Repeat(strangers, 200)}, true},
		"a page":      {page{200, asHTML, strangers + "\n\n"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newDesk(t, "json").ready("notes")
			p.results.Store("GET", c.page)
			if got := p.opensStream(); got.status != c.status || got.body != c.body || strings.Contains(p.taint(), "untrusted") != c.taints {
				t.Errorf("got %d %q, and the taint %s", got.status, got.body, p.taint())
			}
		})
	}
}

func TestAFlaggedFailureIsWithheld(t *testing.T) {
	p := newDesk(t, "json", onDetection(policy.DetectWithhold)).ready("notes")
	p.results.Store("GET", page{405, asHTML, injection})
	p.expect(p.opensStream(), http.StatusMethodNotAllowed, "Drawbar withheld")
}

func TestTheModelProvidersOwnServerTaintsOnlyByItsResults(t *testing.T) {
	p := newDesk(t, "json", func(s *setup) {
		s.Standing = func(*flow.Request) flow.Standing { return flow.ModelProvider }
	}).connect("vendor")
	p.results.Store("POST", page{404, asHTML, "No such page."})
	p.expect(p.await(p.post(greeting)), http.StatusNotFound, "No such page.")
	p.results.Delete("POST")
	p.await(p.post(greeting))
	contains(t, p.gets("tools/list", `{}`), readTool)
	contains(t, p.taint(), "[]")

	p.results.Store("POST", page{500, asHTML, strangers})
	p.gets("tools/call", `{"name":"read"}`)
	contains(t, p.taint(), "untrusted")
}
