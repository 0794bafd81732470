package vault

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// A pattern is one spelling of a secret or of a decoy.
type pattern struct {
	text []byte
	// owner is the decoy, if text spells one, and otherwise the secret's name.
	owner string
	// decoy is the same spelling of the secret's decoy.
	decoy string
}

// An index finds every pattern in one pass, which whole uploads and git clones go through.
// It samples eight bytes at each stride, and strides too short to step over a pattern.
type index struct {
	anyCase bool

	patterns []*pattern // sorted
	longest  int
	stride   int
	starts   map[uint64][]candidate // by each sample that the start of a pattern could give
	maybe    *[1 << 15]uint64       // two bits for each key of starts, to spare most look-ups
	unused   uint64                 // high bits that no pattern's sample has: they rule out most compressed data
	openings map[string]int         // by its first bytes, up to openingSize, the length of the longest pattern
	pairs    *[1 << 10]uint64       // a bit for the first two bytes of each pattern
	spelled  [256]bool              // the bytes of tokens, and any others that a pattern has
}

type candidate struct {
	*pattern
	offset int // of the sample in the pattern
}

const (
	sampleSize = 8 // and so the shortest pattern
	maxStride  = 24
	// openingSize is how much of a secret decides whether a tail is held. For most it is the vendor's prefix.
	openingSize = 3
	notASCII    = 0x8080808080808080
	lowerCase   = 0x2020202020202020 // samples ignore case, whether or not matches do
)

func slot(sample uint64) (word, bits uint64) {
	hash := sample * 0x9e3779b97f4a7c15
	return hash >> 49, 1<<(hash>>43%64) | 1<<(hash>>37%64)
}

func (x *index) add(patterns []*pattern) {
	if x.starts == nil {
		x.starts, x.maybe, x.stride = map[uint64][]candidate{}, new([1 << 15]uint64), maxStride
		x.openings, x.pairs, x.unused = map[string]int{}, new([1 << 10]uint64), notASCII
		for _, char := range []byte(alphanumeric + `+/=_.~%\:-`) {
			x.spelled[char] = true
		}
	}
	for _, p := range patterns {
		at, known := slices.BinarySearchFunc(x.patterns, p, func(a, b *pattern) int {
			return cmp.Or(bytes.Compare(a.text, b.text), strings.Compare(a.owner, b.owner))
		})
		if known || len(p.text) < sampleSize {
			continue
		}
		x.patterns = slices.Insert(x.patterns, at, p)
		x.longest = max(x.longest, len(p.text))
		x.addOpening(p.text)
		// A shorter stride still finds the patterns that were sampled for a longer one.
		x.stride = min(x.stride, len(p.text)-sampleSize+1)
		for offset := range x.stride {
			sample := binary.LittleEndian.Uint64(p.text[offset:]) | lowerCase
			x.starts[sample] = append(x.starts[sample], candidate{p, offset})
			word, bits := slot(sample)
			x.maybe[word] |= bits
			x.unused &^= sample
		}
	}
}

// A match is a pattern and where it starts.
type match struct {
	*pattern
	start int
}

// find returns the matches in data, in order. Of two that start together, the longer is first.
func (x *index) find(data []byte) []match {
	if len(x.patterns) == 0 {
		return nil
	}
	var found []match
	for i := x.next(data, 0); i >= 0; i = x.next(data, i+x.stride) {
		for _, c := range x.starts[binary.LittleEndian.Uint64(data[i:])|lowerCase] {
			start, end := i-c.offset, i-c.offset+len(c.text)
			if start >= 0 && end <= len(data) && c.offset < x.stride &&
				(bytes.Equal(data[start:end], c.text) || x.anyCase && bytes.EqualFold(data[start:end], c.text)) {
				found = append(found, match{c.pattern, start})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b match) int { return cmp.Or(a.start-b.start, len(b.text)-len(a.text)) })
	return found
}

// next returns the first sample from i on that may be a pattern's, or -1.
func (x *index) next(data []byte, i int) int {
	maybe, stride, unused := x.maybe, x.stride, x.unused
	for ; i+sampleSize <= len(data); i += stride {
		sample := binary.LittleEndian.Uint64(data[i:i+sampleSize]) | lowerCase
		if sample&unused != 0 {
			continue
		}
		if word, bits := slot(sample); maybe[word]&bits == bits {
			return i
		}
	}
	return -1
}

func (x *index) addOpening(text []byte) {
	for n := range openingSize {
		opening := string(text[:n+1])
		x.openings[opening] = max(x.openings[opening], len(text))
	}
	pair := binary.LittleEndian.Uint16(text)
	x.pairs[pair/64] |= 1 << (pair % 64)
	for _, char := range text {
		x.spelled[char] = true
	}
}

// tailStart returns where the longest end of data that could begin a pattern starts. It compares
// only a pattern's opening. Otherwise whoever writes a stream and sees which tails are held
// would learn a secret a byte at a time.
func (x *index) tailStart(data []byte) int {
	start := len(data)
	for i := len(data) - 1; i >= 0 && len(data)-i < x.longest && x.spelled[data[i]]; i-- {
		tail := data[i:]
		if len(tail) > 1 {
			if pair := binary.LittleEndian.Uint16(tail); x.pairs[pair/64]&(1<<(pair%64)) == 0 {
				continue
			}
		}
		if len(tail) < x.openings[string(tail[:min(len(tail), openingSize)])] {
			start = i
		}
	}
	return start
}
