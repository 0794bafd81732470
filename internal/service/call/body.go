package call

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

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
	mediaType := MediaType(r)
	return mediaType == "" || strings.HasPrefix(mediaType, "application/x-www-form-urlencoded")
}

// JSON reads r's body, of at most limit bytes, into value, whatever its
// Content-Type says. An empty body leaves value as it is.
func JSON(r *flow.Request, limit int64, value any) error {
	content, err := r.Body.Bytes(limit)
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
