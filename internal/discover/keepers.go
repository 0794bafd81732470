package discover

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// errNothingStored says that a helper works, but has no log-in for the host.
var errNothingStored = errors.New("no log-in is stored")

// An unusedError is the failure of a helper that has never answered, so that the request has not been sent.
type unusedError struct{ error }

func (e unusedError) Unwrap() error { return e.error }

// optional marks the helper of a credential that clients send whether or not the server wants one.
func optional(get fetch) fetch {
	var answered atomic.Bool
	return func(ctx context.Context) (vault.Secret, time.Time, error) {
		secret, expiry, err := get(ctx)
		if err == nil && secret.Reveal() == "" {
			err = errNothingStored
		}
		if err == nil {
			answered.Store(true)
		} else if !answered.Load() {
			err = unusedError{err}
		}
		return secret, expiry, err
	}
}

// anonymous sends a request without its decoy if an optional helper has nothing, or fails during a fetch
// by git. Decoys are handed out before helpers are asked, and must not break a public clone or pull.
type anonymous struct{}

func (anonymous) Inspect(*flow.Request, *flow.Credentials) {}

func (anonymous) Send(out *http.Request, _ *flow.Request, next vault.Send) (*http.Response, error) {
	reply, missing := next(out)
	fetches := strings.HasSuffix(out.URL.RequestURI(), "git-upload-pack")
	if _, unused := errors.AsType[unusedError](missing); !unused || !fetches && !errors.Is(missing, errNothingStored) {
		return reply, missing
	}
	out.Header = out.Header.Clone()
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
		u := *out.URL
		u.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(param string) bool { return param == account }), "&")
		out.URL = &u
	}
	return next(out)
}

// single drops the log-in that git's settings add to every request, where git-lfs has sent an
// action's own before it. Servers such as nginx refuse two.
type single struct{ vault *vault.Vault }

func (single) Inspect(*flow.Request, *flow.Credentials) {}

func (s single) Send(out *http.Request, _ *flow.Request, next vault.Send) (*http.Response, error) {
	if values := out.Header["Authorization"]; len(values) == 2 {
		if _, password, _ := (&http.Request{Header: http.Header{"Authorization": values[1:]}}).BasicAuth(); s.vault.IsDecoy(password) {
			out.Header = out.Header.Clone()
			out.Header.Set("Authorization", values[0])
		}
	}
	return next(out)
}
