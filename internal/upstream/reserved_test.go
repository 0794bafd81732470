package upstream

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"

	"drawbar/internal/fakenet"
	"drawbar/internal/flow"
)

func TestNoReachOrRouteLeadsToAReservedPort(t *testing.T) {
	reserved := ReservedIn(t.TempDir())
	listener, err := reserved.Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var served atomic.Int32
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served.Add(1) }))
	}()
	at := listener.Addr().String()
	_, port, _ := net.SplitHostPort(at)
	client := New(Options{Reserved: reserved, ConnectTo: []Reroute{{From: flow.HostPattern{Host: "routed.example"}, To: at}}})

	for url, reach := range map[string]Reach{
		"http://" + at:                  {Any: true},
		"http://localhost:" + port:      {Any: true},
		"http://0.0.0.0:" + port:        {Any: true},
		"http://pinned.example:" + port: {Address: netip.MustParseAddr("127.0.0.1")},
		"http://routed.example":         {},
	} {
		if _, err := get(client, url, reach); !errors.Is(err, ErrReserved) {
			t.Errorf("%s: got %v", url, err)
		}
	}
	if _, err := client.Dial(t.Context(), flow.Target{Host: "routed.example", Port: 22}, Reach{}); !errors.Is(err, ErrReserved) {
		t.Errorf("a bare connection got %v", err)
	}
	if served.Load() != 0 {
		t.Errorf("%d requests arrived", served.Load())
	}
	if _, err := get(client, "http://"+fakenet.New(t, http.HandlerFunc(hello)).PlainAddr, Reach{Any: true}); err != nil {
		t.Errorf("another port: %v", err)
	}
}

func TestAPortIsReservedOnlyWhileItsListenerLives(t *testing.T) {
	reserved := ReservedIn(t.TempDir())
	listener, err := reserved.Listen(0)
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
	if _, err := reserved.Listen(port); err == nil {
		t.Error("a second listener got port " + strconv.Itoa(int(port)))
	}
	if err := reserved.Check(port); !errors.Is(err, ErrReserved) {
		t.Errorf("while it listens: %v", err)
	}
	if err := ReservedIn(t.TempDir()).Check(port); errors.Is(err, ErrReserved) != (runtime.GOOS == "linux") {
		t.Errorf("from another state folder: %v", err)
	}
	if err := errors.Join(listener.Close(), reserved.Check(port)); err != nil {
		t.Errorf("once closed: %v", err)
	}
	if err := errors.Join(os.WriteFile(reserved.path(port), nil, 0o600), reserved.Check(port)); err != nil {
		t.Errorf("with the file that a killed one leaves: %v", err)
	}
}
