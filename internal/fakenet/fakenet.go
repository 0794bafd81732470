// Package fakenet is an internet for tests: every name and address leads to one
// handler on loopback, and nothing else is ever looked up or dialled.
package fakenet

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"testing"

	"drawbar/internal/ca"
)

// OwnAddress is the fake machine's public address.
var OwnAddress = netip.MustParseAddr("203.0.113.99")

// An Internet serves plain HTTP on port 80 and TLS on every other port.
type Internet struct {
	// Root signs the servers' certificates.
	Root *x509.Certificate
	// TLSAddr and PlainAddr are where the handler really listens.
	TLSAddr, PlainAddr string

	mu      sync.Mutex
	names   map[string]netip.Addr
	lookups []string
}

// New starts serving handler until the test ends.
func New(t testing.TB, handler http.Handler) *Internet {
	t.Helper()
	authority, root := Authority(t)
	server := &http.Server{
		Handler: handler, ErrorLog: log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{NextProtos: []string{"h2", "http/1.1"}, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if hello.ServerName == "" {
				return authority.Issue("127.0.0.1")
			}
			return authority.Issue(hello.ServerName)
		}},
	}
	t.Cleanup(func() { _ = server.Close() })
	secure, plain := tls.NewListener(Listen(t), server.TLSConfig.Clone()), Listen(t)
	go func() { _ = server.Serve(secure) }()
	go func() { _ = server.Serve(plain) }()
	return &Internet{Root: root, TLSAddr: secure.Addr().String(), PlainAddr: plain.Addr().String(), names: map[string]netip.Addr{}}
}

// Authority returns a new CA and its certificate.
func Authority(t testing.TB) (*ca.Authority, *x509.Certificate) {
	t.Helper()
	authority, err := ca.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	block, _ := pem.Decode(authority.PEM())
	root, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		t.Fatal(err)
	}
	return authority, root
}

// Listen returns a listener on loopback that lasts until the test ends.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// Point makes name resolve to address. Other names resolve to a public one.
func (i *Internet) Point(name, address string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.names[name] = netip.MustParseAddr(address)
}

// Lookups lists every "host:port" that a dial was asked for.
func (i *Internet) Lookups() []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.lookups)
}

// Dial implements upstream.Network.
func (i *Internet) Dial(ctx context.Context, address string, vet func(netip.Addr) error) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	i.mu.Lock()
	i.lookups = append(i.lookups, address)
	ip, pointed := i.names[host]
	i.mu.Unlock()
	if !pointed {
		if ip, err = netip.ParseAddr(host); err != nil {
			ip = netip.MustParseAddr("203.0.113.1")
		}
	}
	if err := vet(ip); err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err}
	}
	if port == "80" {
		return new(net.Dialer).DialContext(ctx, "tcp", i.PlainAddr)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", i.TLSAddr)
}

// Own implements upstream.Network.
func (*Internet) Own() ([]netip.Addr, error) { return []netip.Addr{OwnAddress}, nil }
