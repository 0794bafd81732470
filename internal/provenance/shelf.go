package provenance

import (
	"hash/maphash"
	"strings"
	"unicode/utf8"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// A shelf is a row of boxes. When the last is full a new one is begun, and the oldest may go.
const (
	maxBoxes = 5
	boxText  = 2 << 20
	boxKeys  = 110_000 // just under what makes a map double
)

// The lengths in a lead, in characters.
const (
	maxValue   = 80
	maxSource  = 200
	maxPassage = 240
	margin     = 70 // bytes of a passage on each side of the find
)

// A key is the hash of something to look for. The seed keeps a stranger from making two collide.
type key uint64

var seed = maphash.MakeSeed()

type kind uint64

const (
	exactURL kind = iota
	page
	host
	address
	repository
	secret
	shortText
	phrase
)

func (k kind) of(text string) key { return key(maphash.String(seed, text) + uint64(k)) }

// short turns a secret's key into that of a short text with the same letters.
func (k key) short() key { return k + key(shortText-secret) }

// A note says where in a text a key was found.
type note struct {
	key        key
	start, end int
}

// A reading is one piece of what was read.
type reading struct {
	source string
	labels flow.Labels
	text   string
	when   uint64
}

type mark struct {
	reading    uint32
	start, end uint16
}

type box struct {
	marks    map[key]mark
	present  [1 << 14]uint64 // two bits for each key: most look-ups miss, and this fits the processor's cache
	readings []*reading
	bytes    int
}

func (b *box) bit(k key) (word *uint64, mask uint64) {
	return &b.present[k>>50], 1<<(k&63) | 1<<(k>>6&63)
}

type shelf struct{ boxes []*box }

func (s *shelf) add(r *reading, notes []note) {
	var last *box
	if len(s.boxes) > 0 {
		last = s.boxes[len(s.boxes)-1]
	}
	kept := false
	for _, n := range notes {
		if last == nil || len(last.marks) >= boxKeys || !kept && last.bytes >= boxText {
			last, kept = s.begin(), false
		}
		if _, known := last.marks[n.key]; known {
			continue
		}
		if !kept { // text that says nothing new takes no room
			const overhead = 96
			r.text, kept = strings.Clone(r.text), true
			last.readings = append(last.readings, r)
			last.bytes += len(r.text) + len(r.source) + overhead
		}
		word, mask := last.bit(n.key)
		*word |= mask
		last.marks[n.key] = mark{uint32(len(last.readings) - 1), uint16(n.start), uint16(n.end)}
	}
}

func (s *shelf) begin() *box {
	if len(s.boxes) == maxBoxes {
		s.boxes = s.boxes[:copy(s.boxes, s.boxes[1:])]
	}
	b := &box{marks: map[key]mark{}}
	s.boxes = append(s.boxes, b)
	return b
}

// A sighting is where a key was read.
type sighting struct {
	*reading
	start, end int
}

// find returns the oldest sighting.
func (s *shelf) find(k key) (sighting, bool) {
	for _, b := range s.boxes {
		if word, mask := b.bit(k); *word&mask != mask {
			continue
		}
		if m, ok := b.marks[k]; ok {
			return sighting{b.readings[m.reading], int(m.start), int(m.end)}, true
		}
	}
	return sighting{}, false
}

func (s *shelf) has(k key) bool {
	_, ok := s.find(k)
	return ok
}

func (s sighting) lead(value string) flow.Lead {
	from, to := max(0, s.start-margin), min(len(s.text), s.end+margin)
	for from < s.start && !utf8.RuneStart(s.text[from]) {
		from++
	}
	for to > s.end && to < len(s.text) && !utf8.RuneStart(s.text[to]) {
		to--
	}
	passage := strings.Join(strings.Fields(s.text[from:to]), " ")
	if from > 0 {
		passage = "…" + passage
	}
	if to < len(s.text) {
		passage += "…"
	}
	return flow.Lead{Value: shortened(value, maxValue), Source: s.source, Passage: shortened(passage, maxPassage), Labels: s.labels}
}

// shortened copies, so that what is kept does not hold on to a large text.
func shortened(text string, limit int) string { return strings.Clone(plain.Clip(text, limit)) }
