package vault

import (
	"encoding/base64"
	"slices"
	"strings"

	"drawbar/internal/lazy"
)

// The places where the services that we know read a credential.
var (
	keyHeaders = []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key", "Apikey", "Private-Token", "Job-Token", "Deploy-Token", "X-Clickhouse-Key"}
	schemes    = []string{"bearer", "token", "basic", "apikey", "remoteauth"}
	keyParams  = []string{"access_token", "private_token", "job_token"}
	// GitHub's, Claude's, ChatGPT's and Atlassian's, which are set only by a log-in.
	sessionCookies = []string{"user_session", "sessionKey", "__Secure-next-auth.session-token", "cloud.session.token"}
)

// The places where other services do. A server keeps or repeats what comes
// anywhere else, which would hand the real credential to whoever reads it there.
var (
	customHeader = lazy.Regexp(`(?i)auth(orization|entication)?([-_]|$)|(token|key|secret|password|credentials?|[-_]pat)([-_]|$)`)
	storedHeader = lazy.Regexp(`(?i)idempoten|-meta-|^sec-|^proxy-|cache|partition|routing`)
	customParam  = lazy.Regexp(`(?i)^((api|access|auth|private)[-_]?)?(key|token)$`)
)

func isKeyHeader(name string) bool {
	return slices.ContainsFunc(keyHeaders, func(known string) bool { return strings.EqualFold(name, known) })
}

func (c *Credential) goesInHeader(name string) bool {
	if c.AuthorizationOnly {
		return strings.EqualFold(name, "Authorization")
	}
	return isKeyHeader(name) || slices.ContainsFunc(c.Headers, func(own string) bool { return strings.EqualFold(name, own) }) ||
		c.Custom && namedLikeKey(name)
}

func namedLikeKey(header string) bool {
	return customHeader().MatchString(header) && !storedHeader().MatchString(header)
}

func (c *Credential) goesInParam(name string) bool {
	return slices.Contains(c.Query, name) || c.Custom && customParam().MatchString(name)
}

// withoutScheme returns a header's value without the "Bearer", "token", "ApiKey" or the like before it.
func withoutScheme(value string) string {
	scheme, token, _ := strings.Cut(value, " ")
	if slices.Contains(schemes, strings.ToLower(scheme)) {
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
