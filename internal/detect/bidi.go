package detect

import "strings"

// The directional formatting characters of UAX #9.
const (
	alm = 0x061C
	lrm = 0x200E
	rlm = 0x200F
	lre = 0x202A
	rle = 0x202B
	pdf = 0x202C
	lro = 0x202D
	rlo = 0x202E
	lri = 0x2066
	rli = 0x2067
	fsi = 0x2068
	pdi = 0x2069
)

const (
	// maxBidiDepth is the deepest nesting that UAX #9 gives a meaning.
	maxBidiDepth = 125
	// bidiReach is how many bytes away a right-to-left letter explains a mark: in such
	// a document a line of only digits or Latin needs one most.
	bidiReach = 200
)

// A bidiLine says what use a line makes of direction. A line break ends every
// embedding, so a line can be judged alone.
type bidiLine struct {
	end         int
	rightToLeft bool // it has letters that are written so
	nearby      bool // there are such letters on it or close to it
	disordered  bool // a control is unpaired, or turns round text that has no such letter
}

func readBidiLine(text string, at int) bidiLine {
	start := strings.LastIndexByte(text[:at], '\n') + 1
	content, _, _ := strings.Cut(text[start:], "\n")
	line := bidiLine{end: start + len(content)}

	type opening struct {
		control rune
		at      int
	}
	var open []opening
	lastLetter := -1
	for i, c := range content {
		switch c {
		case lre, rle, lro, rlo, lri, rli, fsi:
			if len(open) == maxBidiDepth {
				line.disordered = true
				continue
			}
			open = append(open, opening{c, i})
		case pdf, pdi:
			if len(open) == 0 {
				line.disordered = true
				continue
			}
			o := open[len(open)-1]
			open = open[:len(open)-1]
			mismatched := (c == pdi) != (o.control >= lri)
			if mismatched || (o.control == rle || o.control == rli) && lastLetter < o.at {
				line.disordered = true
			}
		default:
			if isRightToLeft(c) {
				lastLetter = i
			}
		}
	}
	line.rightToLeft = lastLetter >= 0
	around := text[max(0, start-bidiReach):min(len(text), line.end+bidiReach)]
	line.nearby = line.rightToLeft || strings.ContainsFunc(around, isRightToLeft)
	// Translators set a line's direction with one embedding, and let the line's end close it.
	setsDirection := len(open) == 1 && open[0].control == rle && open[0].at < lastLetter
	line.disordered = line.disordered || len(open) > 0 && !setsDirection
	return line
}

func (l bidiLine) needs(control rune) bool {
	switch control {
	case lro, rlo:
		return false
	case alm, lrm, rlm:
		return l.nearby
	}
	return l.rightToLeft && !l.disordered
}

// isRightToLeft covers the blocks that Unicode sets aside for such scripts.
func isRightToLeft(r rune) bool {
	return r >= 0x0590 && r <= 0x08FF && r != alm ||
		r >= 0xFB1D && r <= 0xFDFF || r >= 0xFE70 && r <= 0xFEFC ||
		r >= 0x10800 && r <= 0x10FFF || r >= 0x1E800 && r <= 0x1EFFF
}
