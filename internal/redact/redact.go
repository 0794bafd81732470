// Package redact keeps secrets from the model. [Redactor.Find] gives each secret in a tool's result a
// placeholder that is the same in every run of one install; [Redactor.Restore] puts the secret back
// in a tool call, and says when a person should look first. A Redactor is safe for concurrent use.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"drawbar/internal/flow"
	"drawbar/internal/redact/shell"
)

// A Redactor holds one run's secrets.
type Redactor struct {
	// Dir is the folder that the agent starts in. Set it before first use. Without it, a
	// relative and an absolute name are never taken for the same file.
	Dir string

	key      []byte
	patterns []*regexp.Regexp
	isDecoy  func(string) bool
	known    func(text string) []string

	mu    sync.RWMutex
	table table
}

// New returns a Redactor. Placeholders derive from key. In each of the user's patterns, group 1, if
// there is one, is the secret. A decoy is never hidden. Known returns the user's real credentials
// that stand in a text. Either function may be nil.
func New(key []byte, patterns []*regexp.Regexp, isDecoy func(string) bool, known func(text string) []string) *Redactor {
	return &Redactor{key: slices.Clone(key), patterns: patterns, isDecoy: isDecoy, known: known}
}

// Use says what a tool does with its arguments.
type Use int

// The uses.
const (
	Elsewhere Use = iota // it may send them anywhere: a fetch, an MCP tool, a tool that we do not know
	Reads                // local files
	Edits                // local files
	Shell                // runs a command
	Script               // runs JavaScript that calls other tools
)

// Find returns the swaps for one tool result, longest first. They are to be made in one pass, the
// longest at each place. It guesses from source what kind of tool gave the result.
func (r *Redactor) Find(source, text string) []flow.Swap {
	return r.FindAs(guessUse(source), source, text)
}

// FindAs is Find for a caller that knows the tool. Only so can an MCP tool's "file_path" be told from a local file.
func (r *Redactor) FindAs(use Use, source, text string) []flow.Swap {
	from := r.originOf(use, source)
	found := r.search(from.file, text)
	r.noteLookalikes(text)
	if len(found) == 0 {
		return nil
	}
	homes := r.homes(from, text, found)

	r.mu.Lock()
	defer r.mu.Unlock()
	var swaps []flow.Swap
	placeholders := map[string]string{}
	for i, at := range found {
		value := text[at.Start:at.End]
		placeholder, seen := placeholders[value]
		if !seen {
			placeholder = r.admit(value)
			placeholders[value] = placeholder
			swaps = append(swaps, flow.Swap{From: strings.Clone(value), To: placeholder})
		}
		if s := r.table.byPlaceholder[placeholder]; s != nil {
			s.local = s.local || from.local
			r.table.addHome(s, homes[i])
		}
	}
	r.table.settle()
	slices.SortFunc(swaps, longestFirst)
	return swaps
}

// admit returns the placeholder for value, and remembers the two if there is room.
func (r *Redactor) admit(value string) string {
	// A file that holds an escaped spelling must get that spelling back, so it is a secret of its own.
	if s := r.table.bySpelling[value]; s != nil && s.value == value {
		return s.placeholder
	}
	s := &secret{value: strings.Clone(value), placeholder: r.placeholderOf(value)}
	if r.table.addSpelling(s, s.value) {
		// A resumed conversation holds calls that an earlier run restored.
		for _, spelling := range shell.Spellings(s.value) {
			r.table.addSpelling(s, spelling)
		}
	}
	return s.placeholder
}

// Known returns the swaps so far, longest first. A secret that Restore may have to escape has one
// for each spelling. The caller must not change the slice.
func (r *Redactor) Known() []flow.Swap {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.table.swaps()
}

// Full reports that the run has met more secrets than it can hold. The rest are hidden, but cannot be restored.
func (r *Redactor) Full() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.table.full
}

// Hide returns text with a placeholder for each secret found so far. If the text was clipped
// in the middle of one, it loses that part.
func (r *Redactor) Hide(text string) string {
	text = r.hideWhole(text)
	kept, clipped := strings.CutSuffix(text, ellipsis)
	if !clipped {
		return text
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return kept[:r.table.begunAt(kept)] + ellipsis
}

const ellipsis = "…"

// Widen returns a passage of text together with the rest of any secret that it begins or ends in.
func (r *Redactor) Widen(passage, text string) string {
	kept, _ := strings.CutSuffix(passage, ellipsis)
	from := strings.Index(text, kept)
	if from < 0 || kept == "" {
		return passage
	}
	to, near := from+len(kept), max(0, from-longest)
	for _, at := range r.remembered(text[near:min(len(text), to+longest)]) {
		if start, end := near+at.Start, near+at.End; start < to && from < end {
			from, to = min(from, start), max(to, end)
		}
	}
	return text[from:to] + passage[len(kept):]
}

func (r *Redactor) hideWhole(text string) string {
	var found []stretch
	if r.Full() {
		found = r.search("", text)
	} else {
		found = r.remembered(text)
	}
	if len(found) == 0 {
		return text
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	var out strings.Builder
	done := 0
	for _, at := range found {
		out.WriteString(text[done:at.Start])
		if s := r.table.bySpelling[text[at.Start:at.End]]; s != nil {
			out.WriteString(s.placeholder)
		} else {
			out.WriteString(r.placeholderOf(text[at.Start:at.End]))
		}
		done = at.End
	}
	return out.String() + text[done:]
}
