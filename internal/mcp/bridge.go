package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// Messages keep their order, but one that waits this long, as for a person, is overtaken.
	overtakeAfter = time.Second
	lastWords     = 5 * time.Second
	maxHeld       = 64 // in each direction; no more is read until one has its verdict
)

// A Peer is one side's two streams.
type Peer struct {
	From io.Reader
	To   io.WriteCloser
}

// Bridge relays lines between a client and a server as judge rules, until the server's output ends.
// When the client's ends, what it has left waiting is dropped and the server's input is closed.
// Notes go to tell. After an error the caller must stop the server.
func Bridge(client, server Peer, judge Judge, tell func(note string)) error {
	toClient, toServer := &outlet{to: client.To}, &outlet{to: server.To}
	up := &lane{side: FromClient, judge: judge, tell: tell, onward: toServer, back: toClient}
	down := &lane{side: FromServer, judge: judge, tell: tell, onward: toClient, back: toServer}
	attended, leave := context.WithCancel(context.Background())
	defer leave()
	ended := make(chan error, 2)
	go func() {
		err := up.relay(attended, client.From)
		leave()
		up.judging.Wait()
		if _ = server.To.Close(); err != nil {
			ended <- err
		}
	}()
	go func() {
		ctx, abandon := context.WithCancel(context.Background())
		defer abandon()
		err := down.relay(ctx, server.From)
		// With both sides gone, a question about the server's last words is not worth waiting for.
		defer context.AfterFunc(attended, func() { time.AfterFunc(lastWords, abandon) })()
		down.judging.Wait()
		ended <- err
	}()
	return <-ended
}

// A lane is one direction.
type lane struct {
	side         Side
	judge        Judge
	tell         func(string)
	onward, back *outlet
	judging      sync.WaitGroup
	held         sync.Map // of a context.CancelFunc by request id
}

func (l *lane) relay(ctx context.Context, from io.Reader) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, MaxMessage+len("\r\n"))
	slots := make(chan struct{}, maxHeld)
	for lines.Scan() {
		data := bytes.Clone(bytes.TrimSpace(lines.Bytes()))
		if len(data) == 0 {
			continue
		}
		ctx, release := l.track(ctx, data)
		slots <- struct{}{}
		done := make(chan struct{})
		l.judging.Go(func() {
			l.pass(ctx, data)
			release()
			<-slots
			close(done)
		})
		select {
		case <-done:
		case <-time.After(overtakeAfter):
		}
	}
	err := lines.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = ErrTooLarge
	}
	if err != nil {
		return fmt.Errorf("read from the %s: %w", l.side, err)
	}
	return nil
}

// track lets a client take back a request that is still held, so that a late yes does not send it.
func (l *lane) track(ctx context.Context, data []byte) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	if l.side != FromClient {
		return ctx, cancel
	}
	var ids []jsonrpc.ID
	if messages, _, err := Parse(data); err == nil {
		for _, m := range messages {
			if giveUp, ok := l.held.Load(m.Cancels()); ok {
				giveUp.(context.CancelFunc)()
			} else if m.IsRequest() {
				if _, taken := l.held.LoadOrStore(m.ID, cancel); !taken {
					ids = append(ids, m.ID)
				}
			}
		}
	}
	return ctx, func() {
		cancel()
		for _, id := range ids {
			l.held.Delete(id)
		}
	}
}

func (l *lane) pass(ctx context.Context, data []byte) {
	verdict, err := l.judge(ctx, l.side, data)
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		verdict = Unreadable(data, "Drawbar could not judge this MCP message: "+err.Error())
	}
	if verdict.Note != "" {
		l.tell("from the " + string(l.side) + ": " + verdict.Note)
	}
	l.onward.send(verdict.Onward)
	l.back.send(verdict.Back)
}

type outlet struct {
	mu sync.Mutex
	to io.Writer
}

// send makes one line of data. To Python a lone CR ends a line, so one between JSON's tokens could start a second message.
func (o *outlet) send(data []byte) {
	if len(data) == 0 {
		return
	}
	line := append(bytes.ReplaceAll(data, []byte("\r"), []byte(" ")), '\n')
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.to.Write(line) // a side that has gone also ends its own stream
}
