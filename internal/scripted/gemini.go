package scripted

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

type generate struct {
	stream bool

	Request  *generate // the Code Assist envelope
	Tools    []struct{ FunctionDeclarations []struct{ Name string } }
	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionCall     *struct{ ID string }
			FunctionResponse *struct{ Response object }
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
		said, start := "", len(c.past)
		for _, p := range content.Parts {
			switch {
			case p.FunctionCall != nil:
				c.past = append(c.past, act{call: true, id: p.FunctionCall.ID})
			case p.FunctionResponse != nil:
				text, ok := p.FunctionResponse.Response["output"].(string)
				if !ok {
					text = encode(p.FunctionResponse.Response)
				}
				c.past = append(c.past, act{result: true, text: text})
			case content.Role == "model":
				said += p.Text // a client may keep each chunk as a part
			}
		}
		if said != "" {
			c.past = slices.Insert(c.past, start, act{text: said})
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
	var early []string
	if m.speaks() {
		last := m.text
		if pieces := m.pieces(); r.stream {
			early, last = pieces[:len(pieces)-1], pieces[len(pieces)-1]
		}
		parts = append(parts, object{"text": last})
	}
	for _, c := range m.calls {
		parts = append(parts, object{"functionCall": object{"id": c.id, "name": c.name, "args": c.arguments}})
	}
	chunk := func(parts []object, last bool) object {
		candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
		reply := object{"candidates": []object{candidate}}
		if last {
			input, output := m.tokens()
			candidate["finishReason"] = "STOP"
			reply["usageMetadata"] = object{"promptTokenCount": input, "candidatesTokenCount": output, "totalTokenCount": input + output}
		}
		if r.Request != nil {
			return object{"response": reply}
		}
		return reply
	}
	if !r.stream {
		writeJSON(w, chunk(parts, true))
		return
	}
	s := newStream(w)
	for _, piece := range early {
		s.data(encode(chunk([]object{{"text": piece}}, false)))
	}
	s.data(encode(chunk(parts, true)))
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
