package redact

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// The limits.
const (
	MaxMemory = 8 << 20 // bytes for a run's secrets and the names of their files, and for the secrets in one call

	shortest  = 4       // bytes in a secret; anything shorter stands in every text
	longest   = 4 << 10 // bytes under one placeholder
	maxHomes  = 64      // files noted for one secret
	entryCost = 256     // bytes of bookkeeping, roughly
)

type secret struct {
	value, placeholder string
	// homes has the files that were seen to hold it, and as false those that only seemed to.
	homes map[string]bool
	// local says that the agent read it from some file, so a shell could do the same.
	local bool
}

// A table finds secrets by placeholder, and in text. The zero value is empty.
type table struct {
	byPlaceholder map[string]*secret
	bySpelling    map[string]*secret
	lookalikes    map[string]bool

	sorted   []string // the spellings; in order after settle
	unsorted bool
	starts   []uint64 // a bit for the first four bytes of each
	listed   []flow.Swap

	size int
	full bool
}

const startBits = 18

func startOf(text string) uint32 {
	return binary.LittleEndian.Uint32([]byte(text[:4])) * 0x9e3779b1 >> (32 - startBits)
}

func (t *table) reserve(size int) bool {
	if t.size+size > MaxMemory {
		t.full = true
		return false
	}
	t.size += size
	return true
}

// addSpelling reports false if there is no room.
func (t *table) addSpelling(s *secret, spelling string) bool {
	taken := t.bySpelling[spelling]
	if taken == s || taken != nil && spelling != s.value {
		return true
	}
	if !t.reserve(len(spelling) + entryCost) {
		return false
	}
	if t.starts == nil {
		t.byPlaceholder, t.bySpelling, t.starts = map[string]*secret{}, map[string]*secret{}, make([]uint64, 1<<startBits/64)
	}
	start := startOf(spelling)
	t.starts[start/64] |= 1 << (start % 64)
	t.byPlaceholder[s.placeholder], t.bySpelling[spelling], t.listed = s, s, nil
	if taken == nil {
		t.sorted, t.unsorted = append(t.sorted, spelling), true
	}
	return true
}

func (t *table) addHome(s *secret, file string) { t.noteFile(s, file, true) }

// noteFile keeps the first thing learnt of a file. It reports false if there is no room.
func (t *table) noteFile(s *secret, file string, home bool) bool {
	if _, noted := s.homes[file]; noted || file == "" {
		return true
	}
	if len(s.homes) == maxHomes || !t.reserve(len(file)+entryCost) {
		return false
	}
	if s.homes == nil {
		s.homes = map[string]bool{}
	}
	s.homes[strings.Clone(file)] = home
	return true
}

func (t *table) settle() {
	if t.unsorted {
		slices.Sort(t.sorted)
		t.unsorted = false
	}
}

// in returns the places of the spellings in text: from left to right, the longest at each.
func (t *table) in(text string) (found []stretch) {
	if t.starts == nil {
		return nil
	}
	for at := 0; at+shortest <= len(text); at++ {
		if start := startOf(text[at:]); t.starts[start/64]&(1<<(start%64)) == 0 {
			continue
		}
		if size := t.longestAt(text[at:]); size > 0 {
			found = append(found, stretch{Start: at, End: at + size})
			at += size - 1
		}
	}
	return found
}

// longestAt relies on this: whatever starts text also starts the last spelling that sorts before text.
func (t *table) longestAt(text string) int {
	for len(text) >= shortest {
		i, exact := slices.BinarySearch(t.sorted, text)
		if exact {
			return len(text)
		}
		if i == 0 {
			break
		}
		text = text[:common(text, t.sorted[i-1])]
	}
	return 0
}

// begunAt returns where text ends with the start of a spelling, or else its length.
func (t *table) begunAt(text string) int {
	const telling = 8 // bytes; fewer are a vendor's prefix, or chance
	for at := max(0, len(text)-longest); at+telling <= len(text); at++ {
		if i, _ := slices.BinarySearch(t.sorted, text[at:]); i < len(t.sorted) && strings.HasPrefix(t.sorted[i], text[at:]) {
			return at
		}
	}
	return len(text)
}

func common(a, b string) (n int) {
	const stride = 64
	size := min(len(a), len(b))
	for n+stride <= size && a[n:n+stride] == b[n:n+stride] {
		n += stride
	}
	for n < size && a[n] == b[n] {
		n++
	}
	return n
}

func (t *table) swaps() []flow.Swap {
	if t.listed == nil {
		for _, spelling := range t.sorted {
			t.listed = append(t.listed, flow.Swap{From: spelling, To: t.bySpelling[spelling].placeholder})
		}
		slices.SortFunc(t.listed, longestFirst)
	}
	return slices.Clip(t.listed)
}

func longestFirst(a, b flow.Swap) int {
	return cmp.Or(len(b.From)-len(a.From), strings.Compare(a.From, b.From))
}
