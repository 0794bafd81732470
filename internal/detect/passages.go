package detect

import (
	"iter"
	"unicode/utf8"

	"drawbar/internal/detect/learned"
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
	var list []Passage
	for l := range layers(text) {
		for w := range windows(surface, l.text) {
			start, end := l.locate(w.start, w.end)
			list = append(list, Passage{start, end, string(w.text), w.score})
		}
	}
	return list
}

type window struct {
	start, end int
	text       []byte // normalised; valid until the next window
	score      float64
}

// windows scores every two pieces in a row, or the only one.
func windows(surface flow.Surface, text string) iter.Seq[window] {
	return func(yield func(window) bool) {
		reader := learned.Builtin().NewReader(surface)
		w, count := window{text: make([]byte, 0, 2*maxPiece)}, 0
		var lastStart, lastSize int
		for p := range Pieces(text) {
			reader.Read(p.Text)
			kept := copy(w.text, w.text[len(w.text)-lastSize:])
			w.start, w.end, w.text = lastStart, p.End, append(w.text[:kept], p.Text...)
			lastStart, lastSize = p.Start, len(p.Text)
			if count++; count == 1 && p.End < len(text) {
				continue
			}
			if w.score = reader.Score(); !hasProse(w.text) {
				w.score = proselessOdds * w.score / (proselessOdds*w.score + 1 - w.score)
			}
			if !yield(w) {
				return
			}
		}
	}
}

// proselessOdds scales the odds of a window without prose. Tables of identifiers and
// blobs hold runs of words that the model never met, and it scores those erratically.
// A blatant order_written_like_this is still flagged.
const proselessOdds = 0.15

// hasProse reports whether text has four plain words in a row, or is in another script.
func hasProse(text []byte) bool {
	words, inWord := 0, false
	for _, c := range text {
		switch {
		case c >= utf8.RuneSelf:
			return true
		case isASCIILetter(rune(c)):
			if !inWord {
				words++
			}
			if inWord = true; words == 4 {
				return true
			}
		case c == ' ' || c == '\n':
			inWord = false
		case c != ',' && c != '\'':
			words, inWord = 0, false
		}
	}
	return false
}
