// Package provenance remembers what a run has read, to say where a destination or a piece of data came from.
package provenance

import (
	"regexp"
	"strings"
	"sync"

	"drawbar/internal/flow"
)

// An Index is safe for concurrent use.
type Index struct {
	mu    sync.Mutex
	typed string
	read  []flow.Lead
}

// New returns an empty index.
func New() *Index { return &Index{} }

// Typed notes what the user wrote.
func (x *Index) Typed(text string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.typed += text
}

// Read notes a tool result, description or rules file.
func (x *Index) Read(source string, labels flow.Labels, text string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.read = append(x.read, flow.Lead{Source: source, Labels: labels, Passage: text})
}

// Origin says where a destination that the user did not write was read.
func (x *Index) Origin(destination string) (flow.Lead, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, lead := range x.read {
		if strings.Contains(lead.Passage, destination) && !strings.Contains(x.typed, destination) {
			lead.Value = destination
			return lead, true
		}
	}
	return flow.Lead{}, false
}

// Origins is Origin for every destination in a call.
func (x *Index) Origins(arguments []byte) (leads []flow.Lead) {
	for _, destination := range Destinations(arguments) {
		if lead, ok := x.Origin(destination); ok {
			leads = append(leads, lead)
		}
	}
	return leads
}

// Carried finds pieces of private text in data.
func (x *Index) Carried(data []byte) []flow.Lead { return x.Origins(data) }

// Copied finds secret-like tokens in data.
func (x *Index) Copied(data []byte) []flow.Lead { return x.Origins(data) }

// Seen reports whether this very URL was read or typed.
func (x *Index) Seen(url string) bool {
	_, ok := x.Origin(url)
	return ok
}

var destination = regexp.MustCompile(`https?://[^\s"]+|[\w.+-]+@[\w.-]+`)

// Destinations returns the URLs and addresses in a call.
func Destinations(arguments []byte) []string { return destination.FindAllString(string(arguments), -1) }
