package tokenizer

import "unicode"

// byteLevel is GPT-2's splitter. Its words have one character for each byte.
func byteLevel(addSpace, cut bool) splitter {
	return func(text []char, word func([]char)) {
		if addSpace && text[0].r != ' ' {
			text = prepend(" ", text)
		}
		var spelled []char
		for len(text) > 0 {
			n := len(text)
			if cut {
				n = firstWord(text)
			}
			spelled = spelled[:0]
			for _, c := range text[:n] {
				for _, b := range []byte(string(c.r)) {
					spelled = append(spelled, c.as(visibleByte(b)))
				}
			}
			word(spelled)
			text = text[n:]
		}
	}
}

// visibleByte keeps printable Latin-1, and numbers the other bytes from U+0100.
func visibleByte(b byte) rune {
	switch r := rune(b); {
	case r <= ' ':
		return 0x100 + r
	case r >= 0x7f && r <= 0xa0:
		return 0x121 + r - 0x7f
	case r == 0xad:
		return 0x143
	default:
		return r
	}
}

var contractions = []pattern{
	literal("'s"), literal("'t"), literal("'re"), literal("'ve"), literal("'m"), literal("'ll"), literal("'d"),
}

// firstWord returns the length of the match of this, whose look-ahead package regexp lacks:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func firstWord(text []char) int {
	space := 0
	switch text[0].r {
	case ' ':
		space = 1
	case '\'':
		for _, contraction := range contractions {
			if n := contraction(text); n > 0 {
				return n
			}
		}
	}
	for _, kind := range []func(rune) bool{letters.has, numbers.has, isSymbol} {
		if n := run(text[space:], kind); n > 0 {
			return space + n
		}
	}
	n := run(text, unicode.IsSpace)
	if n > 1 && n < len(text) {
		n--
	}
	return n
}

func isSymbol(r rune) bool { return !unicode.IsSpace(r) && !letters.has(r) && !numbers.has(r) }
