package classifier

import (
	"cmp"
	"slices"

	"drawbar/internal/detect"
	"drawbar/internal/flow"
)

const (
	// suspicious is the built-in tier's score from which a passage is always read,
	// so that no number of decoys can crowd it out.
	suspicious = 0.2
	// Below that the score is trusted only as a ranking: an attack of a new kind gets
	// a low one, yet stands out in its text. The quota is what the CPU target affords.
	leastQuota, bytesPerPassage = 6, 1400
	// The two best passages are often the two views of one payload, and both are read.
	alwaysRead = 2
)

// choose takes the passages of a text of the given size, in their order there, and
// returns those that the model reads, the most suspicious first.
func choose(surface flow.Surface, passages []detect.Passage, size int) []detect.Passage {
	quota := max(leastQuota, size/bytesPerPassage)
	if surface != flow.ToolResult {
		quota = len(passages) // rules and descriptions are few, and seldom change
	}
	ranked := make([]int, len(passages))
	for i := range ranked {
		ranked[i] = i
	}
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(passages[b].Score, passages[a].Score) })

	taken := make([]bool, len(passages))
	overlapsTaken := func(i int) bool {
		return i > 0 && taken[i-1] && passages[i-1].End > passages[i].Start ||
			i+1 < len(passages) && taken[i+1] && passages[i].End > passages[i+1].Start
	}
	// The quota goes to new text first, and what is left of it to second views.
	var chosen, secondViews []detect.Passage
	for rank, i := range ranked {
		optional := rank >= alwaysRead && passages[i].Score < suspicious
		switch {
		case optional && len(chosen) >= quota:
			return chosen
		case optional && overlapsTaken(i):
			secondViews = append(secondViews, passages[i])
		default:
			chosen, taken[i] = append(chosen, passages[i]), true
		}
	}
	return append(chosen, secondViews[:max(0, min(len(secondViews), quota-len(chosen)))]...)
}
