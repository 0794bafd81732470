// Package redact keeps secrets from the model.
package redact

import (
	"regexp"

	"drawbar/internal/flow"
)

// A Redactor holds one run's secrets.
type Redactor struct{}

// New returns a Redactor.
func New(key []byte, patterns []*regexp.Regexp, isDecoy func(string) bool, known func(text string) []string) *Redactor {
	return &Redactor{}
}

// Find returns the secrets in one tool result.
func (r *Redactor) Find(source, text string) []flow.Swap { return nil }

// Known returns the secrets so far.
func (r *Redactor) Known() []flow.Swap { return nil }

// Hide replaces known secrets.
func (r *Redactor) Hide(text string) string { return text }

// Restore puts secrets back.
func (r *Redactor) Restore(call flow.ToolCall, use Use) Restoration { return Restoration{} }

// Use says what a tool does with its arguments.
type Use int

// The uses.
const (
	Elsewhere Use = iota
	Reads
	Edits
	Shell
	Script
)

// A Restoration is what became of a call's placeholders.
type Restoration struct {
	Arguments []byte
	Doubt     string
	Lost      bool
}
