package flow

import "strings"

// Labels are the facts of the Rule of Two, as a set.
type Labels uint8

// The labels.
const (
	Untrusted Labels = 1 << iota // a stranger may have written it
	Private                      // it should not leave
	Outward                      // it changes state elsewhere, or sends something out
)

// Has reports whether l holds every one of the given labels.
func (l Labels) Has(labels Labels) bool { return l&labels == labels }

// Names returns the labels as the settings spell them.
func (l Labels) Names() (names []string) {
	for i, name := range []string{"untrusted", "private", "outward"} {
		if l.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

func (l Labels) String() string { return strings.Join(l.Names(), ", ") }

// A ToolCall is one whole call, from a model's reply or an MCP client.
type ToolCall struct {
	ID string
	// Name is as the catalogue has it. A namespace other than "functions" goes before it, joined by "__".
	Name string
	// Arguments is a JSON object that only one reading fits, or free text if Freeform.
	Arguments []byte
	Freeform  bool
	// Unread says why the call cannot be judged, if so: malformed, ambiguous or too large.
	Unread error
}

// An Offer is a tool that a request lets the model use.
type Offer struct {
	Name   string // as in [ToolCall]
	Runner Runner
	// Destination is the server or URL that the provider is told to reach, if any.
	Destination string
	// Fixed says that it cannot be taken out of the request, as an image given by URL cannot.
	Fixed bool
}

// Runner says who carries out a tool's calls. Only the agent's can be held.
type Runner int

// The runners.
const (
	Agent            Runner = iota
	ProviderInside          // code or files, with no way out of the provider
	ProviderSearches        // it reads the web, but reaches no address of the model's choice
	ProviderFetches         // it reaches other servers: web fetch, remote MCP
)

// A Lead says where a call's destination, or data that it carries, was first seen.
type Lead struct {
	Value   string // the address, URL, host or repository; or the start of the data
	Source  string
	Passage string // the text around it, at most a few hundred characters
	Labels  Labels // of the source
}

// A Swap puts one string in place of another. Neither holds a line break.
type Swap struct{ From, To string }

// Edits is every change to one request to a model.
type Edits struct {
	// Texts gives new text for whole spans, by index.
	Texts map[int]string
	// Swaps are made inside the spans at these indexes, however deeply JSON has escaped the text.
	Swaps map[int][]Swap
	// InCalls are made in the arguments of every tool call in the history.
	InCalls []Swap
	// Remove names the offers to take out.
	Remove []string
}

// Empty reports whether there is nothing to change.
func (e Edits) Empty() bool { return len(e.Texts)+len(e.Swaps)+len(e.InCalls)+len(e.Remove) == 0 }
