package defuse

const maxLabels = 256

// A label stands for the name of a reference. Names that any renderer would match have the same
// sum, or one of them is wild.
type label struct {
	sum  uint64
	wild bool
}

func labelOf(name string) (l label) {
	for i := range len(name) {
		l.add(name[i])
	}
	return l
}

func (l *label) add(c byte) {
	switch {
	case isAlnum(int(c)):
		l.sum = l.sum*131 + uint64(c|0x20)
	case c >= 0x80 || c == '&' || c == '\\': // "ß" matches "SS"
		l.wild = true
	}
}

// labels is a set that answers yes when in doubt.
type labels struct {
	sums map[uint64]bool
	wild bool
}

func (s *labels) add(l label) {
	if s.wild = s.wild || l.wild || len(s.sums) == maxLabels; s.wild {
		return
	}
	if s.sums == nil {
		s.sums = map[uint64]bool{}
	}
	s.sums[l.sum] = true
}

func (s *labels) has(l label) bool { return s.wild || s.sums[l.sum] || l.wild && len(s.sums) > 0 }
