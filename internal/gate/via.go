package gate

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"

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
	// Services, if set, names the only ones that can class what Send carries.
	// The first stands in for any other that the target has.
	Services []string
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

// narrow keeps a service that shares the host, such as a database, from classing a protocol that it does not know.
func (v Via) narrow(candidates, all []flow.Service) []flow.Service {
	if len(v.Services) == 0 || len(candidates) == 0 {
		return candidates
	}
	only := func(services []flow.Service, names []string) []flow.Service {
		return slices.DeleteFunc(slices.Clone(services), func(s flow.Service) bool { return !slices.Contains(names, s.Name()) })
	}
	if able := only(candidates, v.Services); len(able) > 0 {
		return able
	}
	return only(all, v.Services[:1])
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
