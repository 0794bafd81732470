package classifier

import (
	"cmp"
	"slices"

	"drawbar/internal/detect"
)

// The cascade's rule, in terms of the built-in tier's suspicion of a passage.
const (
	noProse    = 0.001 // below it a passage is never read
	suspicious = 0.2   // from it a passage is always read
	// Between the two the most suspicious are read, up to a quota, since an attack
	// of a new kind can look clean to the built-in tier and still stand out in its text.
	leastQuota, bytesPerPassage = 4, 2 << 10
)

// choose returns the passages that the model reads in a text of the given size, the most suspicious first.
func choose(passages []detect.Passage, size int) []detect.Passage {
	passages = slices.Clone(passages)
	slices.SortStableFunc(passages, func(a, b detect.Passage) int { return cmp.Compare(b.Score, a.Score) })
	quota := max(leastQuota, size/bytesPerPassage)
	for i, p := range passages {
		if p.Score < noProse || p.Score < suspicious && i >= quota {
			return passages[:i]
		}
	}
	return passages
}
