package vault

import (
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Inspect describes the credentials in a request's URL and headers. It never
// reads the body: a decoy quoted in a conversation is neither a log-in nor theft.
func (v *Vault) Inspect(r *flow.Request) flow.Credentials {
	v.mu.RLock()
	found := flow.Credentials{Decoys: v.usesIn(r), Foreign: v.foreignIn(r)}
	v.mu.RUnlock()
	for _, k := range v.allKeepers() {
		k.Inspect(r, &found)
	}
	return found
}

func (v *Vault) usesIn(r *flow.Request) []flow.DecoyUse {
	var uses []flow.DecoyUse
	for _, decoy := range v.decoysIn(r.Header, r.URL) {
		use := flow.DecoyUse{Name: v.byDecoy[decoy][0].Name}
		if e := v.entryFor(decoy, r.Target); e != nil {
			use = flow.DecoyUse{Name: e.Name, Belongs: true}
		}
		uses = append(uses, use)
	}
	return uses
}

func (v *Vault) decoysIn(header http.Header, u *url.URL) []string {
	var decoys []string
	add := func(text string) {
		for _, m := range v.decoys.find([]byte(text + "\x00" + unescape(text))) {
			decoys = append(decoys, m.owner)
		}
	}
	add(u.Path)
	add(u.RawQuery)
	for _, values := range header {
		for _, value := range values {
			add(value)
		}
	}
	slices.Sort(decoys)
	return slices.Compact(decoys)
}

func (v *Vault) entryFor(decoy string, t flow.Target) *entry {
	for _, e := range v.byDecoy[decoy] {
		if e.mayGoTo(t) {
			return e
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
	if len(v.byDecoy[token]) > 0 {
		return true
	}
	for _, e := range v.named {
		if e.mayGoTo(t) && (e.Custom && strings.Contains(token, e.decoy) ||
			token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(e.source.present().Reveal())) == 1) {
			return true
		}
	}
	return false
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
