package call

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

const hidden = "(hidden)"

// LineWithoutSecrets is [flow.Request.Line] with passwords and tokens hidden.
func LineWithoutSecrets(r *flow.Request) string { return secrets{}.line(r) }

// DetailWithoutSecrets is [Detail] with passwords and tokens hidden.
func DetailWithoutSecrets(r *flow.Request) string { return secrets{}.detail(r) }

// ValueWithoutSecrets is [ShowValue] with passwords and tokens hidden.
func ValueWithoutSecrets(value any) string {
	content, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return NotShown(err)
	}
	return Show(secrets{}.json(content))
}

// secrets hides parameters by name. It never searches their text, where it could
// be made to hide the code or prose that a person has to judge.
type secrets struct {
	values bool // a parameter named "value" is one
}

var secretEndings = []string{
	"token", "password", "passwordconfirm", "password_confirmation", "passphrase", "secret", "signature",
	"private_key", "privatekey", "api_key", "apikey", "access_key", "accesskey", "secret_key", "secretkey",
}

// hide returns what to show of a parameter's value.
func (s secrets) hide(name, value string) string {
	name = leaf(name)
	ends := func(ending string) bool { return strings.HasSuffix(name, ending) }
	switch {
	case value == "":
	case s.values && name == "value", slices.ContainsFunc(secretEndings, ends):
		return hidden
	case ends("url") || ends("uri"):
		if u, err := url.Parse(value); err == nil && u.User != nil {
			u.User = nil
			return strings.Replace(u.String(), "//", "//"+hidden+"@", 1)
		}
	}
	return value
}

func (s secrets) line(r *flow.Request) string {
	line := r.Line()
	if r.URL.RawQuery == "" {
		return line
	}
	return strings.TrimSuffix(line, r.URL.RawQuery) + s.form(r.URL.RawQuery)
}

func (s secrets) detail(r *flow.Request) string {
	if r.Length == 0 {
		return ""
	}
	content, err := start(r)
	if err != nil {
		return NotShown(err)
	}
	cut := len(content) > MaxDetail
	switch first := jsontext.Value(content).Kind(); {
	case isMultipart(r):
		content = s.parts(content)
	case first == '{' || first == '[':
		content = s.json(content)
	case MayBeForm(r):
		content = []byte(s.form(string(content)))
	}
	if cut && len(content) <= MaxDetail {
		return cutWarning + Show(content)
	}
	return Show(content)
}

func (s secrets) form(form string) string {
	pairs := strings.Split(form, "&")
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		value = unescape(value)
		if safe := s.hide(unescape(name), value); safe != value {
			pairs[i] = name + "=" + safe
		}
	}
	return strings.Join(pairs, "&")
}

// json leaves what follows a fault, or the cut of a long body, as it is.
func (s secrets) json(content []byte) []byte {
	var shown []byte
	copied := 0
	_ = eachScalar(content, func(name string, token jsontext.Token, after int) error {
		if token.Kind() != '"' {
			return nil
		}
		value := token.String()
		if safe := s.hide(name, value); safe != value {
			from := after + bytes.IndexByte(content[after:], '"')
			shown, _ = jsontext.AppendQuote(append(shown, content[copied:from]...), safe) // it is UTF-8
			copied = from + len(jsonString().Find(content[from:]))
		}
		return nil
	})
	if shown == nil {
		return content
	}
	return append(shown, content[copied:]...)
}

var (
	jsonString = lazy.Regexp(`^"(?:[^"\\]|\\.)*"`)
	// A field's headers, its name among them, its value, and the start of the next boundary.
	partField = lazy.Regexp(`(?im)^(content-disposition: form-data; name="([^"\r\n]*)"\r\n(?:[^\r\n]+\r\n)*\r\n)((?s:.*?))(\r\n--|\z)`)
)

func (s secrets) parts(content []byte) []byte {
	return partField().ReplaceAllFunc(content, func(field []byte) []byte {
		match := partField().FindSubmatch(field)
		return slices.Concat(match[1], []byte(s.hide(string(match[2]), string(match[3]))), match[4])
	})
}
