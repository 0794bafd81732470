package call

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"strings"

	"drawbar/internal/flow"
)

// fileStart is how much of a file counts as its value, in case a server takes it for a field.
const fileStart = 64

func isMultipart(r *flow.Request) bool { return strings.HasPrefix(MediaType(r), "multipart/") }

// eachPart visits the fields of a multipart form, of at most limit bytes in all.
// Files of any size stream past.
func eachPart(r *flow.Request, limit int64, visit func(name, value string) error) error {
	if err := readParts(r, limit, visit); err != nil {
		return fmt.Errorf("read the multipart form: %w", err)
	}
	return nil
}

func readParts(r *flow.Request, limit int64, visit func(name, value string) error) error {
	_, params, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if err != nil {
		return err
	}
	body, err := r.Body.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	parts := multipart.NewReader(body, params["boundary"])
	for left := limit; ; {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a form cut short
			return nil
		}
		if err != nil {
			return err
		}
		name, size := part.FormName(), left+1
		if name == "" {
			return errors.New("a part has no name")
		}
		// Go prefers the encoded name, and Rack the plain one.
		if disposition := strings.ToLower(part.Header.Get("Content-Disposition")); strings.Count(disposition, "name*") > strings.Count(disposition, "filename*") {
			return errors.New("a part has an encoded name")
		}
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
