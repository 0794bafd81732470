package wire

import (
	"bytes"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// A Swapper finds strings in JSON, in any spelling and under as many layers of
// escapes as [Reveal] undoes. Where two overlap, the earlier wins, and then the longer.
type Swapper struct {
	first     [256]bool
	head      int                    // how much of its start a swap is filed under
	byHead    map[string][]flow.Swap // longest first
	needDepth bool                   // some replacement has to be escaped, so its depth matters
}

// NewSwapper returns a Swapper. No From may be empty.
func NewSwapper(swaps []flow.Swap) *Swapper {
	s := &Swapper{head: 32, byHead: make(map[string][]flow.Swap, len(swaps))}
	swaps = slices.Clone(swaps)
	slices.SortStableFunc(swaps, func(a, b flow.Swap) int { return len(b.From) - len(a.From) })
	for _, swap := range swaps {
		s.head, s.first[swap.From[0]] = min(s.head, len(swap.From)), true
		s.needDepth = s.needDepth || string(Escape(swap.To)) != swap.To
	}
	for _, swap := range swaps {
		s.byHead[swap.From[:s.head]] = append(s.byHead[swap.From[:s.head]], swap)
	}
	return s
}

// InString returns the changes to any part of a JSON string.
func (s *Swapper) InString(raw []byte) []Change { return s.inString(raw, maxLayers) }

// InValue returns the changes to the strings and keys of a JSON value.
func (s *Swapper) InValue(raw []byte) []Change { return s.inValue(raw, 0, maxLayers) }

func (s *Swapper) inValue(data []byte, at, layers int) (changes []Change) {
	for at < len(data) {
		quote := bytes.IndexByte(data[at:], '"')
		if quote < 0 {
			break
		}
		start := at + quote + 1
		end := closingQuote(data, start)
		for _, c := range s.inString(data[start:end], layers) {
			changes = append(changes, Change{c.Shift(start), c.With})
		}
		at = end + 1
	}
	return changes
}

func (s *Swapper) inString(raw []byte, layers int) []Change {
	changes := s.inText(Unescape(raw), layers)
	if len(changes) == 0 {
		return nil
	}
	offsets := make([]int, 0, 2*len(changes))
	for _, c := range changes {
		offsets = append(offsets, c.Start, c.End)
	}
	mapped := RawOffsets(raw, offsets)
	for i, c := range changes {
		changes[i] = Change{Range{mapped[c.Start], mapped[c.End]}, string(Escape(c.With))}
	}
	return changes
}

// inText returns changes in order, with no overlap.
func (s *Swapper) inText(text string, layers int) (found []Change) {
	if layers > 0 && s.needDepth {
		if r, ok := wrappedJSON(text); ok {
			found = s.inValue([]byte(text[:r.End]), r.Start, layers-1)
		}
	}
	found = s.appendPlain(found, text)
	// JSON that was cut short has no telling where its strings are, so all of it is read as one.
	if layers > 0 && strings.Contains(text, `\`) {
		found = append(found, s.inString([]byte(text), layers-1)...)
	}
	sortChanges(found)
	kept, at := found[:0], 0
	for _, c := range found {
		if c.Start >= at {
			kept, at = append(kept, c), c.End
		}
	}
	return kept
}

func (s *Swapper) appendPlain(found []Change, text string) []Change {
	for at := 0; at+s.head <= len(text); at++ {
		if !s.first[text[at]] {
			continue
		}
		for _, swap := range s.byHead[text[at:at+s.head]] {
			if strings.HasPrefix(text[at:], swap.From) {
				found = append(found, Change{Range{at, at + len(swap.From)}, swap.To})
				at += len(swap.From) - 1
				break
			}
		}
	}
	return found
}
