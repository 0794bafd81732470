package clickhouse

import (
	"strings"

	"drawbar/internal/lazy"
)

const hidden = "'[HIDDEN]'" // as in the server's own logs

var (
	secretNames = []string{
		"PASSWORD", "PASSWD", "SECRET", "TOKEN", "CREDENTIAL", "ACCESS_KEY", "ACCOUNT_KEY", "PRIVATE_KEY", "API_KEY",
		"CONNECTION_STRING", "AUTH_HEADER",
	}
	userinfo = lazy.Regexp(`(://[^/?#:@\s]*:)[^/?#\s]*@`)

	// Engines and functions that take a secret, besides the table functions that connect elsewhere.
	secretCalls = set(`S3Queue AzureQueue MaterializedMySQL MaterializedPostgreSQL ExternalDistributed DataLakeCatalog
		headers header disk encrypt decrypt tryDecrypt aes_encrypt_mysql aes_decrypt_mysql HMAC`)
	// These start with the address, database and table.
	databaseCalls = set(`remote remoteSecure mysql postgresql mongodb`)
	// Named arguments that say where data goes.
	places = set(`url host hostname port addresses_expr database db table`)
	// Their strings are the code that a person must judge.
	codeCalls = set(`executable eval`)
)

// A masker hides the strings that may be credentials in a stream of tokens.
type masker struct {
	names      [2]string // of the last two tokens, the later first
	depth      int
	identified bool // after IDENTIFIED
	collection bool // after NAMED COLLECTION

	// The outermost call that takes a secret.
	callDepth, argument, shownArguments int

	parameter       string // the name in the last {name:Type}
	parameterHidden bool
}

// apply returns what to show for t, whose text is source.
func (m *masker) apply(t token, source string) string {
	name, shown := t.word, source
	switch {
	case m.names[0] == "{":
		m.parameter = source
	case t.kind == literal && m.secret(), t.kind == number && m.named(), t.kind == quoted && m.password():
		shown = hidden
	case t.kind == literal && (m.callDepth > 0 || m.collection):
		shown = address(source)
	case t.kind == literal:
		shown = withoutUserinfo(source)
	}
	if t.kind == quoted || t.kind == literal && len(source) < maxToken {
		name = strings.ToUpper(strings.Trim(source, "`\"'“”‘’"))
	}
	m.follow(t)
	m.names = [2]string{name, m.names[0]}
	return shown
}

func (m *masker) follow(t token) {
	switch t.word {
	case "IDENTIFIED":
		m.identified = true
	case "COLLECTION":
		m.collection = m.collection || m.names[0] == "NAMED"
	case "{":
		m.parameterHidden = m.secret()
		m.depth++
	case "(", "[":
		if m.depth++; m.callDepth == 0 {
			m.enter(m.names[0])
		}
	case ")", "]", "}":
		if m.depth--; m.depth < m.callDepth {
			m.callDepth = 0
		}
	case ",":
		if m.depth == m.callDepth {
			m.argument++
		}
	}
}

func (m *masker) enter(name string) {
	if !secretCalls[name] && (!isActingSource(name) || codeCalls[name]) {
		return
	}
	m.callDepth, m.argument, m.shownArguments = m.depth, 0, 1
	switch {
	case databaseCalls[name]:
		m.shownArguments = 3
	case strings.HasSuffix(name, "CLUSTER"):
		m.shownArguments = 2
	case strings.HasPrefix(name, "HEADER"):
		m.shownArguments = 0
	}
}

func (m *masker) secret() bool {
	if m.names[0] == "=" && places[m.names[1]] {
		return false
	}
	return m.named() || m.password() || m.callDepth > 0 && m.argument >= m.shownArguments || m.collection && m.names[0] == "="
}

// password reports whether only a password can stand here, even in the wrong quotes.
func (m *masker) password() bool {
	return m.identified && (m.names[0] == "BY" || m.names[0] == "SALT") || m.names[0] == "PASSWORD" || m.names == [2]string{"=", "PASSWORD"}
}

// named reports whether this is the value in "password = …" or "PASSWORD …".
func (m *masker) named() bool {
	name := m.names[0]
	if name == "=" || name == ":" {
		name = m.names[1]
	}
	for _, part := range secretNames {
		if strings.Contains(name, part) {
			return true
		}
	}
	return false
}

func withoutUserinfo(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return userinfo().ReplaceAllString(text, "$1[HIDDEN]@")
}

// address hides the values in a URL's query or a connection string, where
// signatures and keys are. Where the data goes stays in view.
func address(source string) string {
	return settingValue().ReplaceAllString(withoutUserinfo(source), "$1[HIDDEN]")
}

var settingValue = lazy.Regexp(`(?i)((?:sig|signature|key|pwd|password|secret|token|credential)=)[^&;']*`)
