package gate

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/supply"
)

const lookUpTimeout = time.Minute

// fetchFor returns a way to send reads on x's behalf, which may outlive it. Each is inspected
// and decided like any request, and fails where that would take a question.
func (g *Gate) fetchFor(x *exchange) supply.Fetch {
	client := x.request
	return func(u *url.URL, accept string, anonymous bool) (*http.Response, error) {
		ctx, cancel := context.WithTimeout(g.open, lookUpTimeout)
		reply, err := g.fetch(ctx, client, x.vetting.Load(), u, accept, anonymous)
		if err != nil {
			cancel()
			return nil, errors.New(g.hide(err.Error()))
		}
		raw := reply.Body
		reply.Body = readCloser{raw, func() error { defer cancel(); return raw.Close() }}
		if err := decode(reply); err != nil {
			return nil, errors.Join(err, reply.Body.Close())
		}
		return reply, nil
	}
}

func (g *Gate) fetch(ctx context.Context, client *flow.Request, allowed bool, u *url.URL, accept string, anonymous bool) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	x, err := g.begin(r)
	if err != nil {
		return nil, err
	}
	defer x.spool.Close()
	sameHost := x.request.Target == client.Target
	r.Header = http.Header{"Accept": {cmp.Or(accept, "*/*")}, "Accept-Encoding": {"gzip"}, "User-Agent": client.Header["User-Agent"]}
	if sameHost && !anonymous {
		r.Header["Authorization"] = client.Header["Authorization"]
	}
	x.request.Header, x.ours = r.Header, true
	if g.inspect(x); sameHost && allowed && x.facts.Standing == flow.Stranger { // a single yes to the host covers this too
		x.facts.Standing, x.facts.Supply.Named = flow.RegistryRead, client.Target.Private()
	}
	for {
		decision := g.decide(&x.facts, &x.once)
		if decision.Provisional || decision.Granted {
			g.scans.wait(ctx)
			decision = g.decide(&x.facts, &x.once)
		}
		if decision.Outcome != policy.Allow {
			return nil, errNotAllowed
		}
		if reply, err := g.transmit(x, r, decision); !x.learnAddress(err) {
			return reply, err
		}
	}
}
