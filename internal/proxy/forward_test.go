package proxy

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
)

func TestARequestArrivesAsItWasSent(t *testing.T) {
	r := newRig(t, "", describe)
	_, got := r.exchange(r.secure(r.tunnel("a.example:443"), "a.example"),
		"GET /a%2Fb//c/../d?x=1;y=%zz&x=0 HTTP/1.1\r\nHost: a.example\r\nX-Forwarded-For: 1.2.3.4\r\n\r\n")
	if want := "a.example /a%2Fb//c/../d?x=1;y=%zz&x=0\nX-Forwarded-For: 1.2.3.4\r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnEscapedSlashSurvivesBytesThatNeedEscaping(t *testing.T) {
	r := newRig(t, "", describe)
	if _, got := r.exchange(r.dial(), "GET http://a.example/a|b/{é}%2Fy HTTP/1.1\r\nHost: a.example\r\n\r\n"); got != "a.example /a%7Cb/%7B%C3%A9%7D%2Fy\n" {
		t.Errorf("got %q", got)
	}
}

func TestHTTP10NeedsNoHost(t *testing.T) {
	r := newRig(t, "", describe)
	conn := tls.Client(r.tunnel("a.example:443"), &tls.Config{RootCAs: r.roots, ServerName: "a.example", NextProtos: []string{"http/1.0"}})
	if _, got := r.exchange(conn, "GET / HTTP/1.0\r\n\r\n"); got != "a.example /\n" {
		t.Errorf("got %q", got)
	}
}

func TestAnUpgradeToUninspectedHTTPIsDropped(t *testing.T) {
	r := newRig(t, "", describe)
	_, got := r.exchange(r.dial(), "GET http://a.example/ HTTP/1.1\r\nHost: a.example\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: foo, H2C\r\nHTTP2-Settings: AA\r\n\r\n")
	if got != "a.example /\n" {
		t.Errorf("the server got %q", got)
	}
}

func TestBothDirectionsStreamAtOnceAndTrailersArrive(t *testing.T) {
	r := newRig(t, "", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Trailer", "Grpc-Status")
		for lines := bufio.NewScanner(request.Body); lines.Scan(); {
			fmt.Fprintln(w, "echo", lines.Text())
			w.(http.Flusher).Flush()
		}
		w.Header().Set("Grpc-Status", request.Trailer.Get("Sum"))
	})
	for _, h2 := range []bool{false, true} {
		in, send := io.Pipe()
		request, _ := http.NewRequest(http.MethodPost, "https://a.example/", in)
		request.Trailer = http.Header{"Sum": {"7"}}
		go fmt.Fprintln(send, 0)
		reply, err := r.client(h2).Do(request)
		if err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewReader(reply.Body)
		for i := range 3 {
			if line, err := lines.ReadString('\n'); line != fmt.Sprintln("echo", i) {
				t.Fatalf("got %q, %v", line, err)
			}
			fmt.Fprintln(send, i+1)
		}
		_ = send.Close()
		_, _ = io.ReadAll(lines)
		_ = reply.Body.Close()
		if reply.Trailer.Get("Grpc-Status") != "7" || (reply.ProtoMajor == 2) != h2 {
			t.Errorf("%s: got trailers %v", reply.Proto, reply.Trailer)
		}
	}
}

func TestABrokenReplyCannotPassForComplete(t *testing.T) {
	r := newRig(t, "", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "data: half\n\n")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	for _, h2 := range []bool{false, true} {
		reply, err := r.client(h2).Get("https://a.example/")
		if err == nil {
			_, err = io.ReadAll(reply.Body)
			_ = reply.Body.Close()
		}
		if err == nil {
			t.Errorf("h2=%v: the reply ended cleanly", h2)
		}
	}
}

func TestAWebSocketPasses(t *testing.T) {
	r := newRig(t, "", func(w http.ResponseWriter, request *http.Request) {
		socket, err := websocket.Accept(w, request, nil)
		if err != nil {
			return
		}
		kind, message, _ := socket.Read(request.Context())
		_ = socket.Write(request.Context(), kind, append(message, '!'))
		_ = socket.Close(websocket.StatusNormalClosure, "")
	})
	socket, _, err := websocket.Dial(t.Context(), "wss://a.example/", &websocket.DialOptions{HTTPClient: r.client(false)}) //nolint:bodyclose // the socket owns it
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.CloseNow() }()
	_ = socket.Write(t.Context(), websocket.MessageText, []byte("hello"))
	if _, got, err := socket.Read(t.Context()); string(got) != "hello!" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAClientThatSendsEverythingFirstStillReadsItsRefusal(t *testing.T) {
	r := newRig(t, "", describe)
	conn := r.dial()
	content := strings.Repeat("x", 20<<20)
	status, text := r.exchange(conn, fmt.Sprintf("POST http://refused.example/ HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", len(content), content))
	if status != http.StatusForbidden || text != "no" {
		t.Errorf("got %d %q", status, text)
	}
	if status, _ := r.exchange(conn, "GET http://a.example/ HTTP/1.1\r\nHost: a.example\r\n\r\n"); status != http.StatusOK {
		t.Errorf("the next request got %d", status)
	}
}

func TestEventStreamsStayWholeUnderLoadAndConnectionChurn(t *testing.T) {
	const event = "data: {}\n\n"
	r := newRig(t, "", func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for range 10 {
			fmt.Fprint(w, event)
			w.(http.Flusher).Flush()
		}
	})
	var clients sync.WaitGroup
	for i := range 16 {
		clients.Go(func() {
			client := r.client(i%2 == 0)
			for turn := range 25 {
				reply, err := client.Post("https://a.example/", "application/json", strings.NewReader(strings.Repeat("x", 40_000)))
				if err != nil {
					t.Error(err)
					return
				}
				got, err := io.ReadAll(reply.Body)
				if _ = reply.Body.Close(); string(got) != strings.Repeat(event, 10) {
					t.Errorf("got %q, %v", got, err)
				}
				if turn%5 == 0 {
					client.CloseIdleConnections()
				}
			}
		})
	}
	clients.Wait()
}
