package call

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

// fileStart is how much of a file counts as its value, in case a server takes it for a field.
const fileStart = 64

func isMultipart(r *flow.Request) bool { return MentionsType(r, "multipart/") }

// eachPart visits the fields of a multipart form, of at most limit bytes in all.
// Files of any size stream past.
func eachPart(r *flow.Request, limit int64, visit func(name, value string) error) error {
	if err := readParts(r, limit, visit); err != nil {
		return fmt.Errorf("read the multipart form: %w", err)
	}
	return nil
}

func readParts(r *flow.Request, limit int64, visit func(name, value string) error) error {
	boundary, err := boundaryOf(r)
	if err != nil {
		return err
	}
	content, err := r.Body.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	parts := multipart.NewReader(content, boundary)
	for left := limit; ; {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a form cut short
			return nil
		}
		if err != nil {
			return err
		}
		if err := checkPart(part); err != nil {
			return err
		}
		name, size := part.FormName(), left+1
		if part.FileName() != "" {
			size = fileStart
		}
		value, err := io.ReadAll(io.LimitReader(part, size))
		if err != nil {
			return err
		}
		if left -= int64(len(name) + len(value)); left < 0 {
			return fmt.Errorf("its fields are %w: more than %d bytes", flow.ErrTooLarge, limit)
		}
		if err := visit(name, string(value)); err != nil {
			return err
		}
	}
}

func boundaryOf(r *flow.Request) (string, error) {
	contentType := r.Header.Get("Content-Type")
	_, params, err := mime.ParseMediaType(contentType)
	switch err = cmp.Or(body.CheckType(r.Header), err); {
	case err != nil:
		return "", err
	case isEncoded(r):
		return "", errEncodedForm
	// Rack takes the first match of a pattern, even inside another parameter.
	case len(boundaryParameter().FindAllString(contentType, 2)) > 1 || strings.Contains(contentType, "*"):
		return "", errors.New("its boundary is given in more than one way")
	}
	return params["boundary"], nil
}

var boundaryParameter = lazy.Regexp(`(?i)boundary\s*=`)

// checkPart refuses a part whose name or value depends on the server.
func checkPart(part *multipart.Part) error {
	disposition := strings.ToLower(part.Header.Get("Content-Disposition"))
	switch transfer := strings.ToLower(strings.Join(part.Header["Content-Transfer-Encoding"], ",")); {
	case part.FormName() == "":
		return errors.New("a part has no name")
	case len(part.Header["Content-Disposition"]) > 1:
		return errors.New("a part has more than one name")
	// Go prefers the encoded name, and Rack the plain one.
	case strings.Count(disposition, "name*") > strings.Count(disposition, "filename*"):
		return errors.New("a part has an encoded name")
	case part.FileName() != "":
		return nil
	case transfer != "" && transfer != "7bit" && transfer != "8bit" && transfer != "binary":
		return errors.New("a field has a Content-Transfer-Encoding, which only some servers undo")
	}
	return body.CheckType(http.Header(part.Header))
}
