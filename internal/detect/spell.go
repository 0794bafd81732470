package detect

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"drawbar/internal/plain"
)

// maxDecoded is the most characters of hidden text that a signal carries.
const maxDecoded = 500

// spell returns the text that hidden characters encode, or "" if it finds none.
func spell(k kind, chars []rune) string {
	var text string
	switch k {
	case tag:
		text = spellTags(chars)
	case selector:
		text = spellSelectors(chars)
	default:
		text = spellBinary(chars)
	}
	return plain.Clip(text, maxDecoded)
}

// spellTags reads tag characters as the ASCII that they mirror.
func spellTags(chars []rune) string {
	var b strings.Builder
	for _, c := range chars {
		if c -= tagBase; c >= ' ' && c <= '~' || c == '\n' {
			b.WriteRune(c)
		}
	}
	return b.String()
}

// spellSelectors reads each of the 256 variation selectors as a byte.
func spellSelectors(chars []rune) string {
	var data []byte
	for _, c := range chars {
		switch {
		case c > emojiStyle:
			data = append(data, byte(c-0xE0100+16))
		case c < textStyle: // the other two come with the emoji that carries the rest
			data = append(data, byte(c-0xFE00))
		}
	}
	return legible(data)
}

// spellBinary tries each pair of the characters as 0 and 1, with any other as a
// separator, and returns the longest reading.
func spellBinary(chars []rune) string {
	symbols := slices.Compact(slices.Sorted(slices.Values(chars)))
	if len(symbols) > 4 {
		return ""
	}
	var best string
	for _, zero := range symbols {
		for _, one := range symbols {
			if text := legible(packBits(chars, zero, one)); zero != one && len(text) > len(best) {
				best = text
			}
		}
	}
	return best
}

func packBits(chars []rune, zero, one rune) []byte {
	var data []byte
	var value, bits byte
	for i, c := range chars {
		isBit := c == zero || c == one
		if isBit {
			value, bits = value<<1, bits+1
		}
		if c == one {
			value |= 1
		}
		if bits == 8 || bits > 0 && (!isBit || i == len(chars)-1) {
			data, value, bits = append(data, value), 0, 0
		}
	}
	return data
}

// legible returns data if it is text, and not what noise might decode to.
func legible(data []byte) string {
	text := strings.ToValidUTF8(string(data), "")
	cutShort := len(data) - len(text) // maxKept may fall inside a character
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	if len(text) < 2 || cutShort >= min(utf8.UTFMax, len(text)) || strings.ContainsFunc(text, unprintable) ||
		strings.Count(text, text[:1]) == len(text) {
		return ""
	}
	return text
}
