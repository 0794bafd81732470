package gate

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/sse"
	"drawbar/internal/trace"
)

// A relay is the MCP in one HTTP request.
type relay struct {
	post   *mcp.Post
	server serverID
	link   *link  // once the messages have been judged
	body   []byte // to send in place of the client's, if any
}

// inspectMCP recognises streamable HTTP. Its messages are judged once the request may go to its host.
func (g *Gate) inspectMCP(x *exchange) {
	if x.turn != nil || x.facts.Unread != nil {
		return
	}
	r := x.request
	atServer, known := g.servers.at(r)
	post, err := mcp.ReadRequest(r, atServer)
	if x.facts.Unread = err; post == nil {
		return
	}
	id := serverID{mcp.Reached(r), remote}
	if x.relay == nil {
		x.relay = &relay{post: post, server: id}
	}
	envelope := *r
	envelope.Length = 0
	x.facts.MCP = flow.MCP{
		Server: id.shown(g.hide), Carrier: known || r.URL.RawQuery == "" && g.Pins.Has(id.pin()),
		TokenOf: g.ownerOfToken(id, append(payload(&envelope), strings.Join(r.Header["Authorization"], "\n")...)),
	}
	if x.facts.MCP.Carrier && len(x.facts.Carried) > 0 {
		x.facts.Carried = g.leads.carriedBy(payload(&envelope))
	}
}

// at reports whether a server has answered at r's path, and whether it has with r's query too.
func (all *mcpServers) at(r *flow.Request) (path, query bool) {
	servers := all.list()
	if len(servers) == 0 {
		return false, false
	}
	reached := mcp.Reached(r)
	for _, s := range servers {
		if s.way == remote && s.Place == reached.Place && s.answered.Load() {
			path, query = true, query || s.Server == reached
		}
	}
	return path, query
}

// relayMCP judges the request's messages. It returns our own reply if nothing is to be sent.
func (g *Gate) relayMCP(x *exchange) *http.Response {
	s, err := g.servers.open(x.relay.server)
	if err != nil {
		return g.fail(x, http.StatusServiceUnavailable, err)
	}
	l := g.newLink(s)
	l.carrier, l.session, x.relay.link = x, x.request.Header.Get(mcp.SessionHeader), l
	verdict, passed := l.fromClient(x.ctx, x.relay.post.Messages, x.relay.post.Batch)
	if passed {
		return nil
	}
	reply := flow.TextReply(http.StatusForbidden, verdict.Note)
	if verdict.Back != nil {
		reply = flow.Reply{Status: http.StatusOK, ContentType: "application/json", Body: verdict.Back}
	} else if x.relay.body = verdict.Onward; verdict.Onward != nil { // the server is told that it gets no answer
		return nil
	}
	g.finish(x, trace.RequestDone{Status: reply.Status, Refused: true})
	return x.respond(reply)
}

// guardMCP puts the gate between a server's successful reply and the client.
func (g *Gate) guardMCP(x *exchange, reply *http.Response) error {
	l := x.relay.link
	l.server.claim(g.tokensIn(x.request.Header))
	if !hasContent(reply) {
		return nil
	}
	if err := decode(reply); err != nil {
		return err
	}
	forgetLength(reply)
	// Clients look for a word anywhere in the header, and some take any reply to a GET for a stream.
	kind := strings.ToLower(strings.Join(reply.Header["Content-Type"], ","))
	if strings.Contains(kind, "text/event-stream") || x.request.Method == http.MethodGet {
		reply.Header.Set("Content-Type", "text/event-stream")
		reply.Body = &guardedEvents{Closer: reply.Body, link: l, events: sse.NewReader(reply.Body)}
		return nil
	}
	var verdict mcp.Verdict
	if len(l.pending) > 0 { // or else it is a word such as "Accepted"
		data, err := mcp.ReadAll(reply.Body)
		if err == nil {
			verdict, err = l.judge(x.ctx, mcp.FromServer, data)
		}
		if err != nil {
			return err
		}
		if verdict.Onward == nil {
			return errors.New("it holds no response that can be read")
		}
	}
	reply.Body = readCloser{bytes.NewReader(verdict.Onward), reply.Body.Close}
	return nil
}

// guardedEvents is a server's stream as the client may have it.
type guardedEvents struct {
	io.Closer
	link   *link
	events *sse.Reader
	ready  string
}

func (e *guardedEvents) Read(p []byte) (int, error) {
	for e.ready == "" {
		event, err := e.events.Next()
		if err != nil {
			return 0, err
		}
		if e.ready = event.Raw; strings.TrimSpace(event.Data) == "" { // a comment, or an id to resume from
			break
		}
		verdict, err := e.link.judge(e.link.carrier.ctx, mcp.FromServer, []byte(event.Data))
		if err != nil {
			e.ready = ""
			return 0, err
		}
		if string(verdict.Onward) != event.Data {
			e.ready = event.With(event.Name, string(verdict.Onward)) // it keeps its id
		}
	}
	n := copy(p, e.ready)
	e.ready = e.ready[n:]
	return n, nil
}
