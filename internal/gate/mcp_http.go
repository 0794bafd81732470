package gate

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/trace"
)

// A relay is the MCP in one HTTP request.
type relay struct {
	post    *mcp.Post
	server  serverID
	session string
	apart   bool   // its responses come on a stream that is already open
	link    *link  // once the messages have been judged
	body    []byte // to send in place of the client's, if any
}

// inspectMCP recognises streamable HTTP. Its messages are judged once the request may go to its host.
func (g *Gate) inspectMCP(x *exchange) {
	if x.turn != nil || x.facts.Unread != nil {
		return
	}
	r := x.request
	atServer, known := g.servers.at(r)
	var named *mcpServer // as its endpoint
	if !atServer && g.servers.endpoints.Len() > 0 {
		named, _ = g.servers.endpoints.Get(endpointOf(r))
	}
	post, err := mcp.ReadRequest(r, atServer || named != nil)
	if x.facts.Unread = err; post == nil {
		return
	}
	id, session := serverID{mcp.Reached(r), remote}, r.Header.Get(mcp.SessionHeader)
	if named != nil {
		id, session, known = named.serverID, endpointOf(r), named.answered.Load()
	}
	if x.relay == nil {
		x.relay = &relay{post: post, server: id, session: session, apart: named != nil}
	}
	envelope := *r
	envelope.Length = 0
	x.facts.MCP = flow.MCP{
		Server: id.shown(g.hide), Carrier: known || (r.URL.RawQuery == "" || named != nil) && g.Pins.Has(id.pin()),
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
		if s.way == remote && s.SharesPlace(reached) && s.answered.Load() {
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
	l.carrier, l.session, x.relay.link = x, x.relay.session, l
	verdict, passed := l.fromClient(x.ctx, x.relay.post.Messages, x.relay.post.Batch)
	if passed {
		return nil
	}
	reply := flow.TextReply(http.StatusForbidden, verdict.Note)
	if verdict.Back != nil && x.relay.apart { // such a client reads only the body of a failure
		reply.ContentType, reply.Body = "application/json", verdict.Back
	} else if verdict.Back != nil {
		reply = flow.Reply{Status: http.StatusOK, ContentType: "application/json", Body: verdict.Back}
	} else if x.relay.body = verdict.Onward; verdict.Onward != nil { // the server is told that it gets no answer
		return nil
	}
	g.finish(x, trace.RequestDone{Status: reply.Status, Refused: true})
	return x.respond(reply)
}
