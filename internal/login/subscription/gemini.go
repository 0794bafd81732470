package subscription

import (
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"drawbar/internal/discover/host"
)

func gemini() *agent {
	return &agent{
		name: "gemini subscription", again: "start `gemini` and sign in with Google",

		file:   ".gemini/oauth_creds.json",
		folder: func(h host.Host) string { return filepath.Join(h.Dir("GEMINI_CLI_HOME", ""), ".gemini") },
		locks:  func(string) (refresh, write []lock) { return nil, nil },
		read:   readGemini, write: writeGemini, inside: geminiInside,

		accessLike: "ya29." + strings.Repeat("x", 248), refreshLike: "1//" + strings.Repeat("x", 100),

		client:     "681255809395-oo8ft2oprdrnp9e3aqf6av3hmdib135j.apps.googleusercontent.com",
		tokenHosts: []string{"oauth2.googleapis.com"}, tokenPath: "/token", revokePath: "/revoke",
		refreshAs: asForm, sharedIssuer: true, lendsSecret: true,

		// The token is good for all of Google Cloud, some of which is on these very hosts.
		routes: map[string]*regexp.Regexp{
			"cloudcode-pa.googleapis.com": regexp.MustCompile(`^/v1internal[:/]`),
			"oauth2.googleapis.com":       regexp.MustCompile(`^/tokeninfo$`),
			"www.googleapis.com":          regexp.MustCompile(`^/oauth2/v2/userinfo$`),
		},
	}
}

func readGemini(doc document) (tokens, error) {
	return tokens{
		access: text(doc, "access_token"), refresh: text(doc, "refresh_token"), id: text(doc, "id_token"),
		expiry: instant(doc, "expiry_date", time.Millisecond),
	}, nil
}

func writeGemini(doc document, issued *grant, newLogin bool) {
	if newLogin {
		clear(doc)
	}
	doc["access_token"], doc["token_type"], doc["expiry_date"] = issued.access, "Bearer", issued.expiry.UnixMilli()
	update(doc, "refresh_token", issued.refresh)
	update(doc, "id_token", issued.id)
	update(doc, "scope", issued.scope)
}

func geminiInside(doc document, decoys tokens) document {
	own := pick(doc, "scope", "token_type")
	// To Google's library an expiry of 0 is none.
	own["access_token"], own["refresh_token"], own["expiry_date"] = decoys.access, decoys.refresh, max(1, decoys.expiry.UnixMilli())
	return own
}
