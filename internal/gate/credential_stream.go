package gate

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"drawbar/internal/vault"
)

// sendWatched sends a body that is still arriving. A misused decoy in it breaks off both
// directions, and is then the same refusal as one that was found in time.
func (g *Gate) sendWatched(x *exchange, out *http.Request, send vault.Send) (*http.Response, error) {
	wire := g.Vault.Tripwire(x.request.Target)
	if wire == nil || out.Body == nil {
		return send(out)
	}
	ctx, abort := context.WithCancel(out.Context())
	watched := &watchedBody{ReadCloser: out.Body, wire: wire, trailer: out.Trailer, abort: abort}
	out = out.WithContext(ctx)
	out.Body, out.GetBody = watched, nil

	refuse := sync.OnceValue(func() *http.Response {
		x.facts.Credentials.Decoys = slices.Concat(x.facts.Credentials.Decoys, wire.Found())
		return g.refuse(x, g.decide(&x.facts, &x.once).Reasons)
	})
	reply, err := send(out)
	if watched.tripped.Load() {
		if err == nil {
			_ = reply.Body.Close()
		}
		return refuse(), nil
	}
	if err != nil || reply.StatusCode == http.StatusSwitchingProtocols {
		return reply, err
	}
	raw := reply.Body
	reply.Body = readCloser{raw, func() error {
		defer abort()
		if watched.tripped.Load() {
			_ = refuse().Body.Close() // too late for the client, but not for the person
		}
		return raw.Close()
	}}
	return reply, nil
}

// A watchedBody keeps back the read that would complete a decoy. It holds
// nothing else, or a client that waits for an answer would wait for ever.
type watchedBody struct {
	io.ReadCloser
	wire    *vault.Tripwire
	trailer http.Header
	abort   context.CancelFunc
	tripped atomic.Bool // wire is not used again
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.tripped.Load() {
		return 0, vault.ErrTripped
	}
	n, err := b.ReadCloser.Read(p)
	_, _ = b.wire.Write(p[:n])
	if errors.Is(err, io.EOF) {
		searchTrailer(b.wire, b.trailer)
	}
	if len(b.wire.Found()) > 0 {
		b.tripped.Store(true)
		b.abort()
		return 0, vault.ErrTripped
	}
	return n, err
}
