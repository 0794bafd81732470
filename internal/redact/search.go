package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"drawbar/internal/redact/spot"
)

type stretch = spot.Range

// search returns the places of all secrets in text, in order and apart from each other.
func (r *Redactor) search(file, text string) []stretch {
	found := r.remembered(text)
	for _, hit := range spot.Secrets(file, text) {
		found = append(found, hit.Range)
	}
	for _, pattern := range r.patterns {
		for _, groups := range pattern.FindAllStringSubmatchIndex(text, -1) {
			// A group too short to be hidden by itself goes with the rest of its match.
			if len(groups) > 2 && groups[3]-groups[2] >= shortest {
				groups = groups[2:]
			} else if len(groups) > 2 && groups[3] == groups[2] && groups[2] >= 0 {
				continue
			}
			found = append(found, stretch{Start: groups[0], End: groups[1]})
		}
	}
	found = merged(append(found, r.credentials(text)...))
	if len(found) == 0 {
		return nil
	}
	var pieces []stretch
	for _, at := range without(found, merged(append(placeholderPlaces(text), r.decoys(text, found)...))) {
		pieces = appendLines(pieces, text, at)
	}
	return pieces
}

// remembered returns the places of the secrets found so far. A short one can stand in a placeholder's digits by chance.
func (r *Redactor) remembered(text string) (found []stretch) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	start := 0
	for _, skip := range append(placeholderPlaces(text), stretch{Start: len(text), End: len(text)}) {
		for _, at := range r.table.in(text[start:skip.Start]) {
			found = append(found, stretch{Start: start + at.Start, End: start + at.End})
		}
		start = skip.End
	}
	return found
}

// placeholderPlaces leaves out what is only the start of one, which a secret's own digits could follow.
func placeholderPlaces(text string) (places []stretch) {
	for at, word := range placeholdersIn(text) {
		if len(word) == placeholderSize {
			places = append(places, stretch{Start: at, End: at + len(word)})
		}
	}
	return places
}

func (r *Redactor) credentials(text string) (found []stretch) {
	if r.known == nil {
		return nil
	}
	for _, value := range slices.Compact(slices.Sorted(slices.Values(r.known(text)))) {
		for at := 0; value != ""; {
			i := strings.Index(text[at:], value)
			if i < 0 {
				break
			}
			at += i + len(value)
			found = append(found, stretch{Start: at - len(value), End: at})
		}
	}
	return found
}

// decoys returns the decoys that touch what was found. A rule may match more of the text than the decoy, or less.
func (r *Redactor) decoys(text string, found []stretch) (places []stretch) {
	if r.isDecoy == nil {
		return nil
	}
	for _, at := range found {
		if r.isDecoy(text[at.Start:at.End]) {
			places = append(places, at)
		}
	}
	for _, symbols := range []string{"_-", "_-.~/"} {
		inWord := func(i int) bool { return isAlphanumeric(text[i]) || strings.IndexByte(symbols, text[i]) >= 0 }
		done := 0
		for _, at := range found {
			start := max(at.Start, done)
			for start > done && inWord(start-1) {
				start--
			}
			for ; start < at.End; start = done + 1 {
				for done = start; done < len(text) && inWord(done); {
					done++
				}
				if word := strings.TrimRight(text[start:done], "."); word != "" && r.isDecoy(word) {
					places = append(places, stretch{Start: start, End: start + len(word)})
				}
			}
		}
	}
	return places
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// merged sorts places and joins those that overlap.
func merged(places []stretch) []stretch {
	slices.SortFunc(places, func(a, b stretch) int { return a.Start - b.Start })
	joined := places[:0]
	for _, at := range places {
		if last := len(joined) - 1; last >= 0 && at.Start < joined[last].End {
			joined[last].End = max(joined[last].End, at.End)
		} else if at.End > at.Start {
			joined = append(joined, at)
		}
	}
	return joined
}

// without takes holes out of places. Both are merged.
func without(places, holes []stretch) (left []stretch) {
	for _, at := range places {
		for len(holes) > 0 && holes[0].Start < at.End {
			if holes[0].Start > at.Start {
				left = append(left, stretch{Start: at.Start, End: holes[0].Start})
			}
			if at.Start = max(at.Start, holes[0].End); holes[0].End > at.End {
				break
			}
			holes = holes[1:]
		}
		if at.Start < at.End {
			left = append(left, at)
		}
	}
	return left
}

// appendLines cuts a secret into lines without the space around them, and long lines into pieces.
func appendLines(pieces []stretch, text string, at stretch) []stretch {
	for start := at.Start; start < at.End; {
		line := text[start:at.End]
		if i := strings.IndexAny(line, "\r\n"); i >= 0 {
			line = line[:i]
		}
		from := start + len(line) - len(strings.TrimLeftFunc(line, unicode.IsSpace))
		to := from + len(strings.TrimSpace(line))
		for to-from >= shortest {
			end := to
			if to-from > longest {
				end = from + longest - shortest
				for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[end]); i++ {
					end--
				}
			}
			pieces, from = append(pieces, stretch{Start: from, End: end}), end
		}
		start += len(line) + 1
	}
	return pieces
}
