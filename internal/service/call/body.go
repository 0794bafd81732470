package call

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"drawbar/internal/body"
	"drawbar/internal/flow"
)

// MediaType returns r's Content-Type in lower case, without parameters.
func MediaType(r *flow.Request) string {
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// MayBeForm reports whether a server may take r's body for a URL-encoded form.
// Rack does so when no type is given.
func MayBeForm(r *flow.Request) bool {
	return MediaType(r) == "" || MentionsType(r, formType)
}

const formType = "application/x-www-form-urlencoded"

// MentionsType reports whether any Content-Type of r holds text, which is in lower case.
// Use it to raise a class, never to lower one.
func MentionsType(r *flow.Request, text string) bool {
	return strings.Contains(strings.ToLower(strings.Join(r.Header["Content-Type"], ",")), text)
}

// A compressed stream has room for a second form, in its header.
var errEncodedForm = errors.New("the form has a Content-Encoding, which only some servers undo")

// Text returns r's body, of at most limit bytes, unless its headers let a server find other text in it.
func Text(r *flow.Request, limit int64) ([]byte, error) {
	if r.Length != 0 {
		if err := body.CheckType(r.Header); err != nil {
			return nil, err
		}
		if isEncoded(r) && MentionsType(r, formType) {
			return nil, errEncodedForm
		}
	}
	return r.Body.Bytes(limit)
}

func isEncoded(r *flow.Request) bool { return r.Length != 0 && len(body.Codings(r.Header)) > 0 }

// JSON reads r's body, of at most limit bytes, into value, whatever its
// Content-Type says. An empty body leaves value as it is.
func JSON(r *flow.Request, limit int64, value any) error {
	content, err := Text(r, limit)
	if err != nil || len(bytes.TrimSpace(content)) == 0 {
		return err
	}
	return Unmarshal(content, value)
}

// Unmarshal reads JSON as servers agree on it: keys match in their exact case,
// and a repeated key, bad UTF-8 or text after the value is an error.
func Unmarshal(content []byte, value any) error {
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("read the body as JSON: %w", err)
	}
	return nil
}
