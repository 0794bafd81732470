package tokenizer

import "unicode/utf8"

// A char is one character of the text as it stands, with the bytes of the
// original text that it came from.
type char struct {
	r          rune
	start, end int32
}

// as returns r with the origin of c.
func (c char) as(r rune) char { return char{r, c.start, c.end} }

func decode(text string) []char {
	chars := make([]char, 0, utf8.RuneCountInString(text))
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		chars = append(chars, char{r, int32(at), int32(at + size)})
		at += size
	}
	return chars
}

func toUTF8(chars []char) []byte {
	b := make([]byte, 0, len(chars))
	for _, c := range chars {
		b = utf8.AppendRune(b, c.r)
	}
	return b
}

// appendAs appends the characters of s, each with the origin of from.
func appendAs(out []char, s string, from char) []char {
	for _, r := range s {
		out = append(out, from.as(r))
	}
	return out
}

// origin returns the range of the original text that holds all of chars, which
// normalising may have put in another order.
func origin(chars []char) char {
	all := chars[0]
	for _, c := range chars[1:] {
		all.start, all.end = min(all.start, c.start), max(all.end, c.end)
	}
	return all
}

func tokenOf(id int32, chars []char) Token {
	from := origin(chars)
	return Token{id, int(from.start), int(from.end)}
}

// prepend returns a copy of text that starts with s. An empty text stays empty.
func prepend(s string, text []char) []char {
	if len(text) == 0 {
		return text
	}
	return append(appendAs(make([]char, 0, len(s)+len(text)), s, text[0]), text...)
}

func isASCII(text []char) bool {
	return run(text, func(r rune) bool { return r < utf8.RuneSelf }) == len(text)
}
