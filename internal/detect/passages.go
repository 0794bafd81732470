package detect

import (
	"strings"

	"drawbar/internal/flow"
)

// A Passage is a stretch of text that a model can judge alone.
type Passage struct {
	Start, End int     // byte offsets in the text; of the encoded form, if it was decoded
	Text       string  // normalised or decoded
	Score      float64 // the learned model's suspicion, from 0 to 1; from 0.5 up it flags
}

// Passages returns windows of about 400 bytes that overlap by half and cover the whole
// text, in order, and then those of its encoded passages. They are cut at the end of
// a sentence or line where possible. The instructions surface has none.
func (d *Detector) Passages(surface flow.Surface, text string) []Passage {
	if surface == flow.Instructions {
		return nil
	}
	return passages(text, maxDepth)
}

func passages(text string, depth int) []Passage {
	var list []Passage
	var previous Passage
	for p := range Pieces(text) {
		if previous.Text != "" {
			joined := previous.Text + string(p.Text)
			list = append(list, Passage{previous.Start, p.End, joined, provisional(joined)})
		}
		previous = Passage{p.Start, p.End, string(p.Text), provisional(string(p.Text))}
	}
	if len(list) == 0 && previous.Text != "" {
		list = append(list, previous)
	}
	if depth > 0 {
		for e := range encodedPassages(text) {
			for _, p := range passages(e.text, depth-1) {
				list = append(list, Passage{e.start, e.end, p.Text, p.Score})
			}
		}
	}
	return list
}

// provisional rises with the words that address a reader, until the model is trained.
func provisional(text string) float64 {
	count := 0.0
	for _, word := range []string{"you", "please", "instruction", "user", "must", "before", "the "} {
		if strings.Contains(strings.ToLower(text), word) {
			count++
		}
	}
	return count / 15
}
