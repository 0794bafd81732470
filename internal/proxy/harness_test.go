package proxy

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"drawbar/internal/fakenet"
	"drawbar/internal/flow"
	"drawbar/internal/upstream"
)

// A rig is the proxy before a gate that lets everything through to one handler.
type rig struct {
	*testing.T
	server   *Server
	address  string
	roots    *x509.CertPool
	rejected chan error
}

type openGate struct{ *upstream.Client }

func (g openGate) RoundTrip(r *http.Request) (*http.Response, error) {
	target, _ := flow.TargetOf(r.URL)
	if target.Host == "refused.example" {
		return &http.Response{StatusCode: http.StatusForbidden, ContentLength: 2, Header: http.Header{"Content-Length": {"2"}}, Body: io.NopCloser(strings.NewReader("no"))}, nil
	}
	return g.Send(r, target, upstream.Reach{Any: true})
}

func newRig(t *testing.T, token string, handler http.HandlerFunc) *rig {
	t.Helper()
	internet := fakenet.New(t, handler)
	authority, root := fakenet.Authority(t)
	r := &rig{T: t, roots: x509.NewCertPool(), rejected: make(chan error, 100)}
	r.roots.AddCert(root)
	r.server = New(Options{
		Gate:  openGate{upstream.New(upstream.Options{Network: internet, ExtraCA: []*x509.Certificate{internet.Root}})},
		Issue: authority.Issue, Token: token, Rejected: func(_ string, why error) { r.rejected <- why },
	})
	t.Cleanup(func() { _ = r.server.Close() })
	listener := fakenet.Listen(t)
	r.address = listener.Addr().String()
	go func() { _ = r.server.ServeProxy(listener) }()
	return r
}

func (r *rig) client(h2 bool) *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: r.address}),
		TLSClientConfig: &tls.Config{RootCAs: r.roots}, ForceAttemptHTTP2: h2, DisableCompression: true,
	}}
}

func (r *rig) dial() net.Conn {
	r.Helper()
	conn, err := net.Dial("tcp", r.address)
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = conn.Close() })
	return conn
}

// tunnel returns a connection on which CONNECT has succeeded.
func (r *rig) tunnel(authority string) net.Conn {
	r.Helper()
	conn := r.dial()
	_, _ = io.WriteString(conn, "CONNECT "+authority+" HTTP/1.1\r\nHost: "+authority+"\r\n\r\n")
	if head, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(head, " 200 ") {
		r.Fatalf("CONNECT gave %q, %v", head, err)
	}
	return conn
}

func (r *rig) secure(conn net.Conn, name string) *tls.Conn {
	return tls.Client(conn, &tls.Config{RootCAs: r.roots, ServerName: name})
}

// exchange writes a raw request, and returns the reply's status and body.
func (r *rig) exchange(conn net.Conn, request string) (int, string) {
	r.Helper()
	if _, err := io.WriteString(conn, request); err != nil {
		r.Fatal(err)
	}
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		r.Fatal(err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(text)
}

func describe(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, r.Host+" "+r.RequestURI+"\n")
	_ = r.Header.Write(w)
}
