package discover

import (
	"errors"
	"net/http"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// errNothingStored says that a helper works, but has no log-in for the host.
var errNothingStored = errors.New("no log-in is stored")

// anonymous sends a request without its decoy if the helper behind that has nothing.
// Decoys are handed out before helpers are asked, and must not break a public clone or pull.
type anonymous struct{}

func (anonymous) Inspect(*flow.Request, *flow.Credentials) {}

func (anonymous) Send(out *http.Request, _ *flow.Request, next vault.Send) (*http.Response, error) {
	reply, missing := next(out)
	if !errors.Is(missing, errNothingStored) {
		return reply, missing
	}
	out = out.Clone(out.Context())
	out.Header.Del("Authorization")
	reply, err := next(out)
	if err == nil && reply.StatusCode == http.StatusUnauthorized {
		_ = reply.Body.Close()
		return nil, missing
	}
	return reply, err
}
