package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"time"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/upstream"
)

// headStart leaves the processors to sending a turn, before its scan takes one.
const headStart = 10 * time.Millisecond

var errNotAllowed = errors.New("the host is not allowed")

// send forwards the client's request as decided, and returns the reply for the client.
func (g *Gate) send(x *exchange, decision policy.Decision) (*http.Response, error) {
	out := x.http.WithContext(x.sendingContext())
	switch x.addEdits(decision); {
	case !x.edits.Empty():
		if err := x.edit(out); err != nil {
			return nil, err
		}
	case x.relay != nil && x.relay.body != nil:
		x.replaceBody(out, x.relay.body)
	case out.ContentLength != 0:
		x.setBody(out, x.spool.Original())
	}
	if x.registry != nil && x.registry.Filters() {
		out.Header = x.registry.Prepare(out.Header)
	}
	x.keepSent(out)
	if x.turn != nil {
		defer g.noteSpans(x, decision.Withhold, headStart)()
	}
	reply, err := g.recallOrTransmit(x, out, decision)
	if err != nil {
		return nil, err
	}
	if offered := x.request.Upgrade(); reply.StatusCode == http.StatusSwitchingProtocols &&
		(offered == "" || !strings.EqualFold(offered, (&flow.Request{Header: reply.Header}).Upgrade())) {
		_ = reply.Body.Close()
		return nil, errors.New("the server switched to a protocol that was not offered")
	}
	if len(decision.Withhold) > 0 {
		g.explainRejection(x, reply, decision.Withhold)
	}
	if x.registry != nil {
		if err := g.guardSupply(x, reply); err != nil {
			_ = reply.Body.Close()
			return nil, err
		}
	}
	if x.relay == nil {
		g.learnReply(x, reply)
		g.watchForEndpoint(x, reply)
	} else if err := g.guardMCP(x, reply); err != nil {
		_ = reply.Body.Close()
		return nil, fmt.Errorf("the MCP server's reply cannot be inspected: %w", err)
	}
	if x.turn != nil {
		if err := g.guardReply(x, reply); err != nil {
			_ = reply.Body.Close()
			return nil, fmt.Errorf("the model's reply cannot be inspected: %w", err)
		}
	}
	g.recordAtClose(x, reply)
	return reply, nil
}

func (x *exchange) sendingContext() context.Context {
	changes := slices.ContainsFunc(x.facts.Operations, func(op flow.Operation) bool { return op.Effect != flow.Read })
	if changes || x.turn == nil && x.request.Method != http.MethodGet && x.request.Method != http.MethodHead {
		return upstream.Once(untraced{x.ctx})
	}
	return untraced{x.ctx}
}

func (x *exchange) setBody(out *http.Request, content io.Reader) {
	whole, ok := content.(*bytes.Reader)
	if !ok {
		out.Body = io.NopCloser(forwarded{content, x})
		return
	}
	// net/http writes a body that it knows to be in memory together with the headers,
	// and can send it again when a kept connection turns out to be closed.
	x.sent.Store(whole.Size())
	out.GetBody = func() (io.ReadCloser, error) {
		again := *whole
		return io.NopCloser(&again), nil
	}
	out.Body, _ = out.GetBody()
}

// forwarded is a body that is read from the client as it is sent.
type forwarded struct {
	io.Reader
	x *exchange
}

func (f forwarded) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	f.x.sent.Add(int64(n))
	if err != nil && !errors.Is(err, io.EOF) {
		broken := err
		f.x.clientErr.Store(&broken)
	}
	return n, err
}

// untraced keeps the server's interim replies from the client. They would not be masked,
// and after the transport's own "100 Continue" a second one makes Node send its body twice.
type untraced struct{ context.Context }

func (u untraced) Value(key any) any {
	value := u.Context.Value(key)
	if _, ok := value.(*httptrace.ClientTrace); ok {
		return nil
	}
	return value
}

func hasContent(reply *http.Response) bool {
	switch reply.StatusCode {
	case http.StatusSwitchingProtocols, http.StatusNoContent, http.StatusNotModified:
		return false
	}
	return reply.ContentLength != 0 && reply.Request.Method != http.MethodHead
}

// decode undoes the reply's Content-Encoding as it is read.
func decode(reply *http.Response) error {
	codings := body.Codings(reply.Header)
	if len(codings) == 0 {
		return nil
	}
	raw := reply.Body
	decoded, err := body.Decode(raw, codings)
	if err != nil {
		return err
	}
	reply.Body = readCloser{decoded, func() error { return errors.Join(raw.Close(), decoded.Close()) }}
	reply.Header.Del("Content-Encoding")
	forgetLength(reply)
	return nil
}

func forgetLength(reply *http.Response) {
	reply.Header.Del("Content-Length")
	reply.ContentLength = -1
}

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }
