package clickhouse

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"drawbar/internal/flow"
)

// A field is a parameter in the URL or in a multipart form.
type field struct{ name, value string }

type fields []field

// get returns the first value of name, as the server does.
func (all fields) get(name string) string {
	for _, f := range all {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

// parseQuery differs from [url.ParseQuery] as the server does: order is kept, and ";" is ordinary.
func parseQuery(query string) (fields, error) {
	if strings.Contains(query, "#") {
		return nil, errors.New(`the URL has an unescaped "#", where the server stops reading it`)
	}
	var all fields
	for pair := range strings.SplitSeq(strings.TrimPrefix(query, "\uFEFF"), "&") {
		name, value, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(name)
		value, valueErr := url.QueryUnescape(value)
		if nameErr != nil || valueErr != nil {
			return nil, errors.New(`the URL has a "%" that starts no escape`) // theirs may quote a password
		}
		if name != "" {
			all = append(all, field{name, value})
		}
	}
	return all, nil
}

// A request is an HTTP call, as src/Server/HTTPHandler.cpp takes it apart.
type request struct {
	*flow.Request
	fields     fields
	parameters map[string]string // as a person is shown them
	sql        text
	body       io.Closer
}

func (r *request) open() (err error) {
	if r.Upgrade() != "" {
		return errors.New("what follows an upgrade is not inspected")
	}
	if r.fields, err = parseQuery(r.URL.RawQuery); err != nil {
		return err
	}
	if err := r.checkHeaders(); err != nil {
		return err
	}
	// The server tests just this prefix, in this case. A URL-encoded form is SQL to it.
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data") {
		return r.openForm()
	}
	if query := r.fields.get("query"); query != "" {
		r.sql.kept = append([]byte(query), '\n')
	}
	if r.Length == 0 {
		return nil
	}
	body, err := r.Body.Open()
	if err != nil {
		return err
	}
	r.body, r.sql.rest = body, body
	switch framed := r.fields.get("decompress"); framed {
	case "", "0":
	case "1", "true":
		r.sql.rest = &blockReader{source: body}
	default:
		return fmt.Errorf("decompress is %.20q, which servers take in different ways", framed)
	}
	return nil
}

func (r *request) close() {
	if r.body != nil {
		_ = r.body.Close() // it was only read
	}
}

// checkHeaders refuses what would have us and the server decode different bytes.
func (r *request) checkHeaders() error {
	encodings := r.Header["Content-Encoding"]
	switch {
	case len(r.Header["Content-Type"]) > 1:
		return errors.New("the request has more than one Content-Type")
	case len(encodings) > 1 || len(encodings) == 1 && strings.Contains(encodings[0], ","):
		return errors.New("the request has more than one Content-Encoding")
	}
	return nil
}

// openForm joins every query field, in the URL and then the form, with nothing between.
func (r *request) openForm() error {
	if r.Length != 0 {
		if r.Header.Get("Content-Encoding") != "" {
			return errors.New("the form has a Content-Encoding, which the server ignores")
		}
		if r.Method != http.MethodPost {
			return errors.New("only some servers read a form that is not posted")
		}
		body, err := r.Body.Open()
		if err != nil {
			return err
		}
		r.body = body
		more, err := readForm(body, r.Header.Get("Content-Type"))
		if err != nil {
			return fmt.Errorf("read the multipart form: %w", err)
		}
		r.fields = append(r.fields, more...)
	}
	for _, f := range r.fields {
		if f.name == "query" {
			r.sql.kept = append(r.sql.kept, f.value...)
		}
	}
	return nil
}
