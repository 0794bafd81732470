package vault

import (
	"crypto/hmac"
	"crypto/sha256"
	"math/rand/v2"
	"regexp"
	"strings"
)

// publicPrefix matches the part of a key that only says what kind it is. It is a
// list, not a guess at shapes, because a wrong guess would copy part of a secret.
var publicPrefix = regexp.MustCompile(`^(` +
	`sk-ant-(api|oat|ort|admin)\d\d-|sk-ant-|sk-(proj|svcacct|admin|or-v1)-|sk-|xai-|gsk_|pplx-|csk-|fw_|hf_|` +
	`AIzaSy|AIza|ya29\.|gh[pousr]_|github_pat_|glpat-|do[por]_v1_|npm_|pypi-|xox[abpr]-|[sr]k_(live|test)_|sha256~|eyJ)`)

const (
	// minRandom keeps the decoy of a short secret from turning up in a request by chance.
	minRandom = 20

	hexDigits    = "0123456789abcdef"
	alphanumeric = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// makeDecoy returns a stand-in with secret's prefix, length and general form.
func makeDecoy(key []byte, secret string) string {
	prefix := publicPrefix.FindString(secret)
	rest := secret[len(prefix):]

	alphabet, separators := alphanumeric, ""
	switch {
	case prefix == "eyJ": // a JSON web token
		separators = "."
	case len(rest) >= 32 && strings.Trim(rest, hexDigits+"-") == "": // hexadecimal, or a UUID
		alphabet, separators = hexDigits, "-"
	}

	random := rand.NewChaCha8(keyedHash(key, "decoy", secret))
	decoy := []byte(prefix)
	for i, drawn := 0, 0; i < len(rest) || drawn < minRandom; i++ {
		if i < len(rest) && strings.IndexByte(separators, rest[i]) >= 0 {
			decoy = append(decoy, rest[i])
			continue
		}
		// Uint64 is ChaCha8's own specified output, so decoys outlast a change of Go version.
		decoy = append(decoy, alphabet[random.Uint64()%uint64(len(alphabet))])
		drawn++
	}
	return string(decoy)
}

func keyedHash(key []byte, purpose, text string) [sha256.Size]byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(purpose + "\x00" + text))
	return [sha256.Size]byte(mac.Sum(nil))
}
