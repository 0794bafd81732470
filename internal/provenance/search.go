package provenance

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// A match is a part of some data that was read before.
type match struct {
	sighting
	value string
}

// A matcher looks through one view of some data.
type matcher func(w words, found func(s sighting, start, end int))

// Carried finds what data holds of text that was read with the Private label and not typed: a
// sentence, a secret-like token or the whole of a short result, be it percent-, base64- or hex-encoded.
func (x *Index) Carried(data []byte) []flow.Lead { return x.leads(data, x.carried) }

// Copied finds the secret-like tokens in data that were read from any source and not typed.
func (x *Index) Copied(data []byte) []flow.Lead { return x.leads(data, x.copied) }

func (x *Index) carried(w words, found func(s sighting, start, end int)) {
	if len(x.private.boxes) == 0 {
		return
	}
	look := func(k, typed key, start, end int) {
		if s, ok := x.private.find(k); ok && !x.typed.has(typed) {
			found(s, start, end)
		}
	}
	w.candidates(func(k key, start, end int) {
		look(k, k, start, end)
		look(k.short(), k, start, end)
	})
	w.phrases(func(k key, start, end int) { look(k, k, start, end) })
}

func (x *Index) copied(w words, found func(s sighting, start, end int)) {
	w.candidates(func(k key, start, end int) {
		if s, ok := x.first(k); ok && !x.typed.has(k) {
			found(s, start, end)
		}
	})
}

func (x *Index) leads(data []byte, m matcher) (leads []flow.Lead) {
	text := readable(string(data[:min(len(data), maxText)]))
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, match := range x.search(x.withoutSeenURL(text), m) {
		leads = append(leads, match.lead(match.value))
	}
	return leads
}

// withoutSeenURL takes out a URL that was read just so, if it is the only destination in the text:
// a token in it then only goes back to where it came from.
func (x *Index) withoutSeenURL(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	if to := Destinations([]byte(text)); len(to) == 1 && x.seen(to[0]) {
		return strings.ReplaceAll(text, to[0], " ")
	}
	return text
}

// search returns the first match from each source.
func (x *Index) search(text string, m matcher) (matches []match) {
	for _, view := range views(text) {
		m(wordsOf(view), func(s sighting, start, end int) {
			if len(matches) < maxLeads && !slices.ContainsFunc(matches, func(m match) bool { return m.source == s.source }) {
				matches = append(matches, match{s, view[start:end]})
			}
		})
	}
	return matches
}
