package proxy

import (
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"drawbar/internal/fakenet"
)

func TestConnectServerNameAndHostMustAgree(t *testing.T) {
	r := newRig(t, "", describe)
	if err := r.secure(r.tunnel("a.example:443"), "b.example").Handshake(); err == nil {
		t.Error("another server name was accepted")
	}
	for request, want := range map[string]int{
		"GET / HTTP/1.1\r\nHost: a.example\r\n\r\n":                     200,
		"GET / HTTP/1.1\r\nHost: A.EXAMPLE:443\r\n\r\n":                 200,
		"GET / HTTP/1.1\r\nHost: b.example\r\n\r\n":                     400,
		"GET / HTTP/1.1\r\nHost: a.example:8443\r\n\r\n":                400,
		"GET / HTTP/1.1\r\nHost: a.example\r\nHost: b.example\r\n\r\n":  400,
		"GET https://b.example/ HTTP/1.1\r\nHost: a.example\r\n\r\n":    400,
		"GET https:opaque HTTP/1.1\r\nHost: a.example\r\n\r\n":          400,
		"CONNECT a.example:443 HTTP/1.1\r\nHost: a.example:443\r\n\r\n": 400,
	} {
		if status, text := r.exchange(r.secure(r.tunnel("a.example:443"), "a.example"), request); status != want {
			t.Errorf("%q: got %d %s", request, status, text)
		}
	}
}

func TestPlainHTTPWorksWithAndWithoutATunnel(t *testing.T) {
	r := newRig(t, "", describe)
	_, direct := r.exchange(r.dial(), "GET http://a.example/x HTTP/1.1\r\nHost: b.example\r\n\r\n")
	_, tunnelled := r.exchange(r.tunnel("a.example:80"), "GET /x HTTP/1.1\r\nHost: a.example\r\n\r\n")
	if direct != "a.example /x\n" || tunnelled != direct {
		t.Errorf("got %q and %q", direct, tunnelled)
	}
}

func TestATunnelCarriesNothingButHTTP(t *testing.T) {
	r := newRig(t, "", describe)
	conn := r.tunnel("a.example:22")
	_, _ = io.WriteString(conn, "SSH-2.0-OpenSSH_9.2\r\n")
	if reply, _ := io.ReadAll(conn); len(reply) > 0 || !strings.Contains((<-r.rejected).Error(), "only HTTP") {
		t.Errorf("got %q", reply)
	}
}

func TestAClientThatIgnoresTheProxyIsServedForTheNameThatItLookedUp(t *testing.T) {
	r := newRig(t, "", describe)
	listener := fakenet.Listen(t)
	go r.server.ServeDirect(listener, func(netip.Addr) string { return "a.example" })
	for host, want := range map[string]int{"a.example": 200, "b.example": 400} {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		if status, text := r.exchange(r.secure(conn, "a.example"), "GET / HTTP/1.1\r\nHost: "+host+"\r\nConnection: close\r\n\r\n"); status != want {
			t.Errorf("%s: got %d %s", host, status, text)
		}
	}
}

func TestTheTokenIsRequiredAndGoesNoFurther(t *testing.T) {
	r := newRig(t, "secret", describe)
	for header, want := range map[string]int{"": 407, "Proxy-Authorization: Basic eDp3cm9uZw==\r\n": 407, "Proxy-Authorization: Basic eDpzZWNyZXQ=\r\n": 200} {
		status, text := r.exchange(r.dial(), "GET http://a.example/ HTTP/1.1\r\nHost: a.example\r\n"+header+"\r\n")
		if status != want || strings.Contains(text, "Basic") {
			t.Errorf("%q: got %d %s", header, status, text)
		}
	}
	if status, _ := r.exchange(r.dial(), "CONNECT a.example:443 HTTP/1.1\r\nHost: a.example:443\r\n\r\n"); status != http.StatusProxyAuthRequired {
		t.Errorf("CONNECT gave %d", status)
	}
}

func TestARelayCarriesBothDirectionsPastAHalfClose(t *testing.T) {
	far, near := fakenet.Listen(t), fakenet.Listen(t)
	go Accept(far, func(conn net.Conn) {
		question, _ := io.ReadAll(conn)
		_, _ = conn.Write(append(question, '!'))
		_ = conn.Close()
	})
	go Relay(near, func() (net.Conn, error) { return net.Dial("tcp", far.Addr().String()) })
	conn, err := net.Dial("tcp", near.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "hello")
	_ = closeWrite(conn)
	if got, err := io.ReadAll(conn); string(got) != "hello!" {
		t.Errorf("got %q, %v", got, err)
	}
}
