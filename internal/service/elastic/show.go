package elastic

import (
	"net/url"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/service/call"
)

const hidden = "(hidden)"

// How the names of secret members and parameters end.
var secretNames = []string{
	"password", "secret", "token", "signature", "credential", "credentials", "authorization", "password_hash",
	"api_key", "apikey", "access_key", "secret_key", "private_key", "license_key", "openai_key",
}

func isSecret(name string) bool {
	name = strings.ToLower(name)
	for _, ending := range secretNames {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	return name == "hash"
}

// requestLine is "METHOD /path?query" as sent, without secrets. A source parameter is a body, and is shown as one.
func requestLine(r *flow.Request) string {
	line := r.Method + " " + r.URL.EscapedPath()
	if r.URL.RawQuery == "" {
		return line
	}
	var query strings.Builder
	for rest := r.URL.RawQuery; rest != ""; {
		end := len(rest)
		if i := strings.IndexAny(rest[1:], "&;"); i >= 0 {
			end = i + 1
		}
		pair := rest[:end] // with the separator before it
		key, _, _ := strings.Cut(pair, "=")
		switch name, _ := url.QueryUnescape(strings.TrimLeft(key, "&;")); {
		case name == "source":
			pair = key + "=…"
		case isSecret(name):
			pair = key + "=" + hidden
		}
		query.WriteString(pair)
		rest = rest[end:]
	}
	return line + "?" + query.String()
}

func detail(r *flow.Request) string {
	if mediaType := contentType(r); isBinary(mediaType) {
		return call.NotShown(errBinary)
	} else if strings.Contains(mediaType, "yaml") {
		// As JSON, where its secrets can be found.
		documents, err := payloads(r)
		if err != nil {
			return call.NotShown(err)
		}
		return hideSecrets(call.ShowValue(documents[0]))
	}
	text := call.Detail(r)
	for _, source := range call.FormValues(r.URL.RawQuery, "source") {
		text += "\n" + call.Show([]byte(source))
	}
	return hideSecrets(strings.TrimPrefix(text, "\n"))
}

// What follows a name, if its value is a string or a flat object.
var secretValue = lazy.Regexp(`^"\s*:\s*(?:"(?:[^"\\]|\\.)*"?|\{[^{}]*\})`)

// The security plugin's JSON Patch names the member in one place and gives its value in another.
var patchedSecret = lazy.Regexp(`"path"\s*:\s*"[^"]*/(?:password|hash)"`)

// hideSecrets works on text, since the JSON that is shown may be many lines, malformed or cut short.
func hideSecrets(text string) string {
	patch := strings.Contains(text, `"path"`) && patchedSecret().MatchString(text)
	var shown strings.Builder
	for {
		end := strings.IndexByte(text, '"')
		if end < 0 {
			return shown.String() + text
		}
		name := text[:end]
		shown.WriteString(text[:end+1])
		if isSecret(name) || patch && name == "value" {
			// In a mapping, a field named "token" is an object, and no secret.
			if value := secretValue().FindString(text[end:]); value != "" && (!strings.HasSuffix(value, "}") || strings.HasPrefix(name, "credential")) {
				shown.WriteString(`: "` + hidden + `"`)
				end += len(value) - 1
			}
		}
		text = text[end+1:]
	}
}
