package proxy

import (
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"drawbar/internal/flow"
)

const (
	drainIdle  = 2 * time.Second
	drainTotal = time.Minute
)

var notInPath = regexp.MustCompile(`[^\w\-.~!$&'()*+,;=:@\[\]%/]+`)

// A server may stop reading a query at these, and miss a "dryRun" that we saw. HTTP/2 lets a space through.
var endsQuery = strings.NewReplacer("#", "%23", " ", "%20")

// newReverseProxy strips hop-by-hop headers before the gate looks, so that the gate
// judges exactly what is sent. It streams replies, and aborts one that breaks.
func newReverseProxy(gate http.RoundTripper) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport:      gate,
		Rewrite:        keepAsSent,
		BufferPool:     buffers{},
		ErrorLog:       silent,
		ModifyResponse: divertPhrased,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if reply, ok := errors.AsType[*phrasedReply](err); ok {
				reply.write(w, r)
				return
			}
			http.Error(w, "Drawbar could not relay this request: "+err.Error(), http.StatusBadGateway)
		},
	}
}

// keepAsSent undoes what ReverseProxy does for a server's front end.
func keepAsSent(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery, r.Out.Trailer = r.In.URL.RawQuery, r.In.Trailer
	for _, name := range [...]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
	if carriesHTTP(r.Out.Header.Get("Upgrade")) {
		for _, name := range [...]string{"Upgrade", "Connection", "Http2-Settings"} {
			r.Out.Header.Del(name)
		}
	}
}

// carriesHTTP reports whether an upgrade would let further requests pass unseen.
// Such an offer is optional, so the request goes on without it.
func carriesHTTP(upgrade string) bool {
	for protocol := range strings.SplitSeq(strings.ToLower(upgrade), ",") {
		switch name, _, _ := strings.Cut(strings.TrimSpace(protocol), "/"); name {
		case "h2c", "h2", "http", "tls":
			return true
		}
	}
	return false
}

func (s *Server) forward(w http.ResponseWriter, r *http.Request, target flow.Target) {
	if r.URL.Opaque != "" || r.URL.Path != "" && r.URL.Path[0] != '/' {
		s.reject(w, target.Addr(), http.StatusBadRequest, errors.New("the request's path does not start with a slash"))
		return
	}
	r.URL.Scheme, r.URL.Host, r.URL.User = target.Scheme(), target.String(), nil
	// net/url drops a raw path that holds such a byte, and with it the difference between "/" and "%2F".
	r.URL.RawPath = notInPath.ReplaceAllStringFunc(r.URL.RawPath, url.PathEscape)
	r.URL.RawQuery = endsQuery.Replace(r.URL.RawQuery)
	w.Header()["Content-Type"] = nil // or net/http would guess one that the server did not send

	if r.ProtoMajor == 2 {
		growStack(0)
	}
	if r.ContentLength == 0 {
		s.reverse.ServeHTTP(w, r)
		return
	}
	control := http.NewResponseController(w)
	// Without this, HTTP/1 closes the request's body at the reply's first byte.
	_ = control.EnableFullDuplex()
	sent := &clientBody{source: r.Body}
	inner := *r
	inner.Body = sent
	s.reverse.ServeHTTP(w, &inner)
	// gRPC's status is in the trailers, which draining would hold up.
	if !sent.ended.Load() && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
		sent.drain(control)
	}
}

// growStack has a request's new goroutine copy its stack once, while it is shallow, and not twice from deep in the gate.
//
//go:noinline
func growStack(i int) byte {
	var frame [16 << 10]byte
	return frame[i]
}

// A clientBody is a request's body that the handler can take back.
type clientBody struct {
	mu     sync.Mutex
	source io.Reader
	ended  atomic.Bool
}

func (b *clientBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n, err := b.source.Read(p)
	if err != nil {
		b.ended.Store(true)
	}
	return n, err
}

func (b *clientBody) Close() error { return nil }

// drain discards the rest. Many clients read no reply until they have sent everything,
// so closing on them would turn our refusal into a broken pipe.
func (b *clientBody) drain(control *http.ResponseController) {
	_ = control.Flush()
	discard := buffers{}.Get()
	defer buffers{}.Put(discard)
	for giveUp := time.Now().Add(drainTotal); time.Now().Before(giveUp); {
		_ = control.SetReadDeadline(time.Now().Add(drainIdle))
		if _, err := b.Read(discard); errors.Is(err, io.EOF) {
			_ = control.SetReadDeadline(time.Time{})
			return
		} else if err != nil {
			break
		}
	}
	// What follows on an HTTP/1 connection is the rest of this body, not a request.
	if conn, _, err := control.Hijack(); err == nil {
		_ = conn.Close()
	}
}

const bufferSize = 32 << 10

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

type buffers struct{}

func (buffers) Get() []byte  { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(b []byte) { bufferPool.Put((*[bufferSize]byte)(b)) }
