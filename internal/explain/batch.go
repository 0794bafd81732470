package explain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"drawbar/internal/flow"
	"drawbar/internal/jsonl"
)

// JSONL answers {id, method, url, headers, body or body_base64} lines with {id, service, class}
// lines, as [jsonl.Answer] does. Both are null for a request to no guarded service.
func JSONL(ctx context.Context, g Gate, in io.Reader, out io.Writer) error {
	return jsonl.Answer(ctx, in, out, func(fields jsonl.Fields) (any, error) {
		r, err := requestIn(ctx, fields)
		if err != nil {
			return nil, err
		}
		facts, _, err := g.Explain(r)
		var answer struct {
			Service *string `json:"service"`
			Class   *string `json:"class"`
		}
		if facts.Service != "" {
			answer.Service, answer.Class = &facts.Service, new(flow.Worst(facts.Operations).String())
		}
		return answer, err
	})
}

func requestIn(ctx context.Context, fields jsonl.Fields) (*http.Request, error) {
	var method, rawURL, text string
	var content []byte
	var headers map[string]values
	for _, field := range []struct {
		name, kind string
		into       any
	}{
		{"method", "a string", &method}, {"url", "a string", &rawURL}, {"headers", "an object of strings", &headers},
		{"body", "a string", &text}, {"body_base64", "base64", &content},
	} {
		if raw, given := fields[field.name]; given && json.Unmarshal(raw, field.into) != nil {
			return nil, fmt.Errorf("%q is not %s", field.name, field.kind)
		}
	}
	switch {
	case method == "" || rawURL == "":
		return nil, errors.New(`"method" or "url" is missing`)
	case text != "" && len(content) > 0:
		return nil, errors.New(`give "body" or "body_base64", not both`)
	}
	header := http.Header{}
	for name, list := range headers {
		for _, value := range list {
			header.Add(name, value)
		}
	}
	return Request(ctx, method, rawURL, header, append(content, text...))
}

// values is a header's value, or a list of them.
type values []string

func (v *values) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]string)(v))
	}
	*v = make(values, 1)
	return json.Unmarshal(data, &(*v)[0])
}
