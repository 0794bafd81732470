package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A charsMap is SentencePiece's compiled normalizer: a darts-clone double-array
// trie over bytes, whose values are offsets of strings that end in NUL.
type charsMap struct {
	units        []uint32
	replacements string
}

func parseCharsMap(data []byte) (m charsMap, err error) {
	const word = 4
	damaged := errors.New(`normalizer "Precompiled" has a missing or damaged precompiled_charsmap`)
	if len(data) < word {
		return m, damaged
	}
	count, data := int(binary.LittleEndian.Uint32(data)/word), data[word:]
	if count == 0 || count > len(data)/word || !utf8.Valid(data[count*word:]) {
		return m, damaged
	}
	m.units, m.replacements = make([]uint32, count), string(data[count*word:])
	_, err = binary.Decode(data, binary.LittleEndian, m.units)
	return m, err
}

func (m charsMap) unit(at uint32) uint32 {
	if uint64(at) >= uint64(len(m.units)) {
		return 1 << 31 // a label that no byte has, and a value that no string has
	}
	return m.units[at]
}

// find returns the replacement for the shortest key that starts text.
func (m charsMap) find(text []byte) (string, bool) {
	const isValue, hasValue = 1 << 31, 1 << 8
	children := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	at := children(m.unit(0))
	for _, b := range text {
		at ^= uint32(b)
		unit := m.unit(at)
		if b == 0 || unit&(isValue|0xff) != uint32(b) {
			break
		}
		if at ^= children(unit); unit&hasValue != 0 {
			start := min(int(m.unit(at)&^isValue), len(m.replacements))
			replacement, _, _ := strings.Cut(m.replacements[start:], "\x00")
			return replacement, true
		}
	}
	return "", false
}

// normalize follows the reference and not SentencePiece: a short grapheme is
// replaced whole if its start is a key, and any other one character by character.
func (m charsMap) normalize(text []char) []char {
	const shortGrapheme = 5 // bytes
	out, rest := make([]char, 0, len(text)), text
	for all := graphemes.FromBytes(toUTF8(text)); all.Next(); {
		grapheme := all.Value()
		chars := rest[:utf8.RuneCount(grapheme)]
		rest = rest[len(chars):]
		if len(chars) > 1 && len(grapheme) <= shortGrapheme {
			if replacement, ok := m.find(grapheme); ok {
				out = appendAs(out, replacement, origin(chars))
				continue
			}
		}
		for _, c := range chars {
			if replacement, ok := m.find([]byte(string(c.r))); ok {
				out = appendAs(out, replacement, c)
			} else {
				out = append(out, c)
			}
		}
	}
	if len(out) > 0 { // Metaspace asks whether a word is at the start, and dropped characters do not count
		out[0].start = min(out[0].start, text[0].start)
	}
	return out
}
