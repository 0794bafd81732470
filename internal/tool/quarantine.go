package tool

import "github.com/google/jsonschema-go/jsonschema"

// A Quarantine says what a model with no tools is to extract from each of a tool's results.
type Quarantine struct {
	Schema *jsonschema.Resolved
	Prompt string
	Closed bool // the schema admits no free text
}
