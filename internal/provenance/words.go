package provenance

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	minToken      = 6 // letters and digits
	maxTokenWords = 12
	phraseLength  = 32 // a phrase is the fewest words that have this many bytes
	sampleEvery   = 3  // words
	minGaps       = 3  // a phrase with fewer is a path or a name, not something that was said
	minShortText  = 10
)

// words holds a text's letters and digits with nothing between them, so that what is looked for is
// found whatever its case, spacing and punctuation have become.
type words struct {
	text    string
	letters string
	all     []word
}

type word struct {
	start, end int32 // in the text
	from, to   int32 // in the letters
	digit      bool
}

func wordsOf(text string) words {
	var letters strings.Builder
	letters.Grow(len(text))
	all, open := make([]word, 0, len(text)/6), false
	for i, r := range text {
		spaced := inWord(r)
		if !spaced && (r < unspaced || !unicode.IsLetter(r)) {
			open = false
			continue
		}
		if !open || !spaced {
			all = append(all, word{start: int32(i), from: int32(letters.Len())})
		}
		open = spaced
		letters.WriteRune(unicode.ToLower(r))
		last := &all[len(all)-1]
		last.digit = last.digit || '0' <= r && r <= '9'
		last.end, last.to = int32(i+utf8.RuneLen(r)), int32(letters.Len())
	}
	return words{text, letters.String(), all}
}

// joined returns the letters of the words from first to last.
func (w words) joined(first, last int) string { return w.letters[w.all[first].from:w.all[last].to] }

func (w words) spelt(first, last int) string { return w.text[w.all[first].start:w.all[last].end] }

// gapBefore returns the text between a word and the one before it.
func (w words) gapBefore(i int) string {
	if i == 0 {
		return w.text[:w.all[0].start]
	}
	return w.text[w.all[i-1].end:w.all[i].start]
}

func (w words) note(k kind, first, last int, add func(k key, start, end int)) {
	add(k.of(w.joined(first, last)), int(w.all[first].start), int(w.all[last].end))
}

// candidates gives the key of each word or few words that could be a secret's.
func (w words) candidates(add func(k key, start, end int)) {
	const maxPlainWords = 4 // a secret with no digit is a passphrase or one random word
	for first := range w.all {
		digits := false
		for last := first; last < min(len(w.all), first+maxTokenWords); last++ {
			if digits = digits || w.all[last].digit; !digits && last-first >= maxPlainWords {
				break
			}
			if len(w.joined(first, last)) >= minToken {
				w.note(secret, first, last, add)
			}
		}
	}
}

// phraseEnd returns the last word of the phrase that starts at first.
func (w words) phraseEnd(first int) (last int, ok bool) {
	for last = first; last < len(w.all); last++ {
		if len(w.joined(first, last)) >= phraseLength {
			return last, true
		}
	}
	return 0, false
}

// phrases gives the key of every phrase.
func (w words) phrases(add func(k key, start, end int)) {
	for first := range w.all {
		if last, ok := w.phraseEnd(first); ok {
			w.note(phrase, first, last, add)
		}
	}
}

// samples gives the keys of enough phrases that any sentence holds one. A whole text too short
// for a phrase, such as a salary, is noted whole if it has a number in it.
func (w words) samples(whole bool, add func(k key, start, end int)) {
	if whole && len(w.letters) >= minShortText && len(w.letters) < phraseLength && w.gaps(0, len(w.all)-1) > 0 &&
		strings.ContainsAny(w.letters, "123456789") {
		add(secret.of(w.letters).short(), 0, len(w.text))
	}
	next := 0
	for first := range w.all {
		if first < next && !strings.Contains(w.gapBefore(first), "\n") {
			continue
		}
		if last, ok := w.phraseEnd(first); ok && w.gaps(first, last) >= minGaps {
			w.note(phrase, first, last, add)
			next = first + sampleEvery
		}
	}
}

// gaps counts the breaks between words that a path, URL or identifier would not have.
func (w words) gaps(first, last int) (n int) {
	for i := first + 1; i <= last; i++ {
		if gap := w.gapBefore(i); gap == "" || strings.ContainsAny(gap, " \t,;|") {
			n++
		}
	}
	return n
}
