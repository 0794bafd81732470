package detect

import (
	"math"
	"slices"
	"strings"

	"drawbar/internal/detect/learned"
	"drawbar/internal/flow"
)

const learnedSignal = "learned"

// A suspect is the window that the learned model has scored highest so far.
type suspect struct {
	layer      layer
	start, end int
	score      float64
}

func (s *suspect) search(surface flow.Surface, l layer) {
	for w := range windows(surface, l.text) {
		if w.score > s.score {
			*s = suspect{l, w.start, w.end, w.score}
		}
	}
}

// narrow drops lines and sentences from the front of a flagged window while they add
// little, so that a person is shown the payload and its line, not what came before it.
func narrow(surface flow.Surface, text string, start, end int) (int, int) {
	n := normaliser{text: text[start:end]}
	n.fill(2 * maxPiece)
	score := func(from int) float64 {
		reader := learned.Builtin().NewReader(surface)
		reader.Read(n.out[from:])
		return reader.Score()
	}
	odds := func(p float64) float64 { return p / (1 - p) }
	const slack = 0.6
	enough, from := slack*odds(score(0)), 0
	for i := 2; i < len(n.out); i++ {
		opens := n.out[i-1] == '\n' || n.out[i-1] == ' ' && strings.IndexByte(".!?", n.out[i-2]) >= 0
		if opens && odds(score(i)) >= enough {
			from = i
		}
	}
	return start + n.from[from], start + len(strings.TrimRight(text[start:end], " \t\r\n"))
}

// addTo puts a flagged window after the patterns that flag, which say more exactly
// what is wrong. It is left out if one of them already points there.
func (s *suspect) addTo(found []finding, surface flow.Surface) []finding {
	if s.score < threshold {
		return found
	}
	at := 0
	for start, end := s.layer.locate(s.start, s.end); at < len(found) && found[at].weight >= threshold; at++ {
		if found[at].start < end && found[at].end > start {
			return found
		}
	}
	f := finding{name: learnedSignal, weight: s.score}
	f.start, f.end = narrow(surface, s.layer.text, s.start, s.end)
	return slices.Insert(found, at, f.outOf(s.layer))
}

// suspicion is what a window's score counts for in a verdict: nothing when it is faint,
// and never as much as a pattern that leaves no doubt.
func suspicion(score float64) float64 {
	switch {
	case score < reviewWeight:
		return 0
	case score > threshold:
		score = threshold + (score-threshold)*0.8
	}
	return math.Floor(score*1000) / 1000
}
