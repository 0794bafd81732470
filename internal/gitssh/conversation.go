package gitssh

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/service/git"
	"drawbar/internal/service/git/pktline"
)

// maxCommand is room for more than half a million refs.
const maxCommand = 32 << 20

// A conversation is one git command's, cut into requests: see gitprotocol-http(5).
type conversation struct {
	*Bridge
	call    call
	carrier *carrier
	in      io.Reader
	out     io.Writer

	target flow.Target
	via    gate.Via // the zero value once it has fallen back to HTTPS
	header http.Header
}

func (c *conversation) run(ctx context.Context) error {
	reply, err := c.begin(ctx)
	if err != nil {
		return err
	}
	if c.call.program == lfsAuthenticate {
		return c.answerLFS(reply)
	}
	version2, err := c.advertise(reply)
	switch {
	case err != nil:
		return err
	case c.call.program == receivePack:
		return c.push(ctx)
	case version2:
		return c.commands(ctx)
	}
	return c.negotiate(ctx)
}

// begin asks for the refs, which is when the network rules apply and ssh logs in.
func (c *conversation) begin(ctx context.Context) (*http.Response, error) {
	c.target = judgedAs(c.carrier.address, c.Rules())
	c.via = gate.Via{Credential: Credential, Known: slices.Contains(c.Remotes, c.call.Server), Services: forgeServices, Send: c.carrier.send}
	// The names leave too, so the gate must be able to search them.
	c.header = http.Header{"Ssh-Destination": {strings.Join(c.call.destination(), " ")}}
	fallback, canFallBack := c.Fallbacks[c.target]
	canFallBack = canFallBack && c.call.Host == c.target.Host // an alias may stand for another account
	c.carrier.hurried = canFallBack

	reply, err := c.send(ctx, "info/refs", nil)
	failure, failed := errors.AsType[*failure](c.carrier.lastError)
	if err == nil || !failed || ctx.Err() != nil {
		return reply, err
	}
	// Over HTTP, version 0 of a fetch is another protocol than the one that git is speaking.
	if canFallBack && !failure.impostor && (c.call.version2 || c.call.program != uploadPack) {
		c.via, c.header = gate.Via{}, fallback
		if reply, err := c.send(ctx, "info/refs", nil); err == nil {
			return reply, nil
		}
	}
	if failure.onHost {
		return nil, c.tell(err)
	}
	return nil, err
}

// send returns a reply of status 200, or the reason for another. Without a body it asks for the refs.
func (c *conversation) send(ctx context.Context, route string, body io.Reader) (*http.Response, error) {
	u, method, header := c.call.url(c.target).JoinPath(route), http.MethodPost, c.header.Clone()
	if body == nil {
		method, u.RawQuery = http.MethodGet, "service="+uploadPack
		if c.call.program == receivePack {
			u.RawQuery = "service=" + receivePack
		}
	} else {
		header.Set("Content-Type", "application/x-"+route+"-request")
		header.Set("Accept", "application/x-"+route+"-result")
	}
	if header.Set("User-Agent", "git/2.0 (drawbar)"); c.call.version2 {
		header.Set("Git-Protocol", "version=2")
	}
	r, err := http.NewRequestWithContext(c.via.Context(ctx), method, u.String(), body)
	if err != nil {
		return nil, err
	}
	if r.Header = header; body != nil && r.ContentLength == 0 {
		r.ContentLength = -1
	}
	reply, err := c.Gate.RoundTrip(r)
	if err == nil && reply.StatusCode != http.StatusOK {
		defer reply.Body.Close()
		return nil, refusalIn(reply)
	}
	return reply, err
}

func (c *conversation) exchange(ctx context.Context, body io.Reader) error {
	reply, err := c.send(ctx, c.call.program, body)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, err = io.Copy(c.out, reply.Body)
	return err
}

// advertise gives git the server's first message, without the preface that it has over HTTP.
func (c *conversation) advertise(reply *http.Response) (version2 bool, err error) {
	defer reply.Body.Close()
	refs := bufio.NewReader(reply.Body)
	preface := append(pktline.Append(nil, "# service="+c.call.program+"\n"), pktline.FlushPacket...)
	if start, _ := refs.Peek(len(preface)); bytes.Equal(start, preface) {
		_, _ = refs.Discard(len(preface)) // they are in the buffer
	}
	version2 = isVersion2(refs)
	_, err = io.Copy(c.out, refs)
	return version2, err
}

// commands makes a request of each command in version 2, until git has no more.
func (c *conversation) commands(ctx context.Context) error {
	in := bufio.NewReader(c.in)
	for !hasNoMore(in) {
		command, err := io.ReadAll(io.LimitReader(untilFlush(in), maxCommand+1))
		if err != nil {
			return fmt.Errorf("read git's command: %w", err)
		}
		if len(command) > maxCommand {
			return fmt.Errorf("git's command is %w: the limit is %d MiB", flow.ErrTooLarge, maxCommand>>20)
		}
		if err := c.exchange(ctx, bytes.NewReader(command)); err != nil {
			return err
		}
	}
	return nil
}

// negotiate makes one request of a whole fetch in version 0, where the server remembers
// each round. Both directions flow at once.
func (c *conversation) negotiate(ctx context.Context) error {
	in := bufio.NewReader(c.in)
	if hasNoMore(in) {
		return nil
	}
	return c.exchange(ctx, in)
}

// push relies on git to end its output after a pack. After commands alone it waits.
func (c *conversation) push(ctx context.Context) error {
	head, more := git.ReadPushHead(c.in)
	switch {
	case len(head) == 0 || string(head) == pktline.FlushPacket:
		return nil
	case !more:
		return c.exchange(ctx, bytes.NewReader(head))
	}
	if err := c.exchange(ctx, io.MultiReader(bytes.NewReader(head), c.in)); err != nil {
		return err
	}
	// git shows a refusal only if it could send all of its pack.
	_, err := io.Copy(io.Discard, c.in)
	return err
}
