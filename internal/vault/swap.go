package vault

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Swapped lists the real credentials that were put in a request.
type Swapped []swap

type swap struct {
	*entry
	sent Secret
}

// Swap puts real credentials in place of their decoys in header and u, which
// must be the caller's own copies. It swaps only what may go to target, and only
// where a server reads a credential: a decoy anywhere else stays a decoy.
// The error is ctx's, or a [*LoginError].
func (v *Vault) Swap(ctx context.Context, target flow.Target, header http.Header, u *url.URL) (Swapped, error) {
	var entries []*entry
	v.mu.RLock()
	for _, decoy := range v.decoysIn(header, u) {
		entries = append(entries, v.byDecoy[decoy]...)
	}
	v.mu.RUnlock()

	var swapped Swapped
	for _, e := range entries {
		if e.source == nil || !e.mayGoTo(target) && !v.atRealm(e, endpoint{target, u.Path}) || !e.carriedBy(header, u) {
			continue
		}
		secret, err := v.secretOf(ctx, e)
		if err != nil {
			return nil, err
		}
		s := swap{e, secret}
		for name, values := range header {
			if e.goesInHeader(name) {
				header[name] = slices.Clone(values) // a shallow copy of a header shares them
				for i, value := range values {
					header[name][i] = s.inHeader(value)
				}
			}
		}
		u.RawQuery = s.inQuery(u.RawQuery)
		swapped = append(swapped, s)
	}
	return swapped, nil
}

// carriedBy tries the swap with no secret, so that a stray decoy runs no helper.
func (e *entry) carriedBy(header http.Header, u *url.URL) bool {
	trial := swap{entry: e}
	for name, values := range header {
		if e.goesInHeader(name) && slices.ContainsFunc(values, func(value string) bool { return trial.inHeader(value) != value }) {
			return true
		}
	}
	return trial.inQuery(u.RawQuery) != u.RawQuery
}

func (s swap) inHeader(value string) string {
	if pair, ok := decodeBasic(value); ok && withoutScheme(value) != s.decoy {
		user, password, _ := strings.Cut(pair, ":")
		switch {
		case s.decoy != password && s.decoy != user:
			return value
		case s.sent.user != "":
			user, password = s.sent.user, s.sent.Reveal()
		case s.decoy == password:
			password = s.sent.Reveal()
		default:
			user = s.sent.Reveal()
		}
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	}
	// Other services have forms of their own, such as `Token token="…"`.
	if s.Custom || withoutScheme(value) == s.decoy {
		return strings.Replace(value, s.decoy, s.sent.Reveal(), 1)
	}
	return value
}

func (s swap) inQuery(query string) string {
	if query == "" || !s.Custom && len(s.Query) == 0 {
		return query
	}
	params := strings.Split(query, "&")
	for i, param := range params {
		if name, value := cutParam(param); value == s.decoy && s.goesInParam(name) {
			params[i] = name + "=" + url.QueryEscape(s.sent.Reveal())
		}
	}
	return strings.Join(params, "&")
}

// Renew is for a request that the server answered with 401. It fetches again what can be
// fetched, and reports whether that gave anything new to try.
func (v *Vault) Renew(ctx context.Context, swapped Swapped) (renewed bool, err error) {
	for _, s := range swapped {
		if s.Fetch == nil {
			continue
		}
		s.source.reject(s.sent)
		secret, err := v.secretOf(ctx, s.entry)
		if err != nil {
			return false, err
		}
		renewed = renewed || secret.Reveal() != s.sent.Reveal()
	}
	return renewed, nil
}
