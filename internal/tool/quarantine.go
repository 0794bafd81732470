package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Quarantine says what a model with no tools is to extract from each of a tool's results.
type Quarantine struct {
	Schema *jsonschema.Resolved
	Prompt string
	Closed bool // the schema admits no free text
}

// NewQuarantine reads a JSON Schema. Unlike the standard, it takes an object
// to have no properties but those that the schema admits in so many words.
func NewQuarantine(schema []byte, prompt string) (*Quarantine, error) {
	root := new(jsonschema.Schema)
	if err := json.Unmarshal(schema, root); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	root.Schema = "" // draft 7 would ignore what tighten puts beside a $ref
	if err := tighten(root, true); err != nil {
		return nil, err
	}
	resolved, err := root.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	c := closure{root: root, known: map[*jsonschema.Schema]bool{}}
	return &Quarantine{Schema: resolved, Prompt: prompt, Closed: c.closed(root)}, nil
}

var jsonTypes = []string{"object", "array", "string", "integer", "number", "boolean", "null"}

// tighten refuses what the validator would pass over, and closes each schema that is the whole of a value's.
func tighten(s *jsonschema.Schema, whole bool) error {
	if s == nil {
		return nil
	}
	for _, keyword := range slices.Sorted(maps.Keys(s.Extra)) {
		if !strings.HasPrefix(keyword, "x-") {
			return fmt.Errorf("the schema has the unknown keyword %q", keyword)
		}
	}
	for _, name := range typesOf(s) {
		if !slices.Contains(jsonTypes, name) {
			return fmt.Errorf("the schema has the unknown type %q: the types are %s", name, strings.Join(jsonTypes, ", "))
		}
	}
	if s.ItemsArray != nil || s.AdditionalItems != nil || s.DependencySchemas != nil || s.DependencyStrings != nil {
		return errors.New(`the schema must follow draft 2020-12, which has no "dependencies", "additionalItems" or list of "items"`)
	}
	values := slices.Concat(valuesOf(s.Properties), valuesOf(s.PatternProperties), s.PrefixItems,
		[]*jsonschema.Schema{s.Items, s.UnevaluatedItems, s.AdditionalProperties, s.UnevaluatedProperties})
	parts := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, valuesOf(s.Defs), valuesOf(s.Definitions), valuesOf(s.DependentSchemas),
		[]*jsonschema.Schema{s.Then, s.Else})
	for i, child := range slices.Concat(values, parts) {
		if err := tighten(child, i < len(values)); err != nil {
			return err
		}
	}
	describesObject := slices.Contains(typesOf(s), "object") || typesOf(s) == nil &&
		(s.Properties != nil || s.PatternProperties != nil || s.Ref != "" || len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0)
	if whole && describesObject && !isChoice(s) && s.AdditionalProperties == nil && s.UnevaluatedProperties == nil {
		s.UnevaluatedProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	return nil
}

func valuesOf(schemas map[string]*jsonschema.Schema) []*jsonschema.Schema {
	return slices.Collect(maps.Values(schemas))
}

func typesOf(s *jsonschema.Schema) []string {
	if s.Type != "" {
		return []string{s.Type}
	}
	return s.Types
}

func isChoice(s *jsonschema.Schema) bool { return s.Enum != nil || s.Const != nil }

// A closure finds out whether every string that fits a schema is one that its author wrote. In doubt, it says no.
type closure struct {
	root  *jsonschema.Schema
	known map[*jsonschema.Schema]bool // false while it is being worked out
}

func (c closure) closed(s *jsonschema.Schema) bool {
	if s == nil {
		return false
	}
	if _, ok := c.known[s]; !ok {
		c.known[s] = false
		c.known[s] = isChoice(s) || admitsNothing(s) || c.closedByParts(s)
	}
	return c.known[s]
}

func (c closure) closedByParts(s *jsonschema.Schema) bool {
	if s.PatternProperties != nil || s.DependentSchemas != nil || s.If != nil || s.DynamicRef != "" || s.ID != "" && s != c.root ||
		s.AdditionalProperties != nil && !admitsNothing(s.AdditionalProperties) ||
		s.UnevaluatedProperties != nil && !admitsNothing(s.UnevaluatedProperties) {
		return false
	}
	branches := slices.Concat(s.AllOf, s.AnyOf, s.OneOf)
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok && !strings.ContainsAny(name, "/~%") {
		branches = append(branches, c.root.Defs[name])
	} else if name, ok := strings.CutPrefix(s.Ref, "#/definitions/"); ok && !strings.ContainsAny(name, "/~%") {
		branches = append(branches, c.root.Definitions[name])
	} else if s.Ref != "" {
		return false
	}
	for _, part := range slices.Concat(branches, valuesOf(s.Properties), s.PrefixItems) {
		if !c.closed(part) {
			return false
		}
	}
	types := typesOf(s)
	return len(branches) > 0 || len(types) > 0 && !slices.Contains(types, "string") && (!slices.Contains(types, "array") || c.closed(s.Items))
}

// admitsNothing reports whether s is the schema false.
func admitsNothing(s *jsonschema.Schema) bool {
	encoded, err := json.Marshal(s)
	return err == nil && string(encoded) == "false"
}
