package vault

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Swap puts real credentials in place of their decoys in header and u, which
// must be the caller's own copies. It swaps only what may go to target, and only
// where a server reads a credential: a decoy anywhere else stays a decoy.
func (v *Vault) Swap(target flow.Target, header http.Header, u *url.URL) (swapped bool) {
	for _, e := range v.entries {
		for i := range e.credentials {
			if c := &e.credentials[i]; c.mayGoTo(target) {
				inHeader, inQuery := e.swapHeader(c, header), e.swapQuery(c, u)
				swapped = swapped || inHeader || inQuery
			}
		}
	}
	return swapped
}

func (e *entry) swapHeader(c *Credential, header http.Header) (swapped bool) {
	for name, values := range header {
		if !c.goesInHeader(name) {
			continue
		}
		values = slices.Clone(values) // a shallow copy of a header shares them
		for i, value := range values {
			if values[i] = e.swapValue(c, value); values[i] != value {
				header[name], swapped = values, true
			}
		}
	}
	return swapped
}

func (e *entry) swapValue(c *Credential, value string) string {
	if pair, ok := decodeBasic(value); ok {
		user, password, _ := strings.Cut(pair, ":")
		switch e.decoy {
		case password:
			password = e.secret.reveal()
		case user:
			user = e.secret.reveal()
		default:
			return value
		}
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	}
	// Other services have forms of their own, such as `Token token="…"`.
	if c.Custom || withoutScheme(value) == e.decoy {
		return strings.Replace(value, e.decoy, e.secret.reveal(), 1)
	}
	return value
}

func (e *entry) swapQuery(c *Credential, u *url.URL) (swapped bool) {
	if u == nil || u.RawQuery == "" || !c.Custom && len(c.Query) == 0 {
		return false
	}
	params := strings.Split(u.RawQuery, "&")
	for i, param := range params {
		if name, value := cutParam(param); value == e.decoy && c.goesInParam(name) {
			params[i], swapped = name+"="+url.QueryEscape(e.secret.reveal()), true
		}
	}
	u.RawQuery = strings.Join(params, "&")
	return swapped
}
