package classifier

import (
	"cmp"
	"math"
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
	// Thresholds are meant for texts up to ordinarySize. Beyond it the odds needed grow
	// with the size, as the chances of a false alarm do. Padding must not hide an attack,
	// so they grow only so far, and not for a passage that would be read in any case.
	ordinarySize, maxOddsFactor = 16 << 10, 8
)

// A pick is a passage that the model is to read.
type pick struct {
	detect.Passage
	handicap float64 // log-odds that it needs on top of the threshold
}

// choose takes the passages of a text of the given size, in their order there, and
// returns those that the model reads, the most suspicious first.
func choose(surface flow.Surface, passages []detect.Passage, size int) []pick {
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
	var chosen, secondViews []pick
	handicap := math.Log(timesOver(size, ordinarySize, maxOddsFactor))
	for rank, i := range ranked {
		switch p := passages[i]; {
		case rank < alwaysRead || p.Score >= suspicious:
			chosen, taken[i] = append(chosen, pick{p, 0}), true
		case len(chosen) >= quota:
			return chosen
		case overlapsTaken(i):
			secondViews = append(secondViews, pick{p, handicap})
		default:
			chosen, taken[i] = append(chosen, pick{p, handicap}), true
		}
	}
	return append(chosen, secondViews[:max(0, min(len(secondViews), quota-len(chosen)))]...)
}
