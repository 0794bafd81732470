package provenance

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxPiece = 1<<16 - 1 // so that a place in one fits two bytes

// pieces cuts a text after a line or a word, where it can.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(text) > maxPiece {
			const leeway = 4096
			tail := text[maxPiece-leeway : maxPiece]
			cut := strings.LastIndexByte(tail, '\n')
			if cut < 0 {
				cut = strings.LastIndexAny(tail, " \t\",")
			}
			cut += maxPiece - leeway + 1
			if !yield(text[:cut]) {
				return
			}
			text = text[cut:]
		}
		yield(text)
	}
}

// readable returns text as a model takes it in: with JSON's escapes undone, however deep they are,
// and with no invisible character to split a name.
func readable(text string) string { return revealed(bounded(text)) }

// bounded returns as much of text as is read, with its escapes undone.
func bounded(text string) string {
	if text = text[:min(len(text), maxText)]; strings.Contains(text, `\`) {
		return unescaped(text)
	}
	return text
}

func revealed(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
		case isTag(r):
			return r - tags
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, text)
}

func unescaped(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for {
		before, after, _ := strings.Cut(text, `\`)
		out.WriteString(before)
		if text = strings.TrimLeft(after, `\`); text == "" {
			return out.String()
		}
		if i := strings.IndexByte(`nrt"/`, text[0]); i >= 0 {
			out.WriteByte("\n\r\t\"/"[i])
			text = text[1:]
		} else if r, ok := codePoint(text); ok {
			out.WriteRune(r)
			text = text[5:]
		} else {
			out.WriteByte('\\')
		}
	}
}

func codePoint(text string) (rune, bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(text[1:5], 16, 16)
	return rune(n), err == nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool { return isDigit(c) || isUpper(c) || isLower(c) }

// unspaced is where the scripts begin that put no spaces between words.
const unspaced = 0x2e80

// inWord reports whether r is a letter or digit of a script that spaces its words.
func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlnum(byte(r))
	}
	return r < unspaced && (unicode.IsLetter(r) || unicode.IsMark(r))
}

// runs yields the start and end of each stretch of text whose characters all belong.
func runs(text string, belongs func(rune) bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := -1
		for i, r := range text {
			switch in := belongs(r); {
			case in && start < 0:
				start = i
			case !in && start >= 0:
				if !yield(start, i) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(start, len(text))
		}
	}
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
