package cli

import (
	"net/http"

	"drawbar/internal/flow"
	"drawbar/internal/upstream"
)

// ownClient is for Drawbar's own requests, to the places that the user has named.
// It keeps to the company proxy, extra_ca and connect_to.
func (in *install) ownClient() *http.Client {
	return &http.Client{Transport: ownTransport{in.upstream}}
}

// ownTransport is the one way by which Drawbar itself reaches a server. No request of the agent's takes it.
type ownTransport struct{ upstream *upstream.Client }

func (t ownTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	target, err := flow.TargetOf(r.URL)
	if err != nil {
		return nil, err
	}
	return t.upstream.Send(r, target, upstream.Reach{Any: true}) // a mirror or a judge is often on a private address
}

// A loginTransport is the install's own, which does not exist yet when log-ins are found.
type loginTransport struct{ in *install }

func (t loginTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return ownTransport{t.in.upstream}.RoundTrip(r)
}
