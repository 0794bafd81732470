package subscription

import (
	"crypto/rand"
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"drawbar/internal/discover/host"
)

const (
	codexClient = "app_EMoamEEZ73f0CkXaXp7hrann"
	codexIssuer = "auth.openai.com"
	// codexAccount is the claim that names the workspace and the plan.
	codexAccount = "https://api.openai.com/auth"
)

func codex() *agent {
	return &agent{
		name: "codex subscription", again: "run `codex login`",

		file:   ".codex/auth.json",
		folder: func(h host.Host) string { return h.Dir("CODEX_HOME", ".codex") },
		locks: func(file string) (refresh, write []lock) {
			return []lock{fileLock(filepath.Join(filepath.Dir(file), "auth.lock"))}, []lock{fileLock(host.Resolve(file) + ".lock")}
		},
		read: readCodex, write: writeCodex, inside: codexInside,

		accessLike: strings.Repeat("x", 86), refreshLike: "rt_" + strings.Repeat("x", 87), webTokens: true,

		client: codexClient, tokenHosts: []string{codexIssuer}, tokenPath: "/oauth/token", revokePath: "/oauth/revoke",
		refreshAs: asJSON,

		// The rest of chatgpt.com is the user's chats and account.
		routes: map[string]*regexp.Regexp{
			"chatgpt.com": regexp.MustCompile(`^/backend-api/(codex|wham|ps|(public/)?plugins|connectors|files|transcribe|` +
				`accounts/(verified_access|[^/]+/settings))(/|$)`),
			"api.openai.com": regexp.MustCompile(`^/v1/(responses|models|alpha/search)(/|$)`),
		},
	}
}

func readCodex(doc document) (tokens, error) {
	if mode := text(doc, "auth_mode"); mode != "" && mode != "chatgpt" {
		return tokens{}, nil
	}
	own := object(doc, "tokens")
	origin := object(own, "oauth_provenance")
	held := tokens{access: text(own, "access_token"), refresh: text(own, "refresh_token"), id: text(own, "id_token"), client: text(origin, "client_id")}
	held.expiry = instant(claimsOf(held.access), "exp", time.Second)
	switch issuer := strings.TrimSuffix(text(origin, "issuer"), "/"); {
	case issuer != "" && issuer != "https://"+codexIssuer:
		return tokens{}, errors.New("it was not issued by " + codexIssuer)
	case held.exist() && claimsOf(held.id) == nil:
		return tokens{}, errors.New("its id_token is not a JSON web token")
	}
	return held, nil
}

func writeCodex(doc document, issued *grant, newLogin bool) {
	own := object(doc, "tokens")
	if newLogin {
		own = document{
			"account_id": object(claimsOf(issued.id), codexAccount)["chatgpt_account_id"], "login_owner_id": rand.Text(),
			"oauth_provenance": document{"issuer": "https://" + codexIssuer, "client_id": codexClient},
		}
		clear(doc) // all of it belongs to the log-in before
		doc["auth_mode"], doc["OPENAI_API_KEY"], doc["tokens"] = "chatgpt", nil, own
	}
	own["access_token"] = issued.access
	update(own, "refresh_token", issued.refresh)
	update(own, "id_token", issued.id)
	doc["last_refresh"] = time.Now().UTC().Format(time.RFC3339Nano)
}

// codexInside leaves out the API key that a log-in in the browser also stores.
func codexInside(doc document, decoys tokens) document {
	own := pick(object(doc, "tokens"), "account_id", "login_owner_id", "oauth_provenance")
	own["access_token"], own["refresh_token"], own["id_token"] = decoys.access, decoys.refresh, decoys.id
	// Codex takes a file without last_refresh for one without tokens.
	refreshed := text(doc, "last_refresh")
	if _, err := time.Parse(time.RFC3339, refreshed); err != nil {
		refreshed = time.Now().UTC().Format(time.RFC3339)
	}
	return document{"auth_mode": "chatgpt", "OPENAI_API_KEY": nil, "tokens": own, "last_refresh": refreshed}
}
