package gate_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"drawbar/internal/policy"
)

func TestAModelsHeadersAndTextArriveBeforeTheRestIsSent(t *testing.T) {
	overEachProtocol(t, "a stream", func(t *testing.T, p protocol) {
		next := make(chan string)
		defer close(next)
		r := p.rig(t, nil, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			w.(http.Flusher).Flush()
			for event := range next {
				partReply{sent: event}.begin(w)
			}
		})
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, p.scheme+"model.example/v1/messages", strings.NewReader(streamedTurn))
		reply, err := r.client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		for _, event := range strings.SplitAfterN(streamedText, "\n\n", 4) {
			next <- event
			got := make([]byte, len(event))
			if _, err := io.ReadFull(reply.Body, got); string(got) != event {
				t.Fatalf("got %q, %v; want %q", got, err, event)
			}
		}
	})
}

func TestGRPCWithASwappedCredentialKeepsHTTP2ItsTwoWayStreamAndItsTrailers(t *testing.T) {
	r := newRig(t, streaming(t, func(w http.ResponseWriter, request *http.Request) {
		for lines := bufio.NewScanner(request.Body); lines.Scan(); {
			fmt.Fprintln(w, lines.Text(), request.Proto, request.Header.Get("Te"), request.Header.Get("Authorization") == "Bearer "+realKey)
			w.(http.Flusher).Flush()
		}
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "5")
	}), nil)
	r.client.Transport.(*http.Transport).ForceAttemptHTTP2 = true
	source, client := io.Pipe()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://model.example/shop.Orders/Follow", source)
	request.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}, "Authorization": {"Bearer " + r.decoy}}
	go fmt.Fprintln(client, 0)
	reply, err := r.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	answers := bufio.NewReader(reply.Body)
	for i := range 3 {
		if got, err := answers.ReadString('\n'); got != fmt.Sprintln(i, "HTTP/2.0 trailers true") {
			t.Fatalf("got %q, %v", got, err)
		}
		fmt.Fprintln(client, i+1)
	}
	_ = client.Close()
	if _, err := io.ReadAll(answers); err != nil || reply.ProtoMajor != 2 || reply.Trailer.Get("Grpc-Status") != "5" {
		t.Errorf("%s ended with %v, %v", reply.Proto, reply.Trailer, err)
	}
}

func TestATurnInZstdIsInspectedAndPassesAsItCame(t *testing.T) {
	r := newRig(t, onDetection(policy.DetectBlock), nil)
	encoder, _ := zstd.NewWriter(nil)
	send := func(packed []byte) result { return r.do("POST", modelURL, string(packed), "Content-Encoding", "zstd") }
	clean := encoder.EncodeAll([]byte(conversation("clean")), nil)
	r.expect(send(encoder.EncodeAll([]byte(conversation(poison)), nil)), 451, "possible prompt injection")
	r.expect(send(clean[:len(clean)-8]), 400, "cannot inspect")
	r.expect(send(clean), 200, "ok")
	if r.expectReceived(1)[0].body != string(clean) {
		t.Error("the body changed")
	}
}
