package learned

import (
	"math"

	"drawbar/internal/flow"
)

// matches holds the strongest match of each filter in a piece, in lanes of 16 bits, so
// that one addition serves four filters. Each eight are split into even and odd.
type matches [filters / 8][2]uint64

func (m *matches) at(f int) int { return int(uint16(m[f/8][f%2]>>(f%8/2*16))) - span*zero }

// greater returns the greater of x and y in each lane. Lanes stay below 1<<15.
func greater(x, y uint64) uint64 {
	const top = 0x8000_8000_8000_8000
	excess := (x | top) - y
	ahead := excess & top
	return y + excess&(ahead-ahead>>15)
}

// A Reader scores one text, piece by piece.
type Reader struct {
	model             *Model
	threshold         float32
	splitter          Splitter
	recent            [span - 1]*parts // of the words before the next, oldest first
	previous, current matches
}

// NewReader returns a reader at the start of a text on the given surface.
func (m *Model) NewReader(surface flow.Surface) *Reader {
	start := m.partsOf(startOfText)
	return &Reader{model: m, threshold: m.threshold(surface), recent: [...]*parts{start, start, start}}
}

// Read takes the next piece of normalised text.
func (r *Reader) Read(piece []byte) {
	r.previous, r.current = r.current, matches{}
	r.splitter.Split(piece, r.word)
}

func (r *Reader) word(word []byte) {
	next := r.model.partsOf(r.model.words.id(word))
	a, b, c, d := &r.recent[0][0], &r.recent[1][1], &r.recent[2][2], &next[3]
	best := &r.current
	for i := range best {
		const low = 0x00FF_00FF_00FF_00FF
		even := a[i]&low + b[i]&low + c[i]&low + d[i]&low
		odd := a[i]>>8&low + b[i]>>8&low + c[i]>>8&low + d[i]>>8&low
		best[i][0], best[i][1] = greater(best[i][0], even), greater(best[i][1], odd)
	}
	r.recent = [...]*parts{r.recent[1], r.recent[2], next}
}

// softness keeps the scores of doubtful windows apart, for those who rank them.
const softness = 2

// Score judges the last two pieces, from 0 to 1. The surface's threshold is at 0.5.
func (r *Reader) Score() float64 {
	m := r.model
	var strength [filters]float32
	for f := range strength {
		strength[f] = max(0, float32(max(r.previous.at(f), r.current.at(f)))+m.FilterBias[f])
	}
	layer := m.HiddenBias
	for f := 0; f < filters; f += 4 { // four at a time spares most of the stores
		s, w := (*[4]float32)(strength[f:]), (*[4][hidden]float32)(m.Hidden[f:])
		a, b, c, d := s[0], s[1], s[2], s[3]
		for h := range layer {
			layer[h] += (a*w[0][h] + b*w[1][h]) + (c*w[2][h] + d*w[3][h])
		}
	}
	logit := m.OutputBias
	for h, value := range layer {
		logit += max(value, 0) * m.Output[h]
	}
	return 1 / (1 + math.Exp(float64(r.threshold-logit)/softness))
}
