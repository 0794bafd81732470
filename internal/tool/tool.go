// Package tool says what the settings and the shipped tables know of a tool: its mode,
// its labels, and the arguments that it may be given. Start with [Rules.Of].
package tool

import "drawbar/internal/flow"

// Mode is what a call to a tool leads to. "" is not set.
type Mode string

// The modes.
const (
	Allow Mode = "allow"
	Ask   Mode = "ask"
	Deny  Mode = "deny"
)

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

// Rules is what the settings say about tools and paths. The zero value is the defaults.
type Rules struct{}

// Of returns the profile of the tool that the catalogue calls name.
func (r *Rules) Of(name string) Profile { return Profile{Labels: flow.Untrusted | flow.Outward} }

// Check holds a call to its tool's allow_args.
func (r *Rules) Check(call flow.ToolCall) error { return call.Unread }

// PathLabels returns the labels of the paths that a file name, a command or a call's arguments name.
func (r *Rules) PathLabels(text string) flow.Labels { return 0 }
