package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// An end is what one side of a bridge holds.
type end struct {
	*io.PipeWriter
	lines chan string
}

func newEnd() (end, Peer) {
	from, out := io.Pipe()
	in, to := io.Pipe()
	e := end{out, make(chan string, 100)}
	go func() {
		defer close(e.lines)
		for lines := bufio.NewScanner(in); lines.Scan(); {
			e.lines <- lines.Text()
		}
	}()
	return e, Peer{from, to}
}

func (e end) say(line string) { _, _ = io.WriteString(e, line+"\n") }

func (e end) hears(t *testing.T, want string) {
	t.Helper()
	if got, open := <-e.lines; !strings.Contains(got, want) || open != (want != "") {
		t.Errorf("heard %q, want %q", got, want)
	}
}

// bridged passes everything, but holds a message with "held" in it for a minute and fails on one with "broken".
func bridged(t *testing.T, test func(t *testing.T, client, server end, ended <-chan error)) {
	synctest.Test(t, func(t *testing.T) {
		client, clientPeer := newEnd()
		server, serverPeer := newEnd()
		ended := make(chan error, 1)
		go func() {
			ended <- Bridge(clientPeer, serverPeer, func(ctx context.Context, _ Side, data []byte) (Verdict, error) {
				if bytes.Contains(data, []byte("held")) {
					select {
					case <-time.After(time.Minute):
					case <-ctx.Done():
					}
				} else if bytes.Contains(data, []byte("broken")) {
					return Verdict{Onward: data}, errors.New("the gate has gone")
				}
				return Verdict{Onward: data}, nil
			}, func(string) {})
		}()
		test(t, client, server, ended)
		_, _, _ = client.Close(), server.Close(), clientPeer.To.Close()
	})
}

const held = `{"jsonrpc":"2.0","id":1,"method":"held"}`

func TestAHeldMessageHoldsUpNoOther(t *testing.T) {
	bridged(t, func(t *testing.T, client, server end, _ <-chan error) {
		client.say(held + "\nfirst\r\n\nsecond")
		for _, want := range []string{"first", "second", held} {
			server.hears(t, want)
		}
	})
}

func TestARequestThatIsTakenBackOrLeftIsNeverSent(t *testing.T) {
	bridged(t, func(t *testing.T, client, server end, _ <-chan error) {
		client.say(held)
		client.say(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		server.hears(t, "cancelled")
		time.Sleep(time.Hour)
		client.say(held)
		_ = client.Close()
		server.hears(t, "")
		server.say("last words")
		client.hears(t, "last words")
	})
}

func TestWithNoVerdictNothingPassesAndTheClientIsTold(t *testing.T) {
	bridged(t, func(t *testing.T, client, server end, _ <-chan error) {
		client.say(`{"jsonrpc":"2.0","id":1,"method":"broken"}`)
		client.hears(t, `"id":1,"error"`)
		server.say(`{"jsonrpc":"2.0","id":2,"result":"broken"}`)
		client.hears(t, `"id":2,"error"`)
		client.say("{\"a\":\r{}\r}")
		server.hears(t, `{"a": {} }`)
	})
}

func TestALineThatIsTooLongEndsTheBridge(t *testing.T) {
	bridged(t, func(t *testing.T, _, server end, ended <-chan error) {
		go server.say(strings.Repeat("x", MaxMessage+3))
		if err := <-ended; !errors.Is(err, ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	})
}
