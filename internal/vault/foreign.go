package vault

import (
	"context"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

// placeholders are what clients send when they must send something. The first is Homebrew's.
var placeholders = []string{"qq==", "ollama", "lm-studio", "not-needed", "no-key", "sk-no-key-required", "empty", "dummy", "none", "null", "undefined"}

// An AWS signature differs each time; the access key id says whose it is.
var awsKeyID = lazy.Regexp(`^AWS(?:4-\S+ +Credential=([^/, ]+)/| ([^: ]+):)`)

// foreignIn fingerprints every credential that is not ours. One beside a decoy
// counts too, since the server may prefer it.
func (v *Vault) foreignIn(r *flow.Request, form login) string {
	var foreign []string
	check := func(token string) {
		if !v.owns(r.Target, token) {
			foreign = append(foreign, token)
		}
	}
	for _, name := range keyHeaders {
		for _, value := range r.Header[name] {
			token := withoutScheme(value)
			if pair, basic := decodeBasic(value); basic && !v.owns(r.Target, token) {
				if !v.ownsPair(r.Target, pair) {
					foreign = append(foreign, pair)
				}
			} else if id := awsKeyID().FindStringSubmatch(value); id == nil {
				check(token)
			} else if !v.wasIssued(r.Target, value) {
				check(id[1] + id[2])
			}
		}
	}
	for _, name := range sessionCookies {
		for _, cookie := range (&http.Request{Header: r.Header}).CookiesNamed(name) {
			check(cookie.Value)
		}
	}
	// Some servers still split a query at ";".
	for param := range strings.FieldsFuncSeq(r.URL.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value := cutParam(param)
		// Google also reads its system parameters with a "$" before them.
		if name = strings.TrimPrefix(name, "$"); slices.Contains(keyParams, name) || name == "key" && v.readsKeyParam(r.Target) {
			check(value)
		}
	}
	if id, signature := presigned(r.URL); id != "" && r.Method != http.MethodGet && r.Method != http.MethodHead && !v.wasIssued(r.Target, signature) {
		check(id)
	}
	for _, secret := range form.secrets() {
		check(secret)
	}
	if form.unread {
		foreign = append(foreign, "an unreadable log-in")
	}
	if len(foreign) == 0 {
		return ""
	}
	slices.Sort(foreign)
	sum := keyedHash(v.key, "fingerprint", strings.Join(slices.Compact(foreign), "\x00"))
	return hex.EncodeToString(sum[:8])
}

// readsKeyParam is needed because to most services "key" is just a word.
func (v *Vault) readsKeyParam(t flow.Target) bool {
	return strings.HasSuffix(t.Host, ".googleapis.com") || v.anyAt(t, func(e *entry) bool { return slices.Contains(e.Query, "key") })
}

func (v *Vault) anyAt(t flow.Target, test func(*entry) bool) bool {
	for _, entries := range v.byDecoy {
		if slices.ContainsFunc(entries, func(e *entry) bool { return v.belongs(e, t) && test(e) }) {
			return true
		}
	}
	return false
}

// owns reports whether token is no credential, a decoy, one that t issued, or the user's
// real credential for t, which a client of the bare proxy may hold.
func (v *Vault) owns(t flow.Target, token string) bool {
	if entries := v.byDecoy[token]; len(entries) > 0 {
		return !entries[0].unproven
	}
	if token == "" || slices.Contains(placeholders, strings.ToLower(token)) || v.wasIssued(t, token) {
		return true
	}
	same := func(s Secret) bool { return subtle.ConstantTimeCompare([]byte(token), []byte(s.Reveal())) == 1 }
	return v.anyAt(t, func(e *entry) bool {
		return !e.unproven && (e.Custom && strings.Contains(token, e.decoy) || e.source != nil && same(e.source.present()) ||
			slices.ContainsFunc(v.hidden[e.Name], func(h hidden) bool { return same(h.secret) }))
	})
}

// ownsPair reports whether one half of "user:password" is ours and the other is
// too short to be a token of its own. GitHub takes a token in either half.
func (v *Vault) ownsPair(t flow.Target, pair string) bool {
	const longestFiller = len("x-oauth-basic")
	user, password, _ := strings.Cut(pair, ":")
	if password == "" {
		return len(user) < minDecoy || v.owns(t, user)
	}
	ourUser := len(user) > longestFiller && v.owns(t, user)
	return v.owns(t, password) && (ourUser || couldBeUser(user)) || ourUser && len(password) <= longestFiller
}

// couldBeUser tells a name or an address from a token. GitHub's names have up to 39 characters, and its tokens 40 or more.
func couldBeUser(text string) bool { return len(text) <= 39 || strings.Contains(text, "@") }

// weighForeign settles how much is known of a foreign credential. A signed URL is a link,
// which anybody may have passed on, unless the service itself gave it out.
func (v *Vault) weighForeign(r *flow.Request, form login, found *flow.Credentials) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	_, signature := presigned(r.URL)
	authorization := r.Header.Get("Authorization")
	if (v.wasIssued(r.Target, signature) || v.wasIssued(r.Target, authorization)) && v.foreignIn(r, form) == "" {
		found.Foreign = "" // a keeper knows only the user's own signatures
		return
	}
	found.Held = (signature == "" || authorization != "") && v.anyAt(r.Target, func(e *entry) bool { return !e.minted })
}

// FetchFor gets the credentials for t that nothing has needed yet, since a client may hold one
// of them already. It reports whether that has made any known.
func (v *Vault) FetchFor(ctx context.Context, t flow.Target) (fetched bool) {
	var unknown []*entry
	v.mu.RLock()
	for _, e := range v.named {
		if e.Fetch != nil && v.belongs(e, t) && e.source.present().Reveal() == "" {
			unknown = append(unknown, e)
		}
	}
	v.mu.RUnlock()
	for _, e := range unknown {
		_, err := v.secretOf(ctx, e)
		fetched = fetched || err == nil
	}
	return fetched
}
