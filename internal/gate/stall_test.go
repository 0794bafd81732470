package gate_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"drawbar/internal/upstream"
)

func TestAServerThatHangsUpWithoutAReplyIsNamed(t *testing.T) {
	r := newRig(t, nil, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.expect(r.do("GET", "http://docs.example/", ""), 502, "the server hung up")
	contains(t, r.summary().Error, "the server hung up")
}

type unreachable struct{ upstream.Network }

func (unreachable) Dial(context.Context, string, func(netip.Addr) error) (net.Conn, error) {
	return nil, errors.New("dial tcp: i/o timeout")
}

func TestAConnectionThatTimesOutIsNamed(t *testing.T) {
	r := newRig(t, func(o *setup) { o.Upstream = upstream.New(upstream.Options{Network: unreachable{}}) }, nil)
	r.expect(r.do("GET", "http://docs.example/", ""), 502, "docs.example: dial tcp: i/o timeout")
	contains(t, r.summary().Error, "i/o timeout")
}

func TestAStallBeforeTheHeadersEndsWithTheClientAndIsNamed(t *testing.T) {
	overEachProtocol(t, "a POST", func(t *testing.T, p protocol) {
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		hungUp := make(chan struct{})
		r := p.rig(t, nil, func(_ http.ResponseWriter, request *http.Request) {
			giveUp()
			<-request.Context().Done()
			close(hungUp)
		})
		r.start(ctx, "POST", p.scheme+"docs.example/", "once")
		<-hungUp
		contains(t, r.summary().Error, "the client left before the server had answered")
	})
}

// stall returns the trace's error for a reply that stops, and that the client leaves once it has read up to last.
func (p protocol) stall(t *testing.T, part partReply, last string, adjust func(*setup)) string {
	hungUp := make(chan struct{})
	r := p.rig(t, adjust, func(w http.ResponseWriter, request *http.Request) {
		part.begin(w)
		<-request.Context().Done()
		close(hungUp)
	})
	reply, read := p.open(r, part.address)
	for next := make([]byte, 1); !strings.HasSuffix(read, last); read += string(next) {
		if _, err := io.ReadFull(reply, next); err != nil {
			t.Fatal(err)
		}
	}
	_ = reply.Close()
	<-hungUp
	return r.summary().Error
}

func TestAClientThatLeavesAReplyHangsUpOnTheServer(t *testing.T) {
	for _, part := range partReplies {
		overEachProtocol(t, part.name, func(t *testing.T, p protocol) {
			stopped := func(o *setup) { o.Now = func() time.Time { return time.Unix(0, 0) } }
			if got := p.stall(t, part, "", stopped); got != "" {
				t.Errorf("the server is blamed: %q", got)
			}
		})
	}
}

func TestAStallInAReplyIsNamedOnceTheClientGivesUp(t *testing.T) {
	for _, part := range partReplies[1:3] { // those of which every byte is passed on
		overEachProtocol(t, part.name, func(t *testing.T, p protocol) {
			var passed clock
			racing := func(o *setup) { // each look at the clock finds it a minute later
				o.Now = func() time.Time { return time.Unix(0, passed.ahead.Add(int64(time.Minute))) }
			}
			contains(t, p.stall(t, part, part.sent[len(part.sent)-min(len(part.sent), 40):], racing), "the client left when the server had sent nothing for ")
		})
	}
}
