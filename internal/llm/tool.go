package llm

import (
	"cmp"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
)

// JSONSchema is a schema with no parameters that also passes OpenAI's strict mode.
const JSONSchema Template = `{"type":"object","description":"` + Hole +
	`","properties":{},"required":[],"additionalProperties":false}`

// A ToolPart is a key of a tool's definition that holds outside text, and what replaces its value.
type ToolPart struct {
	Name string
	With Template
}

// Tool makes one span of a tool's name, description and other parts. Replacing it
// leaves only the name: orders fit in a schema's keys, enums and defaults too.
func (it *Item) Tool(qualified string, v *wire.Value, parts ...ToolPart) {
	if !it.Expect(v, "a tool", wire.Object) {
		return
	}
	name := cmp.Or(v.Get("name"), v.Get("serverlabel"), v.Get("type"))
	values, edits := []*wire.Value{name}, []edit(nil)
	for _, part := range append([]ToolPart{{"description", AsString}}, parts...) {
		if value := v.Get(part.Name); value != nil {
			values, edits = append(values, value), append(edits, edit{value.Range, part.With})
		}
	}
	if edits == nil {
		return // a provider's own tool has nothing but settings
	}
	g := gathering{it: it, how: data}
	for _, value := range values {
		g.gather(value)
	}
	it.add(Origin{Surface: flow.ToolDescription, Source: "tool " + name.Text(), Tool: qualified}, span{reads: g.reads, edits: edits})
}
