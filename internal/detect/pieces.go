package detect

import (
	"bytes"
	"iter"
	"unicode/utf8"
)

// The sizes of a piece, in normalised bytes, so that padding, escapes and line endings
// move no cut. A window is two pieces, and what fits in minPiece is whole in some window.
const minPiece, maxPiece = 140, 250

// A Piece is half a window. Pieces follow one another, and cover the text.
type Piece struct {
	Start, End int    // byte offsets in the text
	Text       []byte // normalised; valid until the next piece
}

// Pieces cuts text as the learned model reads it. It is exported for the trainer.
func Pieces(text string) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		const room = maxPiece + 32
		n := normaliser{text: text, out: make([]byte, 0, room), from: make([]int, 0, room)}
		for start := 0; ; {
			n.fill(maxPiece + 2)
			if len(n.out) <= maxPiece {
				if len(n.out) > 0 {
					yield(Piece{start, len(text), n.out})
				}
				return
			}
			size := bestCut(n.out)
			end := n.from[size]
			if !yield(Piece{start, end, n.out[:size]}) {
				return
			}
			n.drop(size)
			start = end
		}
	}
}

// bestCut returns the last of the best places to end a piece.
func bestCut(text []byte) int {
	best, bestRank := maxPiece, 0
	for i := maxPiece; i >= minPiece; i-- {
		if rank := cutRank(text[:i], text[i]); rank > bestRank {
			best, bestRank = i, rank
		}
	}
	return best
}

func cutRank(before []byte, next byte) int {
	const character, word, line, sentence = 1, 2, 3, 4
	last := before[len(before)-1]
	switch {
	case !utf8.RuneStart(next):
		return 0
	case last >= utf8.RuneSelf && bytes.HasSuffix(before, []byte("。")):
		return sentence
	case last > ' ':
		return character
	}
	switch c := before[len(before)-2]; {
	case c == '.' || c == '!' || c == '?':
		return sentence
	case last == '\n':
		return line
	}
	return word
}
