package registry

import (
	"cmp"
	"slices"
)

// A Span is a range of a listing's bytes.
type Span struct{ Start, End int }

// An Edit replaces a span.
type Edit struct {
	Span
	With []byte
}

// Apply returns content with edits made, as pieces that share its memory.
// An edit that begins inside an earlier one is left out.
func Apply(content []byte, edits []Edit) (pieces [][]byte) {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	done := 0
	for _, edit := range edits {
		if edit.Start >= done {
			pieces, done = append(pieces, content[done:edit.Start], edit.With), edit.End
		}
	}
	return append(pieces, content[done:])
}

// Drop returns the edits that take items out of their JSON object or array, commas included.
func Drop(items []Item, drop func(i int) bool) (edits []Edit) {
	kept := false
	for i, item := range items {
		switch {
		case !drop(i):
			kept = true
		case kept:
			edits = append(edits, Edit{Span: Span{items[i-1].End, item.End}})
		case i+1 < len(items):
			edits = append(edits, Edit{Span: Span{item.Start, items[i+1].Start}})
		default:
			edits = append(edits, Edit{Span: item.Span})
		}
	}
	return edits
}
