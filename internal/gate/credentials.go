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
	reach := upstream.Reach{Any: decision.AnyAddress, Address: x.facts.Address}
	return g.Vault.Kept(x.request, func(kept *http.Request) (*http.Response, error) {
		return g.sendSwapped(x, kept, reach, kept != out)
	})(out)
}

func (g *Gate) sendSwapped(x *exchange, out *http.Request, reach upstream.Reach, kept bool) (*http.Response, error) {
	if !kept && len(x.facts.Credentials.Decoys) == 0 {
		return x.settings.Upstream.Send(out, x.request.Target, reach)
	}
	out = out.Clone(out.Context())
	swapped, err := g.Vault.Swap(x.ctx, x.request.Target, out.Header, out.URL)
	if err != nil {
		return nil, err
	}
	reply, err := x.settings.Upstream.Send(out, x.request.Target, reach)
	if err != nil || !kept && len(swapped) == 0 {
		return reply, err
	}
	if reply.StatusCode == http.StatusUnauthorized {
		_, _ = g.Vault.Renew(x.ctx, swapped)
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
