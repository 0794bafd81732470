package gate

import (
	"context"
	"errors"
	"net"
	"net/http"

	"drawbar/internal/flow"
	"drawbar/internal/upstream"
)

// A Via takes an allowed request, and its probes, to the server in a way of its own.
// It travels in the request's context, where only a transport can put it.
type Via struct {
	// Credential names the user's own log-in that Send applies, if it applies one.
	Credential string
	// Known says that the user's own settings name the target, so that it is no new host.
	Known bool
	// Send owes what [Upstream] does, and connects only through network.
	Send func(r *http.Request, network Network, reach upstream.Reach) (*http.Response, error)
}

// A Network is an [Upstream] that also makes bare connections, as [upstream.Client] does.
type Network interface {
	Upstream
	Dial(ctx context.Context, target flow.Target, reach upstream.Reach) (net.Conn, error)
}

type viaKey struct{}

// Context returns a context for requests that go this way.
func (v Via) Context(ctx context.Context) context.Context { return context.WithValue(ctx, viaKey{}, v) }

func (x *exchange) via() Via {
	via, _ := x.ctx.Value(viaKey{}).(Via)
	return via
}

func (x *exchange) noteViaCredential() {
	if name := x.via().Credential; name != "" {
		x.facts.Credentials.Decoys = append(x.facts.Credentials.Decoys, flow.DecoyUse{Name: name, Belongs: true})
	}
}

func (x *exchange) dispatch(out *http.Request, reach upstream.Reach) (*http.Response, error) {
	via := x.via()
	if via.Send == nil {
		return x.settings.Upstream.Send(out, x.request.Target, reach)
	}
	network, ok := x.settings.Upstream.(Network)
	if !ok {
		return nil, errors.New("only HTTP can leave")
	}
	return via.Send(out, network, reach)
}
