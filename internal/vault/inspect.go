package vault

import (
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Inspect describes the credentials in a request's URL and headers. It never
// reads the body: a decoy quoted in a conversation is neither a log-in nor theft.
func (v *Vault) Inspect(r *flow.Request) flow.Credentials {
	return flow.Credentials{Decoys: v.decoysIn(r), Foreign: v.foreignIn(r)}
}

func (v *Vault) decoysIn(r *flow.Request) []flow.DecoyUse {
	if len(v.entries) == 0 {
		return nil
	}
	texts := make([]string, 0, 32)
	add := func(text string) {
		if len(text) < minRandom {
			return
		}
		texts = append(texts, text)
		if decoded := unescape(text); len(decoded) != len(text) {
			texts = append(texts, decoded)
		}
	}
	add(r.URL.Path)
	add(r.URL.RawQuery)
	for _, values := range r.Header {
		for _, value := range values {
			add(value)
			if pair, ok := decodeBasic(value); ok {
				add(pair)
			}
		}
	}

	var uses []flow.DecoyUse
	for _, e := range v.entries {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, e.decoy) }) {
			continue
		}
		use := flow.DecoyUse{Name: e.credentials[0].Name}
		if c := e.credentialFor(r.Target); c != nil {
			use = flow.DecoyUse{Name: c.Name, Belongs: true}
		}
		uses = append(uses, use)
	}
	return uses
}

func (e *entry) credentialFor(t flow.Target) *Credential {
	for i := range e.credentials {
		if e.credentials[i].mayGoTo(t) {
			return &e.credentials[i]
		}
	}
	return nil
}

// foreignIn fingerprints every credential that is not ours. One beside a decoy
// counts too, since the server may prefer it.
func (v *Vault) foreignIn(r *flow.Request) string {
	var foreign []string
	for _, name := range keyHeaders {
		for _, value := range r.Header[name] {
			if pair, ok := decodeBasic(value); ok {
				if !v.ownsPair(r.Target, pair) {
					foreign = append(foreign, pair)
				}
			} else if token := withoutScheme(value); token != "" && !v.owns(r.Target, token) {
				foreign = append(foreign, token)
			}
		}
	}
	// Some servers still split a query at ";".
	for param := range strings.FieldsFuncSeq(r.URL.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value := cutParam(param)
		// Google also reads its system parameters with a "$" before them.
		if slices.Contains(keyParams, strings.TrimPrefix(name, "$")) && value != "" && !v.owns(r.Target, value) {
			foreign = append(foreign, value)
		}
	}
	if len(foreign) == 0 {
		return ""
	}
	slices.Sort(foreign)
	sum := keyedHash(v.key, "fingerprint", strings.Join(slices.Compact(foreign), "\x00"))
	return hex.EncodeToString(sum[:8])
}

// owns reports whether token is a decoy, or the user's real credential for t,
// which a client of the bare proxy may hold.
func (v *Vault) owns(t flow.Target, token string) bool {
	return slices.ContainsFunc(v.entries, func(e *entry) bool {
		if token == e.decoy {
			return true
		}
		c := e.credentialFor(t)
		return c != nil && (c.Custom && strings.Contains(token, e.decoy) ||
			subtle.ConstantTimeCompare([]byte(token), []byte(e.secret.reveal())) == 1)
	})
}

// ownsPair reports whether one half of "user:password" is ours and the other is
// too short to be a token of its own. GitHub takes a token in either half.
func (v *Vault) ownsPair(t flow.Target, pair string) bool {
	const longestUser, longestFiller = 39, len("x-oauth-basic")
	user, password, _ := strings.Cut(pair, ":")
	ourUser, ourPassword := v.owns(t, user), v.owns(t, password)
	return ourPassword && (ourUser || len(user) <= longestUser || strings.Contains(user, "@")) ||
		ourUser && len(password) <= longestFiller
}
