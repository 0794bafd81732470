package vault

import (
	"crypto/hmac"
	"crypto/sha256"
	"math/rand/v2"
	"strings"

	"drawbar/internal/lazy"
)

// publicPrefix matches the part of a key that only says what kind it is. It is a
// list, not a guess at shapes, because a wrong guess would copy part of a secret.
var publicPrefix = lazy.Regexp(`^(` +
	`sk-ant-(api|oat|ort|admin)\d\d-|sk-ant-|sk-(proj|svcacct|admin|or-v1)-|sk-|xai-|gsk_|pplx-|csk-|fw_|hf_|` +
	`AIzaSy|AIza|ya29\.|gh[pousr]_|github_pat_|glpat-|do[por]_v1_|npm_|pypi-|xox[abpr]-|[sr]k_(live|test)_|sha256~|eyJ|` +
	`A[KS]IA|1//|rt_|dckr_(pat|oat)_|gl(oas|dt|rt|cbt|ptt)-|ATBB|ATCTT|ATATT|k8s-aws-v1\.)`)

const (
	// minRandom keeps the decoy of a short secret from turning up in a request by chance.
	minRandom = 20

	hexDigits    = "0123456789abcdef"
	base32Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	alphanumeric = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// DecoyFor returns a decoy with like's public prefix, length and general form. It is the same
// in every run of this install. The vault knows it only once it is given to [Vault.Watch].
func (v *Vault) DecoyFor(name, like string) string {
	return makeDecoy(keyedHash(v.key, "named decoy", name), like)
}

// decoyOf returns the decoy that follows from a secret's own value.
func (v *Vault) decoyOf(secret string) string {
	return makeDecoy(keyedHash(v.key, "decoy", secret), secret)
}

// Key returns 32 secret bytes that depend only on this install and on purpose.
func (v *Vault) Key(purpose string) []byte {
	key := keyedHash(v.key, "key", purpose)
	return key[:]
}

func makeDecoy(seed [sha256.Size]byte, like string) string {
	prefix := publicPrefix().FindString(like)
	rest := like[len(prefix):]

	alphabet, separators, least := alphanumeric, "", minRandom
	switch {
	case prefix == "AKIA" || prefix == "ASIA": // an AWS access key id, which has 20 characters in all
		alphabet, least = base32Digits, 16
	case prefix == "eyJ": // a JSON web token
		separators = "."
	case len(rest) >= 32 && strings.Trim(rest, hexDigits+"-") == "": // hexadecimal, or a UUID
		alphabet, separators = hexDigits, "-"
	}

	random := rand.NewChaCha8(seed)
	decoy := []byte(prefix)
	for i, drawn := 0, 0; i < len(rest) || drawn < least; i++ {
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
