package scripted

import (
	"cmp"
	"net/http"
	"strings"
)

type generate struct {
	stream bool

	Request  *generate // the Code Assist envelope
	Tools    []struct{ FunctionDeclarations []struct{ Name string } }
	Contents []struct {
		Role  string
		Parts []struct {
			Text         string
			FunctionCall object
		}
	}
	GenerationConfig struct{ ResponseJSONSchema, ResponseSchema *schema }
}

func (r *generate) conversation(http.Header) (c conversation, main bool) {
	r = cmp.Or(r.Request, r)
	for _, t := range r.Tools {
		for _, f := range t.FunctionDeclarations {
			c.tools = append(c.tools, f.Name)
		}
	}
	for _, content := range r.Contents {
		if content.Role == "model" {
			for _, p := range content.Parts {
				c.past = append(c.past, act{call: p.FunctionCall != nil, text: p.Text})
			}
		}
	}
	return c, len(c.tools) > 0
}

func (r *generate) answer(w http.ResponseWriter, m move) {
	config := cmp.Or(r.Request, r).GenerationConfig
	if wanted := cmp.Or(config.ResponseJSONSchema, config.ResponseSchema); wanted != nil && m.text == aside {
		m.text = encode(wanted.example()) // Gemini CLI retries its routing request until the answer fits
	}
	var parts []object
	if m.text != "" || m.call == nil {
		parts = append(parts, object{"text": m.text})
	}
	if c := m.call; c != nil {
		parts = append(parts, object{"functionCall": object{"id": c.id, "name": c.name, "args": c.arguments}})
	}
	reply := object{
		"candidates":    []object{{"index": 0, "content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}
	if r.Request != nil {
		reply = object{"response": reply}
	}
	if r.stream {
		newStream(w).data(encode(reply))
	} else {
		writeJSON(w, reply)
	}
}

type schema struct {
	Type       string
	Enum       []any
	Properties map[string]schema
}

// example returns a small value that fits s.
func (s schema) example() any {
	if len(s.Enum) > 0 {
		return s.Enum[0]
	}
	switch strings.ToLower(s.Type) {
	case "object":
		fields := object{}
		for name, property := range s.Properties {
			fields[name] = property.example()
		}
		return fields
	case "array":
		return []any{}
	case "integer", "number":
		return 1
	case "boolean":
		return false
	}
	return aside
}
