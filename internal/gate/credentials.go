package gate

import (
	"fmt"
	"net/http"

	"drawbar/internal/policy"
	"drawbar/internal/upstream"
)

// transmit is the only place that holds a real credential, on a copy of out's headers.
func (g *Gate) transmit(x *exchange, out *http.Request, decision policy.Decision) (*http.Response, error) {
	if err := x.ctx.Err(); err != nil {
		return nil, fmt.Errorf("the client has gone: %w", err)
	}
	swapped := false
	if len(x.facts.Credentials.Decoys) > 0 {
		u := *out.URL
		out.Header, out.URL = out.Header.Clone(), &u
		swapped = g.Vault.Swap(x.request.Target, out.Header, out.URL)
	}
	reach := upstream.Reach{Any: decision.AnyAddress, Address: x.facts.Address}
	reply, err := x.settings.Upstream.Send(out, x.request.Target, reach)
	if err != nil || !swapped {
		return reply, err
	}
	if err := g.mask(reply); err != nil {
		_ = reply.Body.Close()
		return nil, fmt.Errorf("it was sent, but the reply could not be checked for the real credential: %w", err)
	}
	return reply, nil
}

// mask hides real credentials that a server echoes, as error messages do.
func (g *Gate) mask(reply *http.Response) error {
	g.Vault.MaskHeader(reply.Header)
	if !hasContent(reply) {
		return nil
	}
	if err := decode(reply); err != nil {
		return err
	}
	raw := reply.Body
	reply.Body = readCloser{g.Vault.Mask(raw), func() error {
		err := raw.Close()
		g.Vault.MaskHeader(reply.Trailer)
		return err
	}}
	return nil
}
