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
)

// guardMCP puts the gate between a server's reply and the client. Each message taints the run, or
// does not, by itself. Any URL can be spoken to as a server is, so other text counts as a page does.
func (g *Gate) guardMCP(x *exchange, reply *http.Response) error {
	l, post := x.relay.link, x.relay.post
	if !post.Asks() && !l.isKnown() || x.service != nil && !post.InHandshake() {
		g.learnReply(x, reply)
	}
	if reply.StatusCode/100 != 2 {
		return l.readFailure(reply)
	}
	l.server.claim(g.tokensIn(x.request.Header))
	if !hasContent(reply) {
		return nil
	}
	if err := decode(reply); err != nil {
		return err
	}
	forgetLength(reply)
	if isStream(reply) || x.request.Method == http.MethodGet { // some clients take any reply to a GET for a stream
		reply.Header.Set("Content-Type", "text/event-stream")
		events := &guardedEvents{link: l, events: sse.NewReader(reply.Body), stray: func() { l.learnStray(reply) }}
		reply.Body = readCloser{events, reply.Body.Close}
		return nil
	}
	var verdict mcp.Verdict
	if len(l.pending) > 0 && !x.relay.apart { // or else it is a word such as "Accepted"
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

// isKnown reports whether the URL has shown itself to be a server's, in this run or an earlier one.
func (l *link) isKnown() bool { return l.server.answered.Load() || l.carrier.facts.MCP.Carrier }

// learnStray notes that the client gets text that is in no message.
func (l *link) learnStray(reply *http.Response) {
	x := l.carrier
	if x.service != nil || !l.isKnown() || x.facts.Standing == flow.ModelProvider && x.relay.post.InHandshake() {
		l.learnReply(x, reply)
		return
	}
	l.learn(x.id, x.settings.Rules.Tools.Of(l.server.ToolName("reply")).Labels&flow.Untrusted, l.server.shown(l.hide))
}

// readFailure spares the failures that are a part of connecting: a server need
// not offer a stream, nor know the revision that the client tries first.
func (l *link) readFailure(reply *http.Response) error {
	x := l.carrier
	if !x.relay.post.InHandshake() || reply.StatusCode == http.StatusSwitchingProtocols || x.facts.Standing == flow.ModelProvider {
		l.learnStray(reply)
		return nil
	}
	if !hasContent(reply) {
		return nil
	}
	if err := decode(reply); err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(reply.Body, mcp.MaxFailure+1))
	if err != nil {
		return err
	}
	reply.Body = readCloser{io.MultiReader(bytes.NewReader(head), reply.Body), reply.Body.Close}
	text, isRPC := mcp.Failure(head)
	if len(head) > mcp.MaxFailure || len(head) > 0 && !isRPC && !l.isKnown() {
		l.learnStray(reply)
	} else if refusal := l.screenText(l.begin(x.ctx), flow.ToolResult, l.server.ToolName("reply"), text); refusal != "" {
		forgetLength(reply)
		reply.Header.Set("Content-Type", "text/plain; charset=utf-8")
		reply.Body = readCloser{strings.NewReader(refusal), reply.Body.Close}
	}
	return nil
}
