package docker

import (
	"net/url"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

const maxLogin = 256 << 10

// The specification lets a registry put its token endpoint anywhere. These are the
// places in use, matched whole: other APIs on the host take names in their paths.
var tokenEndpoints = call.Routes{
	"token|auth",
	"v2/token|auth",
	"auth|service|oauth|oauth2/token",
	"oauth2/exchange",
	"jwt/auth",
	"artifactory/api/docker/*/v2/token",
}

// isLogin reports whether a POST trades a credential for a token of the same identity.
func isLogin(r *flow.Request, path []string) bool {
	if !tokenEndpoints.Match(path) || !call.MayBeForm(r) {
		return false
	}
	content, err := call.Text(r, maxLogin)
	if err != nil {
		return false
	}
	form, err := url.ParseQuery(string(content))
	if err != nil || len(form["grant_type"]) != 1 || form.Has("_method") {
		return false
	}
	switch form.Get("grant_type") {
	case "password", "refresh_token", "access_token", "access_token_refresh_token": // the last two are Azure's
		return true
	}
	return false
}
