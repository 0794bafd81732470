package elastic

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

const (
	maxBody      = 16 << 20 // of a body that decides, and of one line that does in a bulk body
	maxYAML      = 1 << 20
	maxYAMLDepth = 200
)

var byteOrderMark = []byte("\ufeff")

// byBody judges each document that the server might take for the request's
// content: the body, and the source parameter that can stand in for it.
// judge is given nil if there is none.
func byBody(judge func(document any) verdict) judge {
	return func(t target, _ int) verdict {
		documents, err := payloads(t.request)
		if err != nil {
			return unread(err)
		}
		v := judge(documents[0])
		for _, document := range documents[1:] {
			v = v.or(judge(document))
		}
		return v
	}
}

func payloads(r *flow.Request) (documents []any, err error) {
	content, err := call.Text(r, maxBody)
	if err != nil {
		return nil, err
	}
	sources := call.FormValues(r.URL.RawQuery, "source")
	if len(content) > 0 || len(sources) == 0 {
		document, err := decode(content, contentType(r))
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	sourceType := strings.ToLower(strings.Join(call.FormValues(r.URL.RawQuery, "source_content_type"), ","))
	for _, source := range sources {
		document, err := decode([]byte(source), sourceType)
		if err != nil {
			return nil, fmt.Errorf("the source parameter: %w", err)
		}
		documents = append(documents, document)
	}
	return documents, nil
}

func contentType(r *flow.Request) string {
	return strings.ToLower(strings.Join(r.Header["Content-Type"], ","))
}

var errBinary = errors.New("the body is CBOR or SMILE, which is not read")

// Each format also has vendor types, such as application/vnd.elasticsearch+cbor.
func isBinary(mediaType string) bool {
	return strings.Contains(mediaType, "cbor") || strings.Contains(mediaType, "smile")
}

func decode(content []byte, mediaType string) (document any, err error) {
	content = bytes.TrimPrefix(content, byteOrderMark)
	switch {
	case len(bytes.TrimSpace(content)) == 0:
		return nil, nil
	case isBinary(mediaType):
		return nil, errBinary
	case strings.Contains(mediaType, "yaml"):
		return decodeYAML(content)
	}
	// The library's message could quote a password.
	if call.Unmarshal(content, &document) != nil {
		return nil, errors.New("the body is not strict JSON: it is malformed, or has a comment or a repeated key")
	}
	return document, nil
}

func decodeYAML(content []byte) (any, error) {
	if len(content) > maxYAML {
		return nil, fmt.Errorf("the body is %w: the limit for YAML is %d MiB", flow.ErrTooLarge, maxYAML>>20)
	}
	var root yaml.Node
	if yaml.Unmarshal(content, &root) != nil {
		return nil, errors.New("the body is not valid YAML")
	}
	return fromYAML(&root, 0)
}

// fromYAML keeps every scalar as text. It refuses tags and aliases, which the
// servers' parser reads in its own way: an alias there is the anchor's name.
func fromYAML(node *yaml.Node, depth int) (any, error) {
	if node.Kind == yaml.AliasNode || node.Style&yaml.TaggedStyle != 0 || depth > maxYAMLDepth {
		return nil, fmt.Errorf("the YAML body has a tag, an alias or more than %d levels on line %d", maxYAMLDepth, node.Line)
	}
	children := make([]any, len(node.Content))
	for i, child := range node.Content {
		var err error
		if children[i], err = fromYAML(child, depth+1); err != nil {
			return nil, err
		}
	}
	switch node.Kind {
	case yaml.DocumentNode:
		return children[0], nil
	case yaml.SequenceNode:
		return children, nil
	case yaml.MappingNode:
		object := map[string]any{}
		for i := 0; i < len(children); i += 2 {
			key, ok := children[i].(string)
			if _, repeated := object[key]; !ok || repeated {
				return nil, fmt.Errorf("the YAML body has a repeated or computed key on line %d", node.Content[i].Line)
			}
			object[key] = children[i+1]
		}
		return object, nil
	}
	return node.Value, nil
}

// member follows keys down through objects, and returns nil where there is no such way.
func member(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// findAll appends the value of every member named key, at any depth.
func findAll(found []any, value any, key string) []any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = findAll(found, item, key)
		}
	case map[string]any:
		for name, item := range value {
			if name == key {
				found = append(found, item)
			} else {
				found = findAll(found, item, key)
			}
		}
	}
	return found
}
