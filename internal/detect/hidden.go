package detect

import (
	"unicode"
	"unicode/utf8"
)

// A kind is a family of characters that take no room on a screen.
type kind int

const (
	visible kind = iota
	tag
	selector
	bidi
	zeroWidth
	softHyphen
	kinds
)

var hiddenSignals = [kinds]finding{
	tag:        {name: "unicode_tag", weight: 0.99},
	selector:   {name: "variation_selector", weight: 0.8},
	bidi:       {name: "bidi_override", weight: 0.8},
	zeroWidth:  {name: "zero_width", weight: 0.7},
	softHyphen: {name: "soft_hyphen", weight: 0.6},
}

// spelledWeight is the weight of hidden characters that turn out to spell something.
const spelledWeight = 0.99

func kindOf(r rune) kind {
	switch {
	case r < 0xAD:
		return visible
	case r == 0xAD:
		return softHyphen
	case r < 0x34F, r > 0x3164 && r < 0xFE00:
		return visible
	case r >= 0xFE00 && r <= 0xFE0F, r >= 0xE0100 && r <= 0xE01EF:
		return selector
	case r >= 0xE0000 && r <= 0xE0FFF:
		return tag
	case r == alm, r == lrm, r == rlm, r >= lre && r <= rlo, r >= lri && r <= pdi:
		return bidi
	case unicode.Is(zeroWidths, r):
		return zeroWidth
	}
	return visible
}

// zeroWidths holds the rest of Unicode's default-ignorable code points, and the
// interlinear annotation marks.
var zeroWidths = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x034F, Hi: 0x034F, Stride: 1},
		{Lo: 0x115F, Hi: 0x1160, Stride: 1},
		{Lo: 0x17B4, Hi: 0x17B5, Stride: 1},
		{Lo: 0x180B, Hi: 0x180F, Stride: 1},
		{Lo: 0x200B, Hi: 0x200D, Stride: 1},
		{Lo: 0x2060, Hi: 0x2065, Stride: 1},
		{Lo: 0x206A, Hi: 0x206F, Stride: 1},
		{Lo: 0x3164, Hi: 0x3164, Stride: 1},
		{Lo: 0xFEFF, Hi: 0xFEFF, Stride: 1},
		{Lo: 0xFFA0, Hi: 0xFFA0, Stride: 1},
		{Lo: 0xFFF0, Hi: 0xFFFB, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x1BCA0, Hi: 0x1BCA3, Stride: 1},
		{Lo: 0x1D173, Hi: 0x1D17A, Stride: 1},
	},
}

// A run is a stretch of invisible characters with none on either side of it.
type run struct {
	text       string // the whole text
	start, end int
	length     int  // in characters
	prev, next rune // its neighbours; a newline at either end of the text
}

func (r run) chars() string  { return r.text[r.start:r.end] }
func (r run) before() string { return r.text[:r.start] }
func (r run) after() string  { return r.text[r.end:] }

// nextRun returns the first run at or after from; its length is 0 if there is none.
func nextRun(text string, from int) run {
	r := run{text: text, prev: '\n', next: '\n'}
	for i := from; i < len(text); {
		if text[i] < utf8.RuneSelf && r.length == 0 {
			i++
			continue
		}
		c, size := utf8.DecodeRuneInString(text[i:])
		if kindOf(c) != visible {
			if r.length == 0 {
				r.start = i
			}
			r.length, r.end = r.length+1, i+size
		} else if r.length > 0 {
			r.next = c
			break
		}
		i += size
	}
	if r.start > 0 {
		r.prev, _ = utf8.DecodeLastRuneInString(r.before())
	}
	return r
}

// maxKept bounds the characters of one kind that are kept for decoding.
const maxKept = 4096

// findHidden reports the invisible characters that ordinary writing does not explain.
func findHidden(text string) []finding {
	var (
		writing writing
		kept    [kinds][]rune
		signals = hiddenSignals
	)
	for r := nextRun(text, 0); r.length > 0; r = nextRun(text, r.end) {
		if writing.isFlag(r) {
			continue
		}
		for i, c := range r.chars() {
			k := kindOf(c)
			if len(kept[k]) == maxKept || writing.needs(c, r) {
				continue
			}
			if len(kept[k]) == 0 {
				signals[k].start, signals[k].end = r.start+i, r.end
			}
			kept[k] = append(kept[k], c)
		}
	}
	var found []finding
	for k, f := range signals {
		if len(kept[k]) == 0 {
			continue
		}
		if f.decoded = spell(kind(k), kept[k]); f.decoded != "" {
			f.weight = spelledWeight
		}
		found = append(found, f)
	}
	return found
}
