package aws

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"drawbar/internal/lazy"
)

var (
	secretWords = []string{
		"password", "passwd", "passphrase", "secret", "token", "credential", "signature", "authorization", "assertion", "plaintext",
		"privatekey", "apikey", "accesskey", "authkey", "sharedkey", "customerkey", "keymaterial", "streamkey", "presigned", "userdata",
		"connectionstring", "authparameters", "challengeresponses", "authcode",
	}
	// SecretId and TokenType are about a secret, and hold none.
	aboutEnds = []string{"id", "ids", "arn", "arns", "name", "names", "type", "status"}
	// Their members' values are hidden and their names shown: anything may be in there.
	environments = []string{"variables", "environmentvariables", "environment"}
	// Operations whose Value is itself the secret.
	secretValues = []string{"PutParameter", "CreateApiKey"}

	// A password or a signed query in a URL, and a secret member of JSON that is held in a string.
	embeddedSecret = lazy.Regexp(`(?i)(://[^/\s:@]*:)[^/\s@]+(@)|([?&][\w-]*(?:signature|token|credential|password)=)[^&\s"]+()` +
		`|("[\w-]*(?:password|secret|token|api_?key)"\s*:\s*")(?:[^"\\]|\\.)*(")`)
)

// secretsByInitial keeps soundsSecret cheap: it runs on every name of every parameter.
var secretsByInitial = sync.OnceValue(func() *[256][]string {
	var table [256][]string
	for _, word := range secretWords {
		table[word[0]] = append(table[word[0]], word)
	}
	return &table
})

// soundsSecret ignores case and punctuation.
func soundsSecret(name string) bool {
	letters := make([]byte, 0, 64)
	for i := range len(name) {
		if c := name[i] | 0x20; c >= 'a' && c <= 'z' {
			letters = append(letters, c)
		}
	}
	table := secretsByInitial()
	for i, c := range letters {
		for _, word := range table[c] {
			if len(letters)-i >= len(word) && letters[i+1] == word[1] && string(letters[i:i+len(word)]) == word {
				return true
			}
		}
	}
	return false
}

func endsInAny(name string, ends ...string) bool {
	return slices.ContainsFunc(ends, func(end string) bool {
		rest := len(name) - len(end)
		return rest >= 0 && name[rest]|0x20 == end[0] && strings.EqualFold(name[rest:], end)
	})
}

func isAny(name string, names ...string) bool {
	return slices.ContainsFunc(names, func(each string) bool { return len(each) == len(name) && strings.EqualFold(each, name) })
}

// conceal returns a value as a person may see it. The models' own "sensitive"
// mark is no guide: it also covers what must be judged, such as the commands of SendCommand.
func (p *parameters) conceal(path []string, value string) string {
	last := path[len(path)-1]
	inEnvironment := len(path) > 1 && isAny(path[len(path)-2], environments...) && !isAny(last, "name", "type", "image", "computetype")
	switch {
	case value == "true" || value == "false" || value == "{}" || value == "":
		return value
	case inEnvironment, !endsInAny(last, aboutEnds...) && slices.ContainsFunc(path, soundsSecret),
		isAny(last, "value") && len(path) == 1 && p.op != nil && slices.Contains(secretValues, p.op.Name):
		return hidden
	case len(value) > maxBase64 && strings.Trim(value, base64Alphabet) == "":
		return fmt.Sprintf("(%d characters of base64)", len(value))
	case mayEmbedSecret(value):
		return embeddedSecret().ReplaceAllString(value, "${1}${3}${5}"+hidden+"${2}${4}${6}")
	}
	return value
}

const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="

// mayEmbedSecret spares most values the regular expression.
func mayEmbedSecret(value string) bool {
	return strings.Contains(value, "://") && strings.Contains(value, "@") || strings.ContainsAny(value, `="`) && soundsSecret(value)
}
