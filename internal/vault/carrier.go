package vault

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// The places where the services that we know read a credential.
var (
	keyHeaders = []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"}
	keyParams  = []string{"key", "access_token"}
)

// The places where other services do. A server keeps or repeats what comes
// anywhere else, which would hand the real credential to whoever reads it there.
var (
	customHeader = regexp.MustCompile(`(?i)auth(orization|entication)?([-_]|$)|(token|key|secret|password|credentials?|[-_]pat)([-_]|$)`)
	storedHeader = regexp.MustCompile(`(?i)idempoten|-meta-|^sec-|^proxy-|cache|partition|routing`)
	customParam  = regexp.MustCompile(`(?i)^((api|access|auth|private)[-_]?)?(key|token)$`)
)

func isKeyHeader(name string) bool {
	return slices.ContainsFunc(keyHeaders, func(known string) bool { return strings.EqualFold(name, known) })
}

func (c *Credential) goesInHeader(name string) bool {
	return isKeyHeader(name) || slices.ContainsFunc(c.Headers, func(own string) bool { return strings.EqualFold(name, own) }) ||
		c.Custom && customHeader.MatchString(name) && !storedHeader.MatchString(name)
}

func (c *Credential) goesInParam(name string) bool {
	return slices.Contains(c.Query, name) || c.Custom && customParam.MatchString(name)
}

// withoutScheme returns a header's value without the "Bearer" or "token" before it.
func withoutScheme(value string) string {
	scheme, token, _ := strings.Cut(value, " ")
	if strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "token") {
		return strings.TrimSpace(token)
	}
	return value
}

// decodeBasic returns the "user:password" of a Basic header.
func decodeBasic(value string) (string, bool) {
	const scheme = "Basic "
	if len(value) < len(scheme) || !strings.EqualFold(value[:len(scheme)], scheme) {
		return "", false
	}
	pair, err := base64.RawStdEncoding.DecodeString(strings.Trim(value[len(scheme):], " ="))
	return string(pair), err == nil
}

// cutParam splits one "name=value" of a query, and decodes both.
func cutParam(param string) (name, value string) {
	name, value, _ = strings.Cut(param, "=")
	return unescape(name), unescape(value)
}

// unescape undoes percent-encoding. One stray "%" does not hide the rest, as it
// would from url.PathUnescape alone.
func unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+3 <= len(text) {
			if char, err := url.PathUnescape(text[i : i+3]); err == nil {
				b.WriteString(char)
				i += 2
				continue
			}
		}
		b.WriteByte(text[i])
	}
	return b.String()
}
