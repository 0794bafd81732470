package vault

import (
	"bytes"
	"encoding/binary"
	"slices"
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
	patterns []*pattern // sorted
	longest  int
	stride   int
	starts   map[uint64][]candidate // by each sample that the start of a pattern could give
	maybe    *[1 << 13]uint64       // a bit for each key of starts, to spare most look-ups
}

type candidate struct {
	*pattern
	offset int // of the sample in the pattern
}

const (
	sampleSize = 8 // and so the shortest pattern
	maxStride  = 24
)

func slot(sample uint64) (word, bit uint64) {
	hash := sample * 0x9e3779b97f4a7c15 >> 45
	return hash / 64, 1 << (hash % 64)
}

func compareText(p *pattern, text []byte) int { return bytes.Compare(p.text, text) }

// add leaves out a pattern that is already there.
func (x *index) add(patterns []*pattern) {
	for _, p := range patterns {
		at, known := slices.BinarySearchFunc(x.patterns, p.text, compareText)
		if known || len(p.text) < sampleSize {
			continue
		}
		x.patterns = slices.Insert(x.patterns, at, p)
		x.longest = max(x.longest, len(p.text))
		if x.starts == nil {
			x.starts, x.maybe, x.stride = map[uint64][]candidate{}, new([1 << 13]uint64), maxStride
		}
		// A shorter stride still finds the patterns that were sampled for a longer one.
		x.stride = min(x.stride, len(p.text)-sampleSize+1)
		for offset := range x.stride {
			sample := binary.LittleEndian.Uint64(p.text[offset:])
			x.starts[sample] = append(x.starts[sample], candidate{p, offset})
			word, bit := slot(sample)
			x.maybe[word] |= bit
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
	maybe, stride := x.maybe, x.stride
	for i := 0; i+sampleSize <= len(data); i += stride {
		sample := binary.LittleEndian.Uint64(data[i:])
		if word, bit := slot(sample); maybe[word]&bit == 0 {
			continue
		}
		for _, c := range x.starts[sample] {
			if start := i - c.offset; start >= 0 && c.offset < stride && bytes.HasPrefix(data[start:], c.text) {
				found = append(found, match{c.pattern, start})
			}
		}
	}
	slices.SortFunc(found, func(a, b match) int {
		if a.start != b.start {
			return a.start - b.start
		}
		return len(b.text) - len(a.text)
	})
	return found
}

// tailStart returns where the longest end of data that could begin a pattern starts.
func (x *index) tailStart(data []byte) int {
	for i := max(0, len(data)-x.longest+1); i < len(data); i++ {
		at, whole := slices.BinarySearchFunc(x.patterns, data[i:], compareText)
		if whole {
			at++
		}
		if at < len(x.patterns) && bytes.HasPrefix(x.patterns[at].text, data[i:]) {
			return i
		}
	}
	return len(data)
}
