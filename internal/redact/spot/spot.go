// Package spot finds secrets in text by their form. It keeps nothing but its compiled rules,
// and compiles each when one of its keywords is first seen. Start with [Secrets].
package spot

import "strings"

// A Range is the bytes of a text from Start up to End.
type Range struct{ Start, End int }

// A Hit is a secret, and the rule that found it.
type Hit struct {
	Range
	Rule string
}

// Secrets returns the secrets in text, in no order; they may overlap. None holds a line break.
// File is the file that all of the text came from, or "".
func Secrets(file, text string) []Hit {
	s := search{file: file, text: text}
	s.privateKeys()
	s.clusterSecrets()
	s.windows()
	return s.hits
}

type search struct {
	file, text string
	hits       []Hit
	sample     *bool // see isSample
}

const (
	shortestWord = 8
	longestWord  = 16 << 10 // more is an image or an archive
	before       = 96       // bytes that hold the name of a value
	after        = 48       // bytes that hold the rest of a password with brackets in it
	widest       = 512      // past this, a window takes in no further word
)

// windows runs the rules around each word that could be a secret. Go's regular expressions
// read a few megabytes a second, and most text has few such words.
func (s *search) windows() {
	var window Range
	for at := 0; at < len(s.text); at++ {
		start := at
		at = s.wordEnd(at, len(s.text))
		if !couldBeSecret(s.text[start:at]) {
			continue
		}
		next := s.around(Range{start, at})
		switch {
		case next.Start >= window.End:
			s.try(window)
			window = next
		case window.End-window.Start < widest:
			window.End = next.End
		case at > window.End:
			s.try(window)
			window = next
		}
	}
	s.try(window)
}

func (s *search) wordEnd(at, limit int) int {
	for at < limit && class[s.text[at]] != 0 {
		at++
	}
	return at
}

// around returns the part of its line that is near word. It ends between words.
func (s *search) around(word Range) Range {
	start, end := max(word.Start-before, 0), min(word.End+after, len(s.text))
	start += strings.LastIndexByte(s.text[start:word.Start], '\n') + 1
	if i := strings.IndexByte(s.text[word.End:end], '\n'); i >= 0 {
		return Range{start, word.End + i}
	}
	for end < len(s.text) && end > word.End && class[s.text[end]] != 0 {
		end--
	}
	return Range{start, min(end+1, len(s.text))}
}

// The classes of the bytes in a word.
const (
	lower = 1 << iota
	upper
	digit
	symbol
)

var class = func() (table [256]uint8) {
	for c := byte('!'); c <= '~'; c++ {
		switch {
		case 'a' <= c && c <= 'z':
			table[c] = lower
		case 'A' <= c && c <= 'Z':
			table[c] = upper
		case '0' <= c && c <= '9':
			table[c] = digit
		case strings.IndexByte("\"'`(){}[]<>,;", c) < 0:
			table[c] = symbol
		}
	}
	return table
}()

// couldBeSecret reports whether word mixes letters and digits, or is long and changes case as no name does.
func couldBeSecret(word string) bool {
	if len(word) < shortestWord || len(word) > longestWord {
		return false
	}
	var classes uint8
	capitals := 0
	for i := range len(word) {
		classes |= class[word[i]]
		if class[word[i]] == upper {
			capitals++
		}
	}
	return classes&digit != 0 && classes&(lower|upper) != 0 || len(word) >= 20 && capitals >= 7
}
