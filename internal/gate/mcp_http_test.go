package gate_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/policy"
	"drawbar/internal/sse"
	"drawbar/internal/tool"
	"drawbar/internal/trace"
)

const greeting = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`

func TestTheNetworkRulesComeBeforeMCP(t *testing.T) {
	d := newDesk(t, "json", func(s *setup) { s.Rules.OtherHosts = policy.HostsBlock })
	d.expect(d.do("POST", "https://evil.example/mcp", greeting, "Content-Type", "application/json"), http.StatusForbidden, "not allowed")
	d.expect(d.do("GET", "http://"+mcp.Host+"/", ""), http.StatusBadRequest, "only `drawbar mcp`")
	d.expectReceived(0)
}

func TestOnlyAKnownServerIsSparedTheRuleOfTwo(t *testing.T) {
	state := pinnedIn(t.TempDir())
	newDesk(t, "json", state).ready("notes")
	d := newDesk(t, "json", state)
	d.expose()
	p := d.ready("notes")
	p.url += "?stolen=1"
	p.answered(flow.Deny, greeting)
	d.connect("stranger").answered(flow.Deny, greeting)
}

func TestAGrantedHostIsNotAskedAboutAgainForHousekeeping(t *testing.T) {
	d := newDesk(t, "json", func(s *setup) { s.Rules.Allow = nil })
	p := d.connect("notes")
	p.answered(flow.AllowRun, greeting)
	d.expose()
	contains(t, p.gets("ping", `{}`), `"result"`)
}

func TestOtherUsesOfJSONRPCAreLeftAlone(t *testing.T) {
	r := newRig(t, nil, nil)
	r.expect(r.do("POST", "https://docs.example/", `{"jsonrpc":"2.0","id":1.5,"method":"eth_call"}`, "Content-Type", "application/json"), http.StatusOK, "ok")
	r.expect(r.do("POST", "https://docs.example/register", `{"client_name":"x"}`, "Mcp-Protocol-Version", "2025-11-25"), http.StatusOK, "ok")
}

func TestAResumedStreamIsJudgedAsTheFirstWouldHaveBeen(t *testing.T) {
	d := newDesk(t, "events", entries(tool.Entry{Name: "mcp__*__send", Mode: tool.Deny}))
	p := d.ready("notes")
	p.results.Store("POST", page{200, asEvents, ": wait\nid: 1\ndata:\n\n"})
	d.expect(d.await(p.post(`{"jsonrpc":"2.0","id":"L","method":"tools/list"}`, mcp.SessionHeader, "one")), http.StatusOK, ": wait\nid: 1\ndata:\n\n")

	p.results.Store("GET", page{200, asEvents, "id: 2\n" + sse.Format("", `{"jsonrpc":"2.0","id":"L","result":{"tools":[`+sendTool+`,`+readTool+`]}}`)})
	resume := func(session string) string {
		return d.do("GET", p.url, "", "Accept", "text/event-stream", "Last-Event-ID", "1", mcp.SessionHeader, session).body
	}
	contains(t, resume("one"), "id: 2\n", `"read"`, `not "send"`)
	contains(t, resume("two"), "id: 2\n", "not tools")
}

func TestHeadersThatDisagreeWithTheBodyAreRefused(t *testing.T) {
	p := newDesk(t, "json").ready("notes")
	p.expect(p.await(p.post(p.request("tools/call", `{"name":"read"}`), "Mcp-Name", "send")), http.StatusBadRequest, "another tool")
	p.expect(p.await(p.post(p.request("ping", `{}`), "Mcp-Method", "tools/call")), http.StatusBadRequest, "another method")
	p.expect(p.await(p.post(p.request("tools/call", `{"name":"read"}`), "Mcp-Name", "=?base64?cmVhZA==?=")), http.StatusOK, "result")
}

func TestATokenDoesNotPassToAnotherServer(t *testing.T) {
	const token = "made-up-token-for-notes"
	d := newDesk(t, "json")
	notes, other := d.ready("notes"), d.ready("other")
	for range 2 {
		d.expect(d.await(notes.post(greeting, "Authorization", "Bearer "+token)), http.StatusOK, "result")
	}
	d.expect(d.await(other.post(greeting, "Authorization", "bearer "+token)), http.StatusUnavailableForLegalReasons, "credential for the MCP server "+notes.url)
	contains(t, other.gets("tools/call", sending(token)), "may not be sent")
	d.way = "stdio"
	contains(t, d.ready("local").gets("tools/call", sending(token)), "may not be sent")
	d.expect(d.await(other.post(greeting, "Authorization", "Bearer made-up-token-for-other")), http.StatusOK, "result")
}

func TestAPageThatIsFetchedAsIfItWereMCPStillCountsAsRead(t *testing.T) {
	d := newDesk(t, "json", entries(tool.Entry{Name: "mcp__*", Labels: new(flow.Labels)}))
	d.do("GET", "https://docs.example/page", "", "Accept", "text/event-stream", mcp.SessionHeader, "one")
	contains(t, fmt.Sprint(recorded[trace.Tainted](d.rig)), "untrusted docs.example/page")
}

func TestAStreamThatIsNotMCPIsNeitherHeldNorChanged(t *testing.T) {
	more := make(chan string)
	r := newRig(t, nil, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for text, open := "", true; open; text, open = <-more {
			fmt.Fprint(w, text)
			w.(http.Flusher).Flush()
		}
	})
	defer close(more)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://docs.example/feed", nil)
	reply, err := r.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	for _, text := range []string{"event: a\n", "data: no JSON\n\n"} {
		more <- text
		got := make([]byte, len(text))
		if _, err := io.ReadFull(reply.Body, got); err != nil || string(got) != text {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
