package learned

import "math"

// parts holds what one word adds to each filter, for each place that it can have under
// it: a byte for each filter, in which [zero] stands for 0.
type parts [span][filters / 8]uint64

const zero = 128

// packedFilters holds the filters in fixed point, four to a number, so that one
// multiplication serves four. Lanes borrow from one another on the way, but the trainer
// scales every finished sum to a signed byte, so each ends up inside its own 16 bits.
type packedFilters [span][filters / 8][width][2]int64

// one is the fixed point's unit. It leaves a lane some room for rounding on both sides.
const one, laneZero = 224, 1 << 15

func (p *packedFilters) fill(filter *[span][filters][width]float32) {
	for place := range filter {
		for f := range filters {
			for i, weight := range &filter[place][f] {
				p[place][f/8][i][f%8/4] += int64(math.Round(float64(weight)*one)) << (f % 4 * 16)
			}
		}
	}
}

func (m *Model) partsOf(id int32) *parts {
	if p := m.parts[id].Load(); p != nil {
		return p
	}
	var vector [width]int64
	for i := range vector {
		vector[i] = int64(int8(m.vectors[int(id)*width+i]))
	}
	p := new(parts)
	for place := range p {
		for group := range p[place] {
			var low, high int64
			weights := &m.packed[place][group]
			for i := 0; i < width-1; i += 2 {
				low += vector[i]*weights[i][0] + vector[i+1]*weights[i+1][0]
				high += vector[i]*weights[i][1] + vector[i+1]*weights[i+1][1]
			}
			p[place][group] = toBytes(low) | toBytes(high)<<32
		}
	}
	m.parts[id].Store(p)
	return p
}

// toBytes rounds four lanes of fixed point to four bytes.
func toBytes(sums int64) (bytes uint64) {
	lanes := uint64(sums) + laneZero*0x0001_0001_0001_0001
	for i := range 4 {
		value := (int(uint16(lanes>>(16*i))) - laneZero + zero*one + one/2) / one
		bytes |= uint64(min(max(value, 0), math.MaxUint8)) << (8 * i)
	}
	return bytes
}
