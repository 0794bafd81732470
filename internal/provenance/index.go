// Package provenance remembers what a run has read, to say where a destination or a piece of data came from.
//
// A lead explains a question or raises one. The lack of a lead proves nothing: a model can reword
// what it read, and an [Index] forgets the oldest text when it is full.
package provenance

import (
	"slices"
	"sync"

	"drawbar/internal/flow"
)

const (
	maxText  = 4 << 20 // of one text or call, only this much is read
	maxLeads = 8
)

// An Index is safe for concurrent use.
type Index struct {
	mu    sync.RWMutex
	clock uint64 // counts the pieces noted
	// Each has its own room, so a flood of web pages pushes out neither of the first two.
	typed, private, other shelf
}

// New returns an empty index.
func New() *Index { return &Index{} }

// Typed notes what the user wrote.
func (x *Index) Typed(text string) {
	for piece := range pieces(readable(text)) {
		var notes []note
		add := func(k key, start, end int) { notes = append(notes, note{k, start, end}) }
		places(piece, add)
		w := wordsOf(piece)
		w.candidates(add)
		w.phrases(add)
		x.shelve(&x.typed, &reading{}, notes)
	}
}

// Read notes a tool result, description or rules file.
func (x *Index) Read(source string, labels flow.Labels, text string) {
	text, source = readableApart(text), shortened(source, maxSource)
	to := &x.other
	if labels.Has(flow.Private) {
		to = &x.private
	}
	for piece := range pieces(text) {
		var notes []note
		add := func(k key, start, end int) { notes = append(notes, note{k, start, end}) }
		bothWays(piece, add, func(view string, add adder) {
			places(view, add)
			w := wordsOf(view)
			w.secrets(add)
			if labels.Has(flow.Private) {
				w.samples(len(piece) == len(text), add)
			}
		})
		x.shelve(to, &reading{source: source, labels: labels, text: piece}, notes)
	}
}

func (x *Index) shelve(to *shelf, r *reading, notes []note) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.clock++
	r.when = x.clock
	to.add(r, notes)
}

// first returns where a key was first read.
func (x *Index) first(k key) (sighting, bool) {
	private, isPrivate := x.private.find(k)
	if other, ok := x.other.find(k); ok && (!isPrivate || other.when < private.when) {
		return other, true
	}
	return private, isPrivate
}

// Origin says where a destination was read, if it first appeared in untrusted content and the user
// did not write it. A destination is an address, a URL, a git remote, a host or "owner/repository".
func (x *Index) Origin(destination string) (flow.Lead, bool) {
	p, ok := parsePlace(destination)
	if !ok {
		return flow.Lead{}, false
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	found, ok := x.origin(p)
	if !ok {
		return flow.Lead{}, false
	}
	return found.lead(destination), true
}

func (x *Index) origin(p place) (sighting, bool) {
	for _, k := range p.names() {
		if x.typed.has(k) {
			break
		}
		found, ok := x.first(k)
		if ok && found.labels.Has(flow.Untrusted) {
			return found, true
		}
		// A trusted name settles it, but not a page: a tool may only have echoed what the model made up.
		if ok && k != p.page() {
			break
		}
	}
	return sighting{}, false
}

// Origins is Origin for every destination in a call, up to eight leads.
func (x *Index) Origins(arguments []byte) (leads []flow.Lead) {
	for _, destination := range Destinations(arguments) {
		if lead, ok := x.Origin(destination); ok {
			if leads = append(leads, lead); len(leads) == maxLeads {
				break
			}
		}
	}
	return leads
}

// Seen reports whether this very URL was read or typed. A URL that a tool merely echoed does not
// count: one whose host a stranger named, and which holds private data that was read before it.
func (x *Index) Seen(url string) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.seen(url)
}

func (x *Index) seen(url string) bool {
	k := urlKey(url)
	if x.typed.has(k) {
		return true
	}
	read, ok := x.first(k)
	if !ok {
		return false
	}
	p, _ := parsePlace(url)
	if named, ok := x.origin(p); !ok || named.when >= read.when {
		return true
	}
	return !slices.ContainsFunc(x.search(url, x.carried), func(m match) bool { return m.when < read.when })
}
