package kube

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"drawbar/internal/service/call"
)

const (
	hidden        = "(hidden)"
	maxProtoDepth = 32
)

// detail shows the body to the person who must approve it.
func (c *apiCall) detail(b payload) string {
	secret := c.is("", "secrets") && c.Method != http.MethodDelete
	if !c.tidy || c.resource == "" || len(c.rest) > 0 {
		secret = slices.Contains(call.Segments(c.URL), "secrets")
	}
	switch {
	case b.err != nil:
		return call.NotShown(b.err)
	case b.proto != nil:
		return b.proto.show(secret)
	case !secret && !bytes.Contains(b.json, []byte(`"Secret`)):
		return call.Show(b.json)
	}
	var value any
	if b.decode(&value) != nil {
		return call.NotShown(errors.New("it may hold a Secret, and is not valid JSON"))
	}
	if secret {
		return call.ShowValue(hideSecret(value, b.jsonPatch))
	}
	return call.ShowValue(hideNestedSecrets(value))
}

// hideSecret keeps keys, and only those values that are known to be harmless:
// kubectl copies the whole Secret into an annotation.
func hideSecret(value any, jsonPatch bool) any {
	if steps, ok := value.([]any); ok && jsonPatch {
		for i, step := range steps {
			steps[i] = hideExcept(step, "op", "path", "from")
		}
		return steps
	}
	object, ok := hideExcept(value, "apiVersion", "kind", "type", "immutable", "metadata").(map[string]any)
	if !ok {
		return hidden
	}
	if metadata, ok := object["metadata"]; ok {
		object["metadata"] = hideExcept(metadata, "name", "generateName", "namespace", "labels", "finalizers", "ownerReferences")
	}
	return object
}

func hideExcept(value any, shown ...string) any {
	object, ok := value.(map[string]any)
	if value == nil {
		return nil // in a patch, null removes the key
	} else if !ok {
		return hidden
	}
	for key, inner := range object {
		if !slices.Contains(shown, key) {
			object[key] = hideExcept(inner)
		}
	}
	return object
}

// hideNestedSecrets hides the Secrets in templates and in resources that carry
// manifests. Only their data goes, or a stray "kind" would hide a whole pod.
func hideNestedSecrets(value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = hideNestedSecrets(item)
		}
	case map[string]any:
		for key, inner := range value {
			text, _ := inner.(string)
			if value["kind"] == "Secret" && (key == "data" || key == "stringData") ||
				key == "kubectl.kubernetes.io/last-applied-configuration" && strings.Contains(text, `"kind":"Secret"`) {
				value[key] = hideExcept(inner)
			} else {
				value[key] = hideNestedSecrets(inner)
			}
		}
	}
	return value
}

// Field numbers in core/v1 Secret.
const (
	secretData       = 2
	secretType       = 3
	secretStringData = 4
)

// show lists an object's texts. Without the schema, fields have no names.
func (e *envelope) show(secret bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s, sent as protobuf", call.Word(e.apiVersion), call.Word(e.kind))
	if !secret && e.kind != "Secret" {
		text.WriteString(". Its values, by field number:")
		listValues(&text, e.object, "", 0)
		return call.Clip(text.String())
	}
	if kind := e.object.text(secretType); kind != "" {
		text.WriteString("\ntype: " + call.Word(kind))
	}
	for _, number := range []protowire.Number{secretData, secretStringData} {
		keys, _ := e.object.texts(number, 1)
		for _, key := range keys {
			text.WriteString("\n" + call.Word(key) + ": " + hidden)
		}
	}
	return call.Clip(text.String())
}

func listValues(text *strings.Builder, m message, parent string, depth int) {
	m.each(func(f field) {
		if text.Len() > call.MaxDetail || len(f.bytes) == 0 && f.varint == 0 {
			return // clients send every unset field
		}
		path := parent + strconv.Itoa(int(f.number))
		switch {
		case f.kind == protowire.VarintType:
			text.WriteString("\n" + path + ": " + strconv.FormatInt(int64(f.varint), 10))
		case !isText(f.bytes) && depth < maxProtoDepth && f.bytes.valid():
			listValues(text, f.bytes, path+".", depth+1)
		default:
			text.WriteString("\n" + path + ": " + call.Word(string(f.bytes)))
		}
	})
}

// isText tells a string from a message, which nearly always holds a low tag or
// length. One that does not is shown as text, which hides nothing.
func isText(content []byte) bool {
	return utf8.Valid(content) &&
		!bytes.ContainsFunc(content, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' && r != '\r' })
}
