package tokenizer

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// Package norm supplies the data for Unicode's normal forms here, but cannot do
// the work: it keeps no offsets, and puts U+034F into a row of over 30 marks.

// The reference's normal forms are those of Unicode 9. They leave later characters alone.
var unicode9 = rangetable.Assigned("9.0.0")

// properties returns the zero value, which is inert, for a character that no form touches.
func properties(form norm.Form, r rune) norm.Properties {
	if r < utf8.RuneSelf || !unicode.Is(unicode9, r) {
		return norm.Properties{}
	}
	return form.PropertiesString(string(r))
}

func combiningClass(r rune) uint8 { return properties(norm.NFD, r).CCC() }

func decomposer(form norm.Form) normalizer {
	return func(text []char) []char {
		if isASCII(text) {
			return text
		}
		out := make([]char, 0, len(text))
		for _, c := range text {
			if c.r < utf8.RuneSelf || !unicode.Is(unicode9, c.r) {
				out = append(out, c)
			} else {
				out = appendAs(out, form.String(string(c.r)), c)
			}
		}
		for rest := out; len(rest) > 0; {
			marks := run(rest, func(r rune) bool { return combiningClass(r) != 0 })
			if marks > 1 {
				orderMarks(rest[:marks])
			}
			rest = rest[max(marks, 1):]
		}
		return out
	}
}

// orderMarks is a stable sort by class that is linear in the length of the row.
func orderMarks(marks []char) {
	if len(marks) < 32 {
		slices.SortStableFunc(marks, func(a, b char) int { return cmp.Compare(combiningClass(a.r), combiningClass(b.r)) })
		return
	}
	var byClass [256][]char
	for _, c := range marks {
		class := combiningClass(c.r)
		byClass[class] = append(byClass[class], c)
	}
	copy(marks, slices.Concat(byClass[:]...))
}

// compose is the canonical composition algorithm of the Unicode Standard, section 3.11.
func compose(text []char) []char {
	out, starter := text[:0], -1
	var lastClass uint8
	for _, c := range text {
		p := properties(norm.NFC, c.r)
		if starter >= 0 && !p.BoundaryBefore() && (starter == len(out)-1 || lastClass < p.CCC()) {
			if r, ok := composite(out[starter].r, c.r); ok {
				out[starter] = origin([]char{out[starter], c}).as(r)
				continue
			}
		}
		if lastClass = p.CCC(); lastClass == 0 {
			starter = len(out)
		}
		out = append(out, c)
	}
	return out
}

func composite(starter, next rune) (rune, bool) {
	pair := string(starter) + string(next)
	joined := norm.NFC.String(pair)
	r, size := utf8.DecodeRuneInString(joined)
	return r, size == len(joined) && unicode.Is(unicode9, r) && norm.NFD.String(joined) == norm.NFD.String(pair)
}
