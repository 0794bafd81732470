// Package graphql says which top-level fields a GraphQL request would run, and
// with what arguments. It needs no schema. Where servers could read a request
// in different ways it returns every reading, or an error.
package graphql

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// MaxBody is the largest request that is read. A commit's files travel in one.
const MaxBody = 16 << 20

type request struct {
	Query         string         `json:"query"`
	OperationName string         `json:"operationName"`
	Variables     jsontext.Value `json:"variables"`
	// Rails keeps an array under this name, and GitLab runs it in place of the query.
	Batch jsontext.Value `json:"_json"`
}

// Fields returns the top-level fields that r would run: at least one, or an
// error. It takes a JSON object, a JSON array of them, a form, a bare document
// (application/graphql), or parameters in the URL.
func Fields(r *flow.Request) ([]Field, error) {
	requests, err := readRequests(r)
	if err != nil {
		return nil, err
	}
	w := newWalker()
	for _, req := range requests {
		if err := w.request(req); err != nil {
			return nil, err
		}
	}
	if len(w.fields) == 0 {
		return nil, errors.New("the GraphQL request has no field")
	}
	return w.fields, nil
}

// HasParameters reports whether a query string or form holds part of a GraphQL request.
func HasParameters(form string) bool {
	for pair := range strings.FieldsFuncSeq(form, func(r rune) bool { return r == '&' || r == ';' }) {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // no server reads a bad escape as one of these
		// Rails builds a parameter out of "variables[input][force]" too.
		name = strings.TrimLeft(name, "[] ")
		if end := strings.IndexAny(name, "[] "); end >= 0 {
			name = name[:end]
		}
		if name == "query" || name == "operationName" || name == "variables" || name == "_json" {
			return true
		}
	}
	return false
}

func readRequests(r *flow.Request) ([]request, error) {
	content, err := call.Text(r, MaxBody)
	if err != nil {
		return nil, err
	}
	content = bytes.TrimSpace(content)
	switch {
	case len(content) == 0:
		return readForm(r.URL.RawQuery)
	case HasParameters(r.URL.RawQuery):
		return nil, errors.New("the GraphQL request is in both the URL and the body")
	case call.MentionsType(r, "multipart/"):
		return nil, errors.New("the GraphQL request is a multipart form")
	case call.MediaType(r) == "application/graphql" && !jsontext.Value(content).IsValid():
		return []request{{Query: string(content)}}, nil
	case call.MayBeForm(r) && HasParameters(string(content)):
		// curl -d labels JSON as a form, and GitHub reads it as JSON all the same.
		if content[0] == '{' || content[0] == '[' || content[0] == '/' {
			return nil, errors.New("the GraphQL request reads as both JSON and a form")
		}
		return readForm(string(content))
	case content[0] == '[':
		var batch []request
		err := call.Unmarshal(content, &batch)
		return batch, err
	}
	requests := make([]request, 1)
	return requests, call.Unmarshal(content, &requests[0])
}

func readForm(form string) ([]request, error) {
	values, err := url.ParseQuery(form)
	if err != nil {
		return nil, fmt.Errorf("read the GraphQL parameters: %w", err)
	}
	for name, all := range values {
		if name == "private_token" || name == "access_token" { // GitLab's ways to log in
			continue
		}
		// Rails would build variables out of "variables[input][force]".
		if len(all) > 1 || name != "query" && name != "operationName" && name != "variables" {
			return nil, errors.New("the GraphQL parameters are not one each of query, operationName and variables")
		}
	}
	return []request{{
		Query: values.Get("query"), OperationName: values.Get("operationName"), Variables: jsontext.Value(values.Get("variables")),
	}}, nil
}

// variables may be an object, or a string that holds one.
func (r request) variables() (map[string]jsontext.Value, error) {
	raw := r.Variables
	if raw.Kind() == '"' {
		var inner string
		if err := call.Unmarshal(raw, &inner); err != nil {
			return nil, err
		}
		raw = jsontext.Value(inner)
	}
	var variables map[string]jsontext.Value
	if len(bytes.TrimSpace(raw)) == 0 {
		return variables, nil
	}
	err := call.Unmarshal(raw, &variables)
	return variables, err
}
