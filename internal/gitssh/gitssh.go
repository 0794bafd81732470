// Package gitssh lets git in the sandbox use SSH remotes, with no key in there.
//
// git runs [Client] in place of ssh, which passes git's bytes through the proxy to a [Bridge].
// The bridge cuts them into the requests of git's smart HTTP protocol and hands those to the
// gate, which judges them like any others. What it allows goes into one session of the user's
// own ssh on the host.
package gitssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"drawbar/internal/discover/host"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/service/git/pktline"
	"drawbar/internal/vault"
)

const (
	// Credential is the name of the user's keys and agent, in the settings and in the record.
	Credential = "ssh"

	bridgeHost       = "git-ssh.drawbar.invalid"
	maxConversations = 64
	maxTold          = 16
)

// Options is what a bridge works with.
type Options struct {
	Gate  http.RoundTripper
	Rules func() *policy.Rules
	Vault *vault.Vault
	Host  host.Host
	// Relay is the command that calls [Relay] with one more argument.
	Relay []string
	// Remotes are the workspace's own, as [Remotes] found them before the agent started.
	Remotes []Server
	// Fallbacks are the servers that are tried over HTTPS when SSH fails.
	Fallbacks Fallbacks
	// Tell gives the person a message.
	Tell func(message string)
}

// A Bridge stands before the gate, and passes on every request that is not from a [Client].
type Bridge struct {
	Options
	ssh   *program
	lfs   lfsLogins
	slots chan struct{}

	mu   sync.Mutex
	told map[string]bool
}

// New returns a bridge. It runs nothing until a client calls.
func New(options Options) *Bridge {
	return &Bridge{
		Options: options, ssh: newProgram(options.Host, options.Relay),
		slots: make(chan struct{}, maxConversations), told: map[string]bool{},
	}
}

// RoundTrip answers a client while its request is still arriving. The reply is git's
// side-band: the server's bytes, and then a flush or the reason for a failure.
func (b *Bridge) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != bridgeHost {
		return b.Gate.RoundTrip(b.lfs.route(r))
	}
	if r.Method != http.MethodPost || r.Body == nil {
		return nil, errors.New("this address is for git's SSH remotes")
	}
	reply, out := io.Pipe()
	go func() {
		defer out.Close()
		end := []byte(pktline.FlushPacket)
		if err := b.serve(r, dataBand{out}); err != nil {
			end = pktline.AppendBand(nil, pktline.BandError, []byte(plain.Line(b.Vault.MaskText(err.Error()))))
		}
		_, _ = out.Write(end) // the client may have gone
	}()
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: reply, ContentLength: -1, Request: r}, nil
}

// Close returns once every ssh has ended, and lets no other start. The proxy has already dropped its clients.
func (b *Bridge) Close() {
	for range maxConversations {
		b.slots <- struct{}{}
	}
}

func (b *Bridge) serve(r *http.Request, out io.Writer) error {
	select {
	case b.slots <- struct{}{}:
		defer func() { <-b.slots }()
	default:
		return fmt.Errorf("Drawbar takes %d git commands over SSH at a time", maxConversations) //nolint:staticcheck // a name
	}
	call, err := parseCall(r.URL.Query())
	if err != nil {
		return fmt.Errorf("Drawbar refused this use of SSH: %w", err) //nolint:staticcheck // a name
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	// Only a connection that is being read shows that its client has gone.
	in, fed := io.Pipe()
	defer in.Close()
	go func() {
		_, err := io.Copy(fed, r.Body)
		if _ = fed.CloseWithError(err); err != nil {
			cancel()
		}
	}()

	address, err := b.ssh.locate(ctx, call)
	if err != nil {
		return b.tell(fmt.Errorf("Drawbar cannot use SSH for %s: %w", call.Host, err)) //nolint:staticcheck // a name
	}
	c := &conversation{Bridge: b, call: call, in: in, out: out, carrier: &carrier{ssh: b.ssh, ctx: ctx, call: call, address: address}}
	defer c.carrier.close()
	return c.run(ctx)
}

// tell passes on what only the person can mend, once.
func (b *Bridge) tell(err error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if message := err.Error(); !b.told[message] && len(b.told) < maxTold {
		b.told[message] = true
		b.Tell(b.Vault.MaskText(message))
	}
	return err
}

type dataBand struct{ io.Writer }

func (d dataBand) Write(p []byte) (int, error) {
	if _, err := d.Writer.Write(pktline.AppendBand(nil, pktline.BandData, p)); err != nil {
		return 0, err
	}
	return len(p), nil
}
