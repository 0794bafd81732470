package tokenizer

import (
	"slices"
	"sort"
)

// The reference takes its character classes from several versions of Unicode,
// none of them Go's, so tables.go records what it does. To make that again:
//
//	python maketables.py > tables.go

// A class is a set of characters, as sorted ranges with both ends included.
type class [][2]rune

func (c class) has(r rune) bool {
	if r < 0x80 { // among the first few
		i := slices.IndexFunc(c, func(span [2]rune) bool { return r <= span[1] })
		return i >= 0 && c[i][0] <= r
	}
	i := sort.Search(len(c), func(i int) bool { return r <= c[i][1] })
	return i < len(c) && c[i][0] <= r
}

// ideographs is what BERT takes for Chinese. The reference leaves out U+2B820 to U+2B91F.
var ideographs = class{
	{0x3400, 0x4dbf}, {0x4e00, 0x9fff}, {0xf900, 0xfaff},
	{0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf}, {0x2f800, 0x2fa1f},
}

// A shift moves every stride'th character from first to last by the same distance.
type shift struct{ first, last, stride, by rune }

func toLower(r rune) rune {
	i := 0
	if r >= 0x80 {
		i = sort.Search(len(lowerCase)-1, func(i int) bool { return r <= lowerCase[i].last })
	}
	if s := lowerCase[i]; s.first <= r && r <= s.last && (r-s.first)%s.stride == 0 {
		return r + s.by
	}
	return r
}
