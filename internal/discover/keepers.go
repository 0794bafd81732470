package discover

import (
	"errors"
	"net/http"
	"slices"
	"strings"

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

// accountless takes the stand-in user name out of a request for a registry's token.
// The parameter is optional, and a token server may compare it with the real name.
type accountless struct{}

func (accountless) Inspect(*flow.Request, *flow.Credentials) {}

func (accountless) Send(out *http.Request, _ *flow.Request, next vault.Send) (*http.Response, error) {
	const account = "account=" + anyUser
	if user, _, _ := out.BasicAuth(); user == anyUser && strings.Contains(out.URL.RawQuery, account) {
		out = out.Clone(out.Context())
		out.URL.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(out.URL.RawQuery, "&"), func(param string) bool { return param == account }), "&")
	}
	return next(out)
}
