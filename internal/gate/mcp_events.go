package gate

import (
	"bufio"
	"io"
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/mcp"
	"drawbar/internal/sse"
)

// guardedEvents is a server's stream as the client may have it.
type guardedEvents struct {
	link   *link
	events *sse.Reader
	stray  func() // is called before the client gets text that is in no message
	ready  string
}

func (e *guardedEvents) Read(p []byte) (int, error) {
	for e.ready == "" {
		event, err := e.events.Next()
		if err == nil {
			e.ready, err = e.judge(event)
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, e.ready)
	e.ready = e.ready[n:]
	return n, nil
}

// framing matches a line with no room for prose: a name, an id, or a comment of a word and perhaps the time.
var framing = lazy.Regexp(`^(data|(event|retry)?: ?[\w-]{0,24}[\d :.+TZ-]{0,48}|id: ?\S{0,256})$`)

func isFramed(event sse.Event) bool {
	for line := range strings.FieldsFuncSeq(event.Raw, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if !strings.HasPrefix(line, "data:") && !framing().MatchString(line) {
			return false
		}
	}
	return true
}

func (e *guardedEvents) judge(event sse.Event) (string, error) {
	if !isFramed(event) || event.Name == "endpoint" {
		e.stray()
	}
	if strings.TrimSpace(event.Data) == "" { // a comment, or an id to resume from
		return event.Raw, nil
	}
	if event.Name == "endpoint" && e.link.carrier.request.Method == http.MethodGet && e.link.follow(event.Data) {
		return event.Raw, nil
	}
	verdict, err := e.link.judge(e.link.carrier.ctx, mcp.FromServer, []byte(event.Data))
	if err != nil {
		return "", err
	}
	if string(verdict.Onward) == event.Data {
		return event.Raw, nil
	}
	return event.With(event.Name, string(verdict.Onward)), nil // it keeps its id
}

// In the transport of 2024-11-05, a client opens a stream whose first event says where to post.
// Every response then comes on that stream.
const endpointEvent = "event: endpoint"

// follow makes posts to a URL the link's server's. It reports false if that is not on the same origin.
func (l *link) follow(reference string) bool {
	u, err := l.carrier.http.URL.Parse(strings.TrimSpace(reference))
	if err != nil || len(reference) > maxRoutine || strings.Contains(reference, `"`) { // no message may pass for one
		return false
	}
	if target, err := flow.TargetOf(u); err != nil || target != l.carrier.request.Target {
		return false
	}
	l.session = endpointOf(&flow.Request{Target: l.carrier.request.Target, URL: u})
	l.servers.endpoints.Add(l.session, l.server)
	return true
}

func endpointOf(r *flow.Request) string {
	return r.Target.Scheme() + "://" + r.Target.String() + r.URL.RequestURI()
}

// watchForEndpoint guards a stream that turns out to be of that transport. Any other stays as it is.
// A server whose stream is not recognised lists no tool to us, so none can be called.
func (g *Gate) watchForEndpoint(x *exchange, reply *http.Response) {
	if x.request.Method != http.MethodGet || x.service != nil || !isStream(reply) || reply.ContentLength >= 0 || reply.Header.Get("Content-Encoding") != "" {
		return
	}
	stream := bufio.NewReader(reply.Body)
	reply.Body = readCloser{&lateReader{open: func() io.Reader {
		if startsWith(stream, endpointEvent) || startsWith(stream, strings.Replace(endpointEvent, " ", "", 1)) {
			if s, err := g.servers.open(serverID{mcp.Reached(x.request), remote}); err == nil {
				l := g.newLink(s)
				l.carrier = x
				return &guardedEvents{link: l, events: sse.NewReader(stream), stray: func() {}} // it has counted as a page
			}
		}
		return stream
	}}, reply.Body.Close}
}

// startsWith waits for no byte past the first that differs.
func startsWith(stream *bufio.Reader, prefix string) bool {
	for n := range len(prefix) {
		if head, err := stream.Peek(n + 1); err != nil || head[n] != prefix[n] {
			return false
		}
	}
	return true
}

// A lateReader opens at the first read, so that the reply's headers do not wait for its first event.
type lateReader struct {
	open   func() io.Reader
	opened io.Reader
}

func (r *lateReader) Read(p []byte) (int, error) {
	if r.opened == nil {
		r.opened = r.open()
	}
	return r.opened.Read(p)
}

// isStream looks for the word anywhere in the header, as clients do.
func isStream(reply *http.Response) bool {
	return strings.Contains(strings.ToLower(strings.Join(reply.Header["Content-Type"], ",")), "text/event-stream")
}
