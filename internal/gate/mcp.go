package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/plain"
)

// A link is one client's connection to one MCP server. Over HTTP it lasts for one request.
type link struct {
	*Gate
	server *mcpServer
	// carrier is that request, and session its Mcp-Session-Id.
	carrier *exchange
	session string

	mu      sync.Mutex
	pending map[jsonrpc.ID]awaited
}

// awaited is a request of the client's that the server has yet to answer.
type awaited struct {
	method string
	name   string      // in the settings
	labels flow.Labels // of the paths that it names
}

// Guard returns the judge for a stdio server whose client is outside the sandbox, and so out of our sight.
func (g *Gate) Guard(server mcp.Server) (mcp.Judge, error) {
	s, err := g.servers.open(serverID{server, guarded})
	if err != nil {
		return nil, err
	}
	return g.newLink(s).judge, nil
}

func (g *Gate) newLink(s *mcpServer) *link {
	return &link{Gate: g, server: s, pending: map[jsonrpc.ID]awaited{}}
}

// hearAppeal answers a bridge. A verdict gives the sandbox nothing that it did not have, since it
// could run the server without one. What an appeal leaves behind applies to bridged servers only,
// or else makes the run stricter.
func (g *Gate) hearAppeal(r *http.Request) *http.Response {
	x := &exchange{http: r}
	appeal, err := mcp.ReadAppeal(r)
	if err != nil {
		return x.respond(flow.TextReply(http.StatusBadRequest, plain.Line(err.Error())))
	}
	s, err := g.servers.open(serverID{appeal.Server, bridged})
	var verdict mcp.Verdict
	if err == nil && len(appeal.Data) > 0 {
		id, fresh := linkID{s, appeal.Connection}, g.newLink(s)
		known, _, _ := g.servers.links.PeekOrAdd(id, fresh)
		g.servers.links.Get(id) // it is in use
		verdict, err = cmp.Or(known, fresh).judge(r.Context(), appeal.From, appeal.Data)
	}
	if err != nil {
		return x.respond(flow.TextReply(http.StatusServiceUnavailable, plain.Line(err.Error())))
	}
	encoded, _ := json.Marshal(verdict) // bytes and text always encode
	return x.respond(flow.Reply{Status: http.StatusOK, ContentType: "application/json", Body: encoded})
}

// judge implements [mcp.Judge].
func (l *link) judge(ctx context.Context, from mcp.Side, data []byte) (verdict mcp.Verdict, err error) {
	l.inFlight.Add(1)
	defer l.inFlight.Add(-1)
	defer func() {
		if fault := recover(); fault != nil {
			verdict, err = mcp.Verdict{}, fmt.Errorf("internal error: %v", fault)
		}
	}()
	messages, batch, err := mcp.Parse(data)
	switch {
	case err != nil:
		verdict = mcp.Unreadable(data, l.unreadable(from, err))
		if from == mcp.FromServer && verdict.Onward != nil {
			l.answered(mcp.IDOf(data))
		}
		return verdict, nil
	case from == mcp.FromClient:
		verdict, _ = l.fromClient(ctx, messages, batch)
		return verdict, nil
	}
	verdicts := make([]mcp.Verdict, len(messages))
	for i, m := range messages {
		verdicts[i] = l.fromServer(ctx, m)
	}
	return mcp.Join(verdicts, batch), nil
}

// unreadable records a message that cannot be judged, and words its refusal.
func (l *link) unreadable(from mcp.Side, err error) string {
	why := plain.Line(plain.Clip(l.hide(err.Error()), 300))
	if l.server.firstFault(from) {
		l.notice("mcp", "stopped a message of "+l.server.Name+"'s "+string(from)+" that cannot be read: "+why)
	}
	return "Drawbar cannot inspect this MCP message: " + why
}

// begin returns the exchange for one decision on a message.
func (l *link) begin(ctx context.Context) *exchange {
	x := &exchange{ctx: ctx, settings: l.settings.Load()}
	if l.carrier != nil {
		x.id, x.request = l.carrier.id, l.carrier.request
	} else {
		x.id, x.request = l.requests.Add(1), &flow.Request{Target: flow.Target{Host: l.server.Name, Port: 80}}
	}
	x.facts.MCP = flow.MCP{Server: l.server.shown(l.hide), Message: true, Blind: l.server.way == guarded}
	return x
}

// expect notes a request before it is sent.
func (l *link) expect(id jsonrpc.ID, request awaited) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, taken := l.pending[id]; taken {
		return fmt.Errorf("the id %v is that of another request that is still unanswered", id.Raw())
	}
	if len(l.pending) == mcp.MaxPending {
		return fmt.Errorf("%d requests are unanswered, which is the limit", mcp.MaxPending)
	}
	l.pending[id] = request
	return nil
}

// answered returns the request that a response is for. A client that resumes a stream gets
// responses, perhaps for the second time, to what it sent on another link.
func (l *link) answered(id jsonrpc.ID) (awaited, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	request, ok := l.pending[id]
	delete(l.pending, id)
	if !ok && l.carrier != nil && l.carrier.request.Method == http.MethodGet {
		return l.server.sent.Get(sentID{flow.DigestOf(l.session), id})
	}
	return request, ok
}
