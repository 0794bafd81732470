package guest

import (
	"strings"

	"drawbar/internal/lazy"
)

const removed = "REMOVED"

const secretNames = `(?:key|token|secret|password|passwd|passphrase|credentials?|authorization|cookie)`

var (
	// secretWord matches the name of a variable that may hold a secret.
	secretWord = lazy.Regexp(`(?i)` + secretNames + `\d*(_|$)|_(pat|pass|pwd)(_|$)`)
	// secretName matches the name of a setting or option whose value is one.
	secretName = lazy.Regexp(`(?i)^key$|^[\w.-]*((api|access|secret|private|license)[-_]?key|token|secret|password|passphrase|authorization|cookie)$`)

	knownToken = lazy.Regexp(`\b(sk-(ant|proj|svcacct|admin|or)-[\w-]{16,}|(sk-|xai-|gsk_|gh[pousr]_|hf_|npm_|do[por]_v1_|[sr]k_(live|test)_)[A-Za-z0-9]{20,}|` +
		`(github_pat_|glpat-|xox[abpr]-|pypi-Ag|ya29\.)[\w-]{20,}|AIza[\w-]{35}|(AKIA|ASIA)[A-Z0-9]{16}\b|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]+)`)
	privateKey = lazy.Regexp(`-----BEGIN [A-Z ]*PRIVATE KEY-----(\s|\\n)+[\w\s\\+/=]{40,}-----END [A-Z ]*PRIVATE KEY-----`)

	// Over HTTP a user name alone is often a token. Elsewhere, as in ssh://git@, it is not.
	urlLogin    = lazy.Regexp(`(?i)(https?://)[^/\s@]*@(?:[^/\s@,|]*@)*|(://)[^/\s:]*:[^/\s]*@|(^|[,|])[^/\s:,|]+:[^/\s]+@`)
	secretParam = lazy.Regexp(`(?i)([?&][\w.-]*(?:` + secretNames + `|sig|signature|auth)=)[^&\s"'$]+`)
	// A value that starts with $ or { refers to a variable, and is no secret itself.
	labelled = lazy.Regexp(`(?i)(` + strings.Join([]string{
		secretNames + `(?:=|\\?": *)`,                         // PGPASSWORD=…, "token": …
		`(?:authorization|cookie|-key|-token): *(?:[a-z]+ )?`, // a header
		`--[\w-]*` + secretNames + ` +`,
		`\b(?-i:Bearer) +`,
		` (?:-u|--user) +["']?[^\s:$]+:`, // curl
	}, "|") + `)((?:\\?["'])?)[^\s"'\\${)*:-][^\s"'\\)]{3,}`)
	authScheme = lazy.Regexp(`^(?i:bearer|basic|token)$`)
	longWord   = lazy.Regexp(`[A-Za-z0-9_+=-]{20,}`)
	randomID   = lazy.Regexp(`[A-Za-z0-9]{20,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// withoutTokens takes out the keys that can be told by their form. It is safe on prose and code.
func withoutTokens(text string) string {
	const shortestToken = 20
	// Only long words are matched, since the pattern is too slow for whole folders of skills.
	var clean strings.Builder
	start, copied := 0, 0
	for i := range len(text) + 1 {
		if i < len(text) && inToken(text[i]) {
			continue
		}
		if word := text[start:i]; len(word) >= shortestToken && knownToken().MatchString(word) {
			clean.WriteString(text[copied:start] + knownToken().ReplaceAllString(word, removed))
			copied = i
		}
		start = i + 1
	}
	return privateKey().ReplaceAllString(clean.String()+text[copied:], removed)
}

func inToken(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'
}

// withoutLogins takes passwords and keys out of the URLs in text.
func withoutLogins(text string) string {
	return secretParam().ReplaceAllString(urlLogin().ReplaceAllString(text, "$1$2$3"), "${1}"+removed)
}

// withoutSecrets takes out of a setting or a command line whatever is marked as a secret.
func withoutSecrets(text string) string {
	return labelled().ReplaceAllStringFunc(withoutLogins(withoutTokens(text)), func(found string) string {
		parts := labelled().FindStringSubmatch(found)
		if parts == nil || authScheme().MatchString(found[len(parts[1])+len(parts[2]):]) { // as in "Authorization: Bearer $TOKEN"
			return found
		}
		return parts[1] + parts[2] + removed
	})
}

// withoutRandom takes out long runs of letters and digits, for places where a key comes with no label.
func withoutRandom(text string) string {
	return longWord().ReplaceAllStringFunc(text, func(word string) string {
		if strings.ContainsAny(randomID().FindString(word), "0123456789") {
			return removed
		}
		return word
	})
}
