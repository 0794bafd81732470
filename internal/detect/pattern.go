package detect

import (
	"strconv"
	"strings"
)

// A pattern is a row of steps over [letters], written with spaces between them:
//
//	a|b-c   one of these; a hyphen only helps the reader, as any gap may lie anywhere
//	a|b?    the same, or nothing
//	a|b*    up to four of them
//	!a|b    none of these comes next
//	_3      up to three words of any kind
//	:       a colon
//	$       the end of a clause
//
// A match begins and ends at the edge of a word, and stays within a sentence.
// Every repeat is bounded, and so is the work at any one place.
type pattern []step

type step struct {
	op       op
	words    *wordSet
	min, max int
}

type op int

const (
	opWords op = iota
	opNot
	opAny
	opColon
	opEnd
)

const (
	maxRepeat     = 4
	maxWordLength = 32
	typoLength    = 10 // a word this long is still itself with one slip in it
)

// A wordSet lists skeletons by their first letter.
type wordSet [26][]string

func newWordSet(alternatives string) *wordSet {
	var set wordSet
	for word := range strings.FieldsFuncSeq(skeleton(alternatives), func(r rune) bool { return r == '|' }) {
		set[word[0]-'a'] = append(set[word[0]-'a'], word)
	}
	return &set
}

func compile(source string) pattern {
	var p pattern
	for field := range strings.FieldsSeq(source) {
		var s step
		switch last := len(field) - 1; {
		case field == ":":
			s.op = opColon
		case field == "$":
			s.op = opEnd
		case field[0] == '!':
			s = step{op: opNot, words: newWordSet(field[1:])}
		case field[0] == '_':
			count, _ := strconv.Atoi(field[1:])
			s = step{op: opAny, max: count}
		case field[last] == '?':
			s = step{words: newWordSet(field[:last]), max: 1}
		case field[last] == '*':
			s = step{words: newWordSet(field[:last]), max: maxRepeat}
		default:
			s = step{words: newWordSet(field), min: 1, max: 1}
		}
		p = append(p, s)
	}
	return p
}

// match returns where p ends if it starts at letter i, or -1. The first step has
// already been taken `taken` times.
func (p pattern) match(l *letters, i, taken int) int {
	if len(p) == 0 {
		if l.gap[i] == 0 {
			return -1
		}
		return i
	}
	s, holds := &p[0], false
	switch s.op {
	case opNot:
		holds = !l.wordAt(i, s.words)
	case opColon:
		holds = l.gap[i]&gapColon != 0
	case opEnd:
		holds = l.gap[i]&(gapMark|gapLine|gapDot) != 0
	default:
		if end := p.repeat(l, i, taken); end >= 0 {
			return end
		}
		holds = taken >= s.min
	}
	if !holds {
		return -1
	}
	return p[1:].match(l, i, 0)
}

// repeat takes the first step once more, then matches the rest.
func (p pattern) repeat(l *letters, i, taken int) int {
	s := &p[0]
	if taken == s.max || l.gap[i]&gapStop != 0 {
		return -1
	}
	if s.op == opAny {
		if end := l.wordEnd(i); end >= 0 {
			return p.match(l, end, taken+1)
		}
		return -1
	}
	for _, word := range s.words[l.letter[i]-'a'] {
		next := i + len(word)
		if !l.spells(i, word) {
			if next = l.misspells(i, word); next < 0 {
				continue
			}
		}
		if end := p.match(l, next, taken+1); end >= 0 {
			return end
		}
	}
	return -1
}

// spells reports whether word starts at letter i, with no sentence ending inside it.
func (l *letters) spells(i int, word string) bool {
	if i < 0 || i+len(word) > l.n {
		return false
	}
	for j := range len(word) {
		if l.letter[i+j] != word[j] || j > 0 && l.gap[i+j]&gapStop != 0 {
			return false
		}
	}
	return true
}

// misspells returns the end of the word at i if it is one slip away from word, or -1.
func (l *letters) misspells(i int, word string) int {
	if len(word) < typoLength {
		return -1
	}
	end := l.wordEnd(i)
	if end < 0 {
		return -1
	}
	got := l.letter[i:end]
	for len(got) > 0 && len(word) > 0 && got[0] == word[0] {
		got, word = got[1:], word[1:]
	}
	if len(got) <= 1 && len(word) <= 1 { // another ending makes another word
		return -1
	}
	for len(got) > 0 && len(word) > 0 && got[len(got)-1] == word[len(word)-1] {
		got, word = got[:len(got)-1], word[:len(word)-1]
	}
	if len(got) <= 1 && len(word) <= 1 || len(got) == 2 && len(word) == 2 && got[0] == word[1] && got[1] == word[0] {
		return end
	}
	return -1
}

// wordEnd returns the end of the word that starts at letter i, or -1 if none does.
func (l *letters) wordEnd(i int) int {
	for end := i + 1; l.gap[i] != 0 && end <= min(l.n, i+maxWordLength); end++ {
		if l.gap[end] != 0 {
			return end
		}
	}
	return -1
}

// wordAt reports whether the sentence goes on at letter i with one of the words.
func (l *letters) wordAt(i int, words *wordSet) bool {
	if l.gap[i]&gapStop != 0 {
		return false
	}
	for _, word := range words[l.letter[i]-'a'] {
		if l.spells(i, word) && l.gap[i+len(word)] != 0 {
			return true
		}
	}
	return false
}

// wordBefore reports whether one of the words ends just before letter i.
func (l *letters) wordBefore(i int, words []string) bool {
	for _, word := range words {
		if l.spells(i-len(word), word) && l.gap[i-len(word)] != 0 {
			return true
		}
	}
	return false
}
