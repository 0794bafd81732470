package wire

import (
	"cmp"
	"slices"
)

// A Change puts other bytes in place of a range, which is never empty.
type Change struct {
	Range
	With string
}

// Shift returns r as seen from by bytes earlier.
func (r Range) Shift(by int) Range { return Range{r.Start + by, r.End + by} }

// Apply returns a copy of data with the changes, which it reorders. A change inside
// another goes with it, and of two with one range the first is made.
func Apply(data []byte, changes []Change) []byte {
	sortChanges(changes)
	room := len(data)
	for _, c := range changes {
		room += len(c.With)
	}
	out, at := make([]byte, 0, room), 0
	for _, c := range changes {
		if c.End > at {
			out = append(append(out, data[at:max(at, c.Start)]...), c.With...)
			at = c.End
		}
	}
	return append(out, data[at:]...)
}

func sortChanges(changes []Change) {
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
}
