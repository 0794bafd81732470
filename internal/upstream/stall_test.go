package upstream

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"drawbar/internal/fakenet"
)

// A stalling network leads, in memory, to a server that stops at some point. With none, the dial itself stalls.
type stalling struct {
	Network
	serve func(net.Conn)
}

func (s stalling) Dial(ctx context.Context, _ string, _ func(netip.Addr) error) (net.Conn, error) {
	if s.serve == nil {
		<-ctx.Done()
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: ctx.Err()}
	}
	ours, theirs := net.Pipe()
	go func() {
		s.serve(theirs)
		_, _ = io.Copy(io.Discard, theirs)
	}()
	return ours, nil
}

func TestAConnectionThatStallsIsGivenUpAndTheStepIsNamed(t *testing.T) {
	authority, root := fakenet.Authority(t)
	leaf, err := authority.Issue("a.example")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		want  string
		after time.Duration
		serve func(net.Conn)
	}{
		{"dial tcp", 30 * time.Second, nil},
		{"TLS handshake timeout", 30 * time.Second, func(net.Conn) {}},
		{"connection lost", 45 * time.Second, func(conn net.Conn) { // HTTP/2, with no answer even to a ping
			_ = tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{*leaf}, NextProtos: []string{"h2"}}).Handshake()
		}},
	} {
		now := time.Now()
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(now)) // for the certificate to be valid
			options := trusting(&fakenet.Internet{Root: root})
			options.Network = stalling{serve: c.serve}
			_, err := get(New(options), "https://a.example/", Reach{})
			if err == nil || !strings.Contains(err.Error(), c.want) || time.Since(now).Round(time.Second) != c.after {
				t.Errorf("after %s: %v; want %q after %s", time.Since(now), err, c.want, c.after)
			}
		})
	}
}

func TestAServerMayTakeAnHourToAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := New(Options{Network: stalling{serve: func(conn net.Conn) {
			_, _ = conn.Read(make([]byte, http.DefaultMaxHeaderBytes))
			for _, part := range []string{"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 4\r\n\r\nla", "te"} {
				time.Sleep(time.Hour)
				_, _ = io.WriteString(conn, part)
			}
		}}})
		if got, err := get(client, "http://a.example/", Reach{}); got != "late" {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
