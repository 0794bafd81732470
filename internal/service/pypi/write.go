package pypi

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
	"drawbar/internal/service/registry"
)

const (
	maxParts = 10_000
	maxField = 200
)

// Match implements [flow.Service]. Uploads often go to another host than the index.
func (f Format) Match(r *flow.Request) flow.Match {
	if r.Method == http.MethodPost && call.MediaType(r) == "multipart/form-data" && (f.Client(r) || strings.HasSuffix(r.URL.Path, "/legacy/")) {
		return flow.ByShape
	}
	return flow.NoMatch
}

// Inspect implements [flow.Service]. No standard has a call to yank or delete, so all but an upload is destructive.
func (Format) Inspect(r *flow.Request) []flow.Operation {
	if registry.Fetches(r) {
		return registry.Reading(r)
	}
	ops := registry.Unknown(r)
	if r.Method != http.MethodPost || call.MediaType(r) != "multipart/form-data" || !registry.Plain(r) || r.URL.RawQuery != "" {
		return ops
	}
	form, err := readForm(r)
	if err != nil {
		ops[0].Unread = fmt.Errorf("read the form: %w", err)
		return ops
	}
	if actions := form[":action"]; len(actions) != 1 || actions[0] != "file_upload" || form.Has("_method") {
		return ops
	}
	name := flow.PackageName("pypi", form.Get("name"))
	release := name + " " + form.Get("version")
	return []flow.Operation{{
		Effect: flow.Write, Summary: "publish " + release, Detail: form.Get("content"), Scope: name, Series: "the files of " + release,
	}}
}

// readForm returns the start of each field, and the name of each file.
func readForm(r *flow.Request) (url.Values, error) {
	_, params, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	body, err := r.Body.Open()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	form, parts := url.Values{}, multipart.NewReader(body, params["boundary"])
	for range maxParts {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a form cut short
			return form, nil
		}
		if err != nil {
			return nil, err
		}
		value := []byte(part.FileName())
		if len(value) == 0 {
			if value, err = io.ReadAll(io.LimitReader(part, maxField)); err != nil {
				return nil, err
			}
		}
		switch name := part.FormName(); name {
		case ":action", "_method", "name", "version", "content":
			form.Add(name, string(value[:min(len(value), maxField)]))
		}
	}
	return nil, errors.New("it has too many parts")
}
