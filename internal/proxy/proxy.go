// Package proxy is the HTTP transport. It takes connections as a proxy or as if it
// were the server itself, ends their TLS, and hands every request to the gate.
// It never relays a byte that the gate has not seen the request for.
package proxy

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"time"

	"drawbar/internal/flow"
)

const (
	maxHeaderBytes = 1 << 20
	headerTimeout  = time.Minute
	// Longer than common clients keep a connection, so that they close it, not we.
	idleTimeout = 15 * time.Minute
)

// Options is what a server needs.
type Options struct {
	// Gate gets each request, with a URL whose scheme and host are its target.
	Gate http.RoundTripper
	// Issue returns a certificate for a host.
	Issue func(host string) (*tls.Certificate, error)
	// Rejected hears of what never became a request for the gate.
	Rejected func(host string, why error)
	// Token, if set, is the password that proxy clients must give.
	Token string
}

// A Server serves any number of listeners.
type Server struct {
	options  Options
	http     *http.Server
	tls      *tls.Config
	tunnels  *handoff
	reverse  *httputil.ReverseProxy
	stopping context.Context
	stop     context.CancelFunc
}

// New returns a running server with no listeners yet.
func New(options Options) *Server {
	s := &Server{options: options, tunnels: newHandoff()}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.tls = &tls.Config{NextProtos: []string{"h2", "http/1.1", "http/1.0"}, GetCertificate: s.certificate}
	s.reverse = newReverseProxy(options.Gate)
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	s.http = &http.Server{
		Handler:                      s,
		Protocols:                    &protocols,
		ConnContext:                  withTunnel,
		BaseContext:                  func(net.Listener) context.Context { return s.stopping },
		MaxHeaderBytes:               maxHeaderBytes,
		ReadHeaderTimeout:            headerTimeout,
		IdleTimeout:                  idleTimeout,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     silent,
	}
	go func() { _ = s.http.Serve(s.tunnels) }() // ends only when the server is closed
	return s
}

// The standard logger would write over the agent's screen. The gate records what matters.
var silent = log.New(io.Discard, "", 0)

// ServeProxy takes CONNECT and absolute-URL requests on l until the server is closed.
func (s *Server) ServeProxy(l net.Listener) error {
	if err := s.http.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// ServeDirect takes connections from clients that believe l to be the server, until the
// server is closed. HostAt says which host a client meant by the address that it dialled.
func (s *Server) ServeDirect(l net.Listener, hostAt func(netip.Addr) string) {
	defer context.AfterFunc(s.stopping, func() { _ = l.Close() })()
	Accept(l, func(conn net.Conn) {
		at := conn.LocalAddr().(*net.TCPAddr).AddrPort()
		s.intercept(&tunnel{Conn: conn, target: flow.Target{Host: hostAt(at.Addr()), Port: at.Port()}})
	})
}

// Close drops every listener and connection.
func (s *Server) Close() error {
	s.stop()
	return s.http.Close()
}

// ServeHTTP takes the requests of every connection, inside a tunnel or not.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t, tunnelled := r.Context().Value(tunnelKey{}).(*tunnel)
	switch {
	case tunnelled:
		s.serveTunnelled(w, r, t.target)
	case !s.authorised(r):
		w.Header().Set("Proxy-Authenticate", `Basic realm="Drawbar"`)
		s.reject(w, r.Host, http.StatusProxyAuthRequired, errors.New("this proxy needs its token, which `drawbar env` prints"))
	case r.Method == http.MethodConnect:
		s.connect(w, r)
	case !r.URL.IsAbs():
		s.reject(w, r.Host, http.StatusBadRequest, errors.New("this is a proxy: set HTTPS_PROXY to its address"))
	default:
		target, err := flow.TargetOf(r.URL)
		if err != nil {
			s.reject(w, r.Host, http.StatusBadRequest, err)
			return
		}
		s.forward(w, r, target)
	}
}

func (s *Server) authorised(r *http.Request) bool {
	if s.options.Token == "" {
		return true
	}
	offered := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
	_, password, _ := offered.BasicAuth()
	return subtle.ConstantTimeCompare([]byte(password), []byte(s.options.Token)) == 1
}

func (s *Server) reject(w http.ResponseWriter, host string, status int, why error) {
	s.options.Rejected(host, why)
	http.Error(w, "Drawbar refused this request: "+why.Error(), status)
}
