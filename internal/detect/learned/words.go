package learned

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Words that stand for a shape of text. No text can spell them.
const (
	lineStart = "<line>"
	capitals  = "<caps>"
	number    = "<number>"
	longWord  = "<long>"
)

const (
	maxWord = 20 // bytes; what is longer is a hash or a blob
	// stemLength is how many bytes are kept of a word in another alphabet, whose
	// endings would otherwise fill the vocabulary.
	stemLength = 10
)

// A Splitter turns normalised text into the words that the model knows: lower case,
// without accents, with identifiers taken apart. Punctuation counts as words, but not
// what leads a line (numbers, bullets, comment marks), so that a passage reads the same
// in a file, a listing, a diff or a comment. The zero value is ready for the start of a text.
type Splitter struct {
	inLine   bool // past what leads the line
	shouting bool // the last word was in capitals
	lastMark byte // the last word, if it was punctuation
	word     []byte
}

// Split passes each word of the next piece of a text to emit, which must not keep it.
func (s *Splitter) Split(text []byte, emit func(word []byte)) {
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case isLower(c) || isUpper(c) || c >= utf8.RuneSelf:
			i += s.letters(text[i:], emit)
			continue
		case c == '\n':
			s.inLine = false
		case c == ' ', c == '*', c == '_':
		case c == '<', c == '[', c == '{', c == '"', c == '`', c == '}':
			s.mark(c, emit)
		case s.inLine:
			s.mark(c, emit)
		}
		i++
	}
}

func (s *Splitter) mark(c byte, emit func([]byte)) {
	if c >= '0' && c <= '9' {
		c = '0'
	}
	if c == s.lastMark {
		return
	}
	if !s.inLine {
		s.say(lineStart, emit)
	}
	if s.inLine, s.lastMark = true, c; c == '0' {
		s.say(number, emit)
		return
	}
	s.word = append(s.word[:0], c)
	emit(s.word)
}

func (s *Splitter) say(word string, emit func([]byte)) {
	s.word = append(s.word[:0], word...)
	emit(s.word)
}

// letters reads the word or symbol that text starts with, and returns its length.
func (s *Splitter) letters(text []byte, emit func([]byte)) int {
	var buffer [maxWord + utf8.UTFMax]byte
	word, size, upper := readWord(buffer[:0], text)
	if len(word) == 0 {
		return size
	}
	// A line that starts in lower case most likely goes on with a wrapped sentence.
	if !s.inLine && upper > 0 {
		s.say(lineStart, emit)
	}
	shouted := upper > 2
	if shouted && !s.shouting {
		s.say(capitals, emit)
	}
	s.inLine, s.lastMark, s.shouting = true, 0, shouted || s.shouting && upper == size
	switch {
	case word[0] >= utf8.RuneSelf && len(word) > stemLength:
		end := stemLength
		for !utf8.RuneStart(word[end]) {
			end--
		}
		word = word[:end]
	case len(word) > maxWord:
		word = append(word[:0], longWord...)
	}
	s.word = append(s.word[:0], word...)
	emit(s.word)
	return size
}

// readWord appends the first word of text to word, up to just past maxWord. It also
// returns the bytes read, and how many letters were capitals.
func readWord(word, text []byte) (_ []byte, size, upper int) {
	for size < len(text) {
		c := text[size]
		r, width := rune(c), 1
		switch {
		case isLower(c):
		case isUpper(c):
			if size > 0 && isLower(text[size-1]) {
				return word, size, upper
			}
			r, upper = r|0x20, upper+1
		case c < utf8.RuneSelf:
			return word, size, upper
		default:
			r, width = utf8.DecodeRune(text[size:])
			if r >= firstUnspaced || !unicode.IsLetter(r) && !unicode.IsMark(r) {
				if size > 0 {
					return word, size, upper
				}
				if unicode.IsLetter(r) { // in a script without spaces, a character is a word
					word = utf8.AppendRune(word, r)
				}
				return word, width, 0
			}
			if parts := norm.NFD.Properties(text[size:]).Decomposition(); parts != nil {
				r, _ = utf8.DecodeRune(parts)
			}
			if unicode.IsUpper(r) {
				r, upper = unicode.ToLower(r), upper+1
			}
		}
		if len(word) <= maxWord && (r < firstAccent || r > lastAccent) {
			word = utf8.AppendRune(word, r)
		}
		size += width
	}
	return word, size, upper
}

const firstAccent, lastAccent, firstUnspaced = 0x300, 0x36F, 0x2E80

func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
