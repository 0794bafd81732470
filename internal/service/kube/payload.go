package kube

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/body"
	"drawbar/internal/service/call"
)

const (
	maxBody = 4 << 20 // the server's own limit is 3 MiB

	protobufType = "application/vnd.kubernetes.protobuf"
)

// A payload is a request's body. At most one of err, json and proto is set.
type payload struct {
	err       error
	json      []byte // not yet checked; YAML is turned into it, as the server does
	proto     *envelope
	jsonPatch bool
}

func (c *apiCall) readBody() payload {
	if c.Length == 0 {
		return payload{}
	}
	if len(body.Codings(c.Header)) > 0 {
		// We would judge the decoded bytes, and the server the encoded ones.
		return payload{err: errors.New("the body has a Content-Encoding, which the API server does not undo")}
	}
	content, err := call.Text(c.Request, maxBody)
	if err != nil || len(content) == 0 {
		return payload{err: err}
	}
	var b payload
	switch mediaType := call.MediaType(c.Request); {
	case mediaType == protobufType:
		b.proto, b.err = openEnvelope(content)
	case strings.HasSuffix(mediaType, "cbor"):
		b.err = errors.New("the body is CBOR, which is not inspected")
	case strings.HasSuffix(mediaType, "yaml") && !jsontext.Value(content).IsValid():
		b.json, b.err = yamlToJSON(content)
	default:
		b.json, b.jsonPatch = content, mediaType == "application/json-patch+json"
	}
	return b
}

func (b payload) empty() bool { return b.err == nil && b.json == nil && b.proto == nil }

// decode reads JSON as the server reads it into a struct: keys in their exact
// case, and a repeated key laid over the one before.
func (b payload) decode(value any) error {
	if b.json == nil {
		return b.err
	}
	if err := json.Unmarshal(b.json, value, jsontext.AllowDuplicateNames(true)); err != nil {
		return fmt.Errorf("read the body as JSON: %w", err)
	}
	return nil
}

// name returns the name of the object to be created, or "". It is only shown.
func (b payload) name() string {
	var object struct {
		Metadata struct {
			Name         string `json:"name"`
			GenerateName string `json:"generateName"`
		} `json:"metadata"`
	}
	meta := &object.Metadata
	if b.proto != nil {
		meta.Name, meta.GenerateName = b.proto.object.text(1, 1), b.proto.object.text(1, 2)
	} else if b.decode(&object) != nil {
		return ""
	}
	if meta.Name == "" && meta.GenerateName != "" {
		return meta.GenerateName + "*"
	}
	return meta.Name
}
