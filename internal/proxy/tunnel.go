package proxy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/platform"
)

// A tunnel is a connection that a client opened to reach one target.
type tunnel struct {
	net.Conn
	target flow.Target
	early  []byte // read from Conn, but not yet by its user
}

func (t *tunnel) Read(p []byte) (int, error) {
	if len(t.early) == 0 {
		return t.Conn.Read(p)
	}
	n := copy(p, t.early)
	t.early = t.early[n:]
	return n, nil
}

// CloseWrite lets an upgraded connection pass on the end of one direction.
func (t *tunnel) CloseWrite() error { return closeWrite(t.Conn) }

type tunnelKey struct{}

func withTunnel(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if t, ok := conn.(*tunnel); ok {
		return context.WithValue(ctx, tunnelKey{}, t)
	}
	return ctx
}

// connect accepts every CONNECT without dialling: the question is asked of the
// request inside, which a person can read, and a refusal there is one that clients show.
func (s *Server) connect(w http.ResponseWriter, r *http.Request) {
	target, err := flow.ParseTarget(r.Host, true)
	if err != nil {
		s.reject(w, r.Host, http.StatusBadRequest, err)
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		s.reject(w, r.Host, http.StatusInternalServerError, err)
		return
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		_ = conn.Close()
		return
	}
	s.intercept(&tunnel{Conn: conn, target: target, early: bytes.Clone(early)})
}

// intercept hands the HTTP inside t to the server, or closes t.
func (s *Server) intercept(t *tunnel) {
	defer context.AfterFunc(s.stopping, func() { _ = t.Close() })()
	_ = t.SetDeadline(time.Now().Add(headerTimeout))
	conn, err := s.unwrap(t)
	if err != nil {
		_ = t.Close()
		if !hungUp(err) && s.stopping.Err() == nil {
			s.options.Rejected(t.target.Addr(), err)
		}
		return
	}
	_ = t.SetDeadline(time.Time{})
	s.tunnels.give(conn)
}

// hungUp reports whether the client simply left, as programs do when they exit.
func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || platform.Reset(err)
}

const tlsHandshakeRecord = 0x16

var requestStart = regexp.MustCompile(`^[A-Z]+(-[A-Z]+)*( |-?$)`)

func (s *Server) unwrap(t *tunnel) (net.Conn, error) {
	if len(t.early) == 0 {
		first := make([]byte, 2048)
		n, err := t.Conn.Read(first)
		if err != nil {
			return nil, fmt.Errorf("the client sent nothing, and only HTTP can leave: %w", err)
		}
		t.early = first[:n]
	}
	if t.target.TLS = t.early[0] == tlsHandshakeRecord; !t.target.TLS {
		if !requestStart.Match(t.early) {
			return nil, errors.New("the client does not speak HTTP, and only HTTP can leave")
		}
		return t, nil
	}
	secure := tls.Server(t, s.tls)
	if err := secure.Handshake(); err != nil {
		return nil, fmt.Errorf("TLS with the client failed (it may not trust Drawbar's CA): %w", err)
	}
	return secure, nil
}

func (s *Server) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	target := hello.Conn.(*tunnel).target
	if hello.ServerName == "" {
		return s.options.Issue(target.Host)
	}
	named, err := agree(target, hello.ServerName)
	if err != nil {
		return nil, fmt.Errorf("server name: %w", err)
	}
	return s.options.Issue(named.Host)
}

func (s *Server) serveTunnelled(w http.ResponseWriter, r *http.Request, target flow.Target) {
	named, err := agree(target, cmp.Or(r.Host, target.Addr())) // HTTP/1.0 needs no Host
	switch {
	case r.Method == http.MethodConnect:
		s.reject(w, target.Addr(), http.StatusBadRequest, errors.New("a tunnel cannot hold another tunnel"))
	case err != nil:
		s.reject(w, target.Addr(), http.StatusBadRequest, fmt.Errorf("Host header: %w", err)) //nolint:staticcheck // the header's name
	default:
		s.forward(w, r, named)
	}
}

// agree returns the target as authority spells it, if that is the target at all.
// Otherwise an allowed host that shares a front end with others would lead to them.
func agree(target flow.Target, authority string) (flow.Target, error) {
	named, err := flow.ParseTarget(authority, target.TLS)
	if err != nil {
		return flow.Target{}, err
	}
	if (&url.URL{Host: authority}).Port() == "" {
		named.Port = target.Port
	}
	if !flow.Exactly(target).Matches(named) {
		return flow.Target{}, fmt.Errorf("%q is not %s, for which the connection was opened", authority, target.Addr())
	}
	return named, nil
}
