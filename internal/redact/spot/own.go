package spot

import (
	"strings"

	"drawbar/internal/redact/gitleaks"
)

// ownRules are for what agents meet and gitleaks passes over.
func ownRules() []*rule {
	const (
		passwordName = `(?i:passw(?:or)?d|passphrase|_pass|_pwd|secret(?:_?key)?)`
		quoted       = `"([^"\s\\]{8,200})"|'([^'\s]{8,200})'`
	)
	loose := func(id, regex string, accept func(match, secret string) bool, keywords ...string) *rule {
		return &rule{Rule: gitleaks.Rule{ID: id, Regex: regex, Keywords: keywords, Entropy: 2.5}, loose: true, accept: accept}
	}
	names := []string{"pass", "_pwd", "secret"}
	return []*rule{
		loose("url-password", `://[^\s:/@"'<>]*:([^\s/"'<>]{8,})@[\w\[]`, password, "://"),
		loose("quoted-password", passwordName+`["']?\s?(?::|=|:=|=>)\s?(?:`+quoted+`)`, password, names...),
		loose("bare-password", passwordName+`(?:=|: +)([^\s"'\x60\\(){}\[\]<>,;]{8,200})(?:[\s;"']|$)`, barePassword, names...),
		loose("login-option", `(?:\bpassword +|\bcurl\b.* (?:-u|--user) +["']?[^\s:]*:)([^\s;"'\x60\\]{8,})`,
			func(match, secret string) bool { return password(match, secret) && random(secret) }, "password ", " -u ", " --user "),
		loose("authorization", `(?i)authorization\\?["']?[:=,] ?\\?["']?(?:bearer|basic|token) +([\w.~+/-]{16,}=*)`,
			func(_, secret string) bool { return random(secret) }, "authorization"),
		// "-----BEGIN " and the start of a private key's label, in Base64, as a kubeconfig has it.
		loose("encoded-private-key", `LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFU|FQyBQUklWQVRF|QUklWQVRF|PUEVOU1NIIFBSSVZB)[A-Za-z0-9+/]{64,}=*`,
			nil, "ls0tls1crudjtib"),
		{Rule: gitleaks.Rule{
			ID: "model-provider", Entropy: 3.5, Keywords: []string{"sk-ant-", "sk-or-", "sk-proj-", "xai-", "gsk_", "ya29."},
			Regex: `\b(?:sk-(?:ant|or|proj)-|xai-|gsk_|ya29\.)[\w-]{40,}`,
		}, accept: func(_, secret string) bool { return random(secret) }},
	}
}

// notPassword matches references, templates, paths, and the words that stand for a password.
var notPassword = lazy(`^[$%<{\[(*#!@/.~]\{?[A-Za-z_(]+[\w.]*\W?$`, `\$[{(]|\{\{|%\(|#\{|://|^\.{0,2}/|^arn:`,
	`(?i)ssword|passw|secret|^(?:test|fake|dummy|your|my|admin|user)`)

// password reports whether a value that is named as a password could be one. It must not be
// an ordinary word, since every later use of that word would be hidden too.
func password(_, secret string) bool {
	return strings.ContainsAny(secret, "0123456789") && couldBeSecret(secret) && !notPassword().MatchString(secret)
}

var expression = lazy(`^[&*]?[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)+$`, `^-?0x[0-9a-fA-F]{1,16}$`)

// barePassword is for a value without quotes, which in source code is an expression.
func barePassword(match, secret string) bool {
	return password(match, secret) && !expression().MatchString(secret) &&
		(random(secret) || strings.Contains(match, "="+secret) || strings.ContainsAny(secret, "!@#$%^"))
}

var (
	// The name must end in the word: tokenizer, keySize and api_version hold no secret.
	secretName = lazy(`(?i)(?:key|token|secret|passw(?:or)?d|auth|credentials?|creds)s?` +
		`(?:[_.-]?(?:\d+|value|base|data|b64|base64|hex|prod|production|live|staging|dev|old|new))?[\s'"\\]*(?:=|:|=>|:=|\?=|>)[\s'"\x60\\=]*$`)
	// An agent must be able to pass these back to the service that gave them.
	handle = lazy(`(?i)(?:next|page|paging|pagination|continuation|starting|cursor|sync|resume|client|request|idempotency|lock|change|purchase|sequence|forward|backward|task)[_.-]?token[^a-z]*$`,
		`^secret:$`) // in an ARN
	// Most things called a key are not secret.
	someKey   = lazy(`(?i)keys?[^a-z]*$`)
	secretKey = lazy(`(?i)(?:api|access|secret|private|priv|auth|app|account|master|encryption|signing|license|client|service|admin|shared|subscription)[_.-]?keys?[^a-z]*$`,
		`[A-Z0-9]_KEY\W*$`)
)

// namedSecret narrows the generic rule, which by itself is meant for a person to review.
func namedSecret(match, secret string) bool {
	name, _, _ := strings.Cut(match, secret)
	return random(secret) && secretName().MatchString(name) && !handle().MatchString(name) &&
		(!someKey().MatchString(name) || secretKey().MatchString(name)) && (len(secret) > 40 || !expression().MatchString(secret))
}
