package upstream

import (
	"context"
	"net"
	"slices"

	"drawbar/internal/flow"
)

// Dial connects to target for a protocol that verifies the server by itself. Addresses
// are judged and rerouted as by [Client.Send]. The company proxy is for HTTP, and is not used.
func (c *Client) Dial(ctx context.Context, target flow.Target, reach Reach) (net.Conn, error) {
	d := dialler{network: c.options.Network, closed: c.options.Reserved, reach: reach}
	if i := slices.IndexFunc(c.options.ConnectTo, func(r Reroute) bool { return r.From.Matches(target) }); i >= 0 {
		d.at, d.reach = c.options.ConnectTo[i].To, Reach{Any: true}
	}
	return d.dial(ctx, "tcp", target.Addr())
}
