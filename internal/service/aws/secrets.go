package aws

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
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
	embeddedSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(://[^/\s:@]*:)[^/\s@]+(@)|([?&][\w-]*(?:signature|token|credential|password)=)[^&\s"]+()` +
			`|("[\w-]*(?:password|secret|token|api_?key)"\s*:\s*")(?:[^"\\]|\\.)*(")`)
	})
)

var separators = strings.NewReplacer("-", "", "_", "")

func soundsSecret(name string) bool {
	if len(name) > maxName {
		return true
	}
	name = separators.Replace(strings.ToLower(name))
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) })
}

// conceal returns a value as a person may see it. The models' own "sensitive"
// mark is no guide: it also covers what must be judged, such as the commands of SendCommand.
func (p *parameters) conceal(path []string, value string) string {
	last := strings.ToLower(path[len(path)-1])
	about := slices.ContainsFunc(aboutEnds, func(end string) bool { return strings.HasSuffix(last, end) })
	inEnvironment := len(path) > 1 && slices.Contains(environments, strings.ToLower(path[len(path)-2])) &&
		!slices.Contains([]string{"name", "type", "image", "computetype"}, last)
	switch {
	case value == "true" || value == "false" || value == "{}" || value == "":
		return value
	case inEnvironment, !about && slices.ContainsFunc(path, soundsSecret),
		last == "value" && len(path) == 1 && p.op != nil && slices.Contains(secretValues, p.op.Name):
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
	if !strings.ContainsAny(value, `="@`) {
		return false
	}
	lower := strings.ToLower(value)
	return strings.Contains(lower, "://") && strings.Contains(lower, "@") ||
		slices.ContainsFunc([]string{"signature", "token", "credential", "password", "secret", "apikey", "api_key"},
			func(word string) bool { return strings.Contains(lower, word) })
}
