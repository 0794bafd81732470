// Package tool says what the settings and the shipped tables know of a tool: its mode,
// its labels, and the arguments that it may be given. Start with [Rules.Of].
package tool

import (
	"fmt"
	"slices"

	"drawbar/internal/flow"
)

// Mode is what a call to a tool leads to. "" is not set.
type Mode string

// The modes.
const (
	Allow Mode = "allow"
	Ask   Mode = "ask"
	Deny  Mode = "deny"
)

var loosestFirst = []Mode{"", Allow, Ask, Deny}

// Kind is what a built-in tool does.
type Kind int

// The kinds.
const (
	Other   Kind = iota // MCP and unknown tools, and built-ins that fit no other kind
	Reads               // local files
	Edits               // local files
	Shell               // runs a command in the sandbox
	Script              // runs code that calls other tools
	Fetches             // the agent fetches a URL itself, through the proxy
	Inert               // task lists, sub-agents, questions, the search for tools
)

// A Profile is all that is known of a tool by its name.
type Profile struct {
	Mode       Mode
	Labels     flow.Labels
	Kind       Kind
	Builtin    bool
	Quarantine *Quarantine
}

// An Entry is one [tools.NAME] table. What it leaves at zero is not set.
type Entry struct {
	Name         string // see [Names]
	Mode         Mode
	Labels       *flow.Labels // in place of the shipped ones
	Args         Args
	Quarantine   *Quarantine
	NoQuarantine bool // an exception to a wider entry's
}

// Rules is what the settings say about tools and paths. The zero value is the defaults.
type Rules struct {
	Entries []Entry
	// Private adds to the shipped list of secret files.
	Private, Untrusted Paths
	Home, Workspace    string // what "~" and a relative path start from; "" if unknown
	Floor              *Floor // nil if there is none
}

// Of returns the profile of the tool that the catalogue calls name. For each key, a narrower
// entry outranks a wider one. Where neither is narrower, the stricter counts.
func (r *Rules) Of(name string) Profile {
	profile, builtin := builtins[name]
	if profile.Builtin = builtin; !builtin {
		profile.Labels = flow.Untrusted | flow.Outward
	}
	entries := r.naming(name)
	for _, e := range narrowest(entries, func(e *Entry) bool { return e.Mode != "" }) {
		if slices.Index(loosestFirst, e.Mode) > slices.Index(loosestFirst, profile.Mode) {
			profile.Mode = e.Mode
		}
	}
	for i, e := range narrowest(entries, func(e *Entry) bool { return e.Labels != nil }) {
		if i == 0 {
			profile.Labels = 0
		}
		profile.Labels |= *e.Labels
	}
	for _, e := range narrowest(entries, func(e *Entry) bool { return e.Quarantine != nil || e.NoQuarantine }) {
		if profile.Quarantine == nil {
			profile.Quarantine = e.Quarantine
		}
	}
	return r.Floor.raise(name, profile)
}

// Check holds a call to the allow_args of every entry that names its tool. The error is for the agent.
func (r *Rules) Check(call flow.ToolCall) error {
	if call.Unread != nil {
		return unreadable(call.Unread)
	}
	for _, e := range r.naming(call.Name) {
		if err := e.Args.Check(call); err != nil {
			return err
		}
	}
	return nil
}

func unreadable(why error) error { return fmt.Errorf("the call cannot be read: %w", why) }

func (r *Rules) naming(name string) (entries []*Entry) {
	for i := range r.Entries {
		if Names(r.Entries[i].Name, name) {
			entries = append(entries, &r.Entries[i])
		}
	}
	return entries
}

// narrowest returns the entries that set a key, but for those that a narrower one outranks.
func narrowest(entries []*Entry, sets func(*Entry) bool) (kept []*Entry) {
	for _, e := range entries {
		outranks := func(other *Entry) bool { return sets(other) && narrower(other.Name, e.Name) }
		if sets(e) && !slices.ContainsFunc(entries, outranks) {
			kept = append(kept, e)
		}
	}
	return kept
}
