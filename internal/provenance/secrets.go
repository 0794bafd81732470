package provenance

import (
	"strings"
)

var (
	// cues are the words that announce a secret, and fillers may come between.
	cues    = setOf("code codes pin otp password passwd pass passcode passphrase secret token key apikey")
	fillers = setOf("is are was the now")
	// A cue after one of these announces something else.
	dullCues = setOf("exit error status source zip postal color colour primary foreign cache sort page public")
	// What follows these is a digest or a public name.
	publicPrefixes = setOf("sha1 sha256 sha384 sha512 md5 h1 cve ghsa rustsec pysec toolu call msg req")
)

// secrets gives the key of each token that looks like a code or a key.
func (w words) secrets(add func(k key, start, end int)) {
	for first := 0; first < len(w.all); {
		last := first // of a field: words with no space, quote or bracket between them
		for last+1 < len(w.all) && joins(w.gapBefore(last+1)) {
			last++
		}
		if len(w.joined(first, last)) >= minToken {
			w.secretsIn(first, last, add)
		} else if end := w.spacedCode(first); end > first {
			w.note(secret, first, end, add)
		}
		first = last + 1
	}
}

func joins(gap string) bool { return gap != "" && strings.Trim(gap, "-_./+&!@#$%^*~") == "" }

func (w words) secretsIn(first, last int, add func(k key, start, end int)) {
	field, before := w.spelt(first, last), w.gapBefore(first)
	if publicPrefixes[w.joined(first, first)] && last > first || before == ":" && first > 0 && publicPrefixes[w.joined(first-1, first-1)] {
		return
	}
	isPath := strings.HasSuffix(before, "/") && !strings.HasSuffix(before, "://") || w.endsLikeFile(first, last)
	if isPath {
		return
	}
	if last-first < maxTokenWords && (isGroupedCode(field) || w.cued(first) && isValue(field)) {
		w.note(secret, first, last, add)
	}
	for i := first; i <= last; i++ {
		if isRandom(w.spelt(i, i)) {
			w.note(secret, i, i, add)
		}
	}
}

func (w words) endsLikeFile(first, last int) bool {
	ending := w.spelt(last, last)
	return last > first && w.gapBefore(last) == "." && len(ending) <= 5 && isLower(ending[0])
}

// cued reports whether the words before this one say that it is a secret.
func (w words) cued(i int) bool {
	for skipped := 0; i > 0 && skipped <= 2 && len(w.gapBefore(i)) <= 8; skipped++ {
		if i--; !fillers[w.joined(i, i)] {
			word := w.joined(i, i)
			announces := cues[word] || strings.HasSuffix(word, "password") || strings.HasSuffix(word, "secret")
			return announces && (i == 0 || !dullCues[w.joined(i-1, i-1)])
		}
	}
	return false
}

// spacedCode returns the last group of an announced code such as "493 817", or first.
func (w words) spacedCode(first int) int {
	last := first
	for last-first < maxTokenWords && last < len(w.all) && isNumber(w.spelt(last, last)) && (last == first || w.gapBefore(last) == " ") {
		last++
	}
	if last-first < 2 || len(w.joined(first, last-1)) < minToken || !w.cued(first) {
		return first
	}
	return last - 1
}

// isValue tells an announced secret from the next word of a sentence or of a program.
func isValue(field string) bool {
	digits, _, _, changes := measure(field)
	if isDate(field) || strings.Trim(field, "v.0123456789") == "" && strings.Contains(field, ".") {
		return false
	}
	return digits >= 4 || digits > 0 && (changes >= 2 || strings.ContainsAny(field, "&!@#$%^*")) || strings.Count(field, "-") == 3
}

// isGroupedCode knows codes such as "7G4K-92XQ-PL3M", "4821-9937-1204" and "RC-7731-ALPHA".
func isGroupedCode(field string) bool {
	if len(field) < 10 || !strings.Contains(field, "-") || strings.ContainsAny(field, "_./@") || isDate(field) {
		return false
	}
	groups := strings.Split(field, "-")
	if len(groups) == 5 && len(field) == 36 && len(groups[0]) == 8 { // a UUID names a thing
		return false
	}
	even, numbers, mixed := true, 0, 0
	for _, group := range groups {
		even = even && len(group) == len(groups[0])
		if _, _, _, changes := measure(group); changes >= 2 && len(group) >= 4 {
			mixed++
		} else if isNumber(group) && len(group) >= 4 && !isYear(group) {
			numbers++
		}
	}
	digits, _, lower, _ := measure(field)
	_, upper, _, _ := measure(groups[0])
	switch {
	case even && len(groups[0]) <= 6 && (mixed >= 2 || len(groups) >= 3 && mixed+numbers > 0):
		return true
	case lower == 0 && len(groups) >= 3:
		return mixed+numbers > 0 && !strings.HasPrefix(field, "ISO-")
	}
	return upper == len(groups[0]) && upper > 0 && mixed > 0 && digits >= 3
}

// isRandom reports whether a word's letters and digits follow each other as in no identifier.
func isRandom(word string) bool {
	if len(word) < 10 {
		return false
	}
	digits, upper, lower, changes := measure(word)
	if digits+upper+lower < len(word) {
		return false
	}
	if strings.Trim(word, "0123456789abcdef") == "" {
		// The other lengths are commit ids, whole or cut, and digests.
		return lower > 0 && digits > 0 && (len(word) == 32 || len(word) == 48)
	}
	humps := 0
	for i := 1; i < len(word); i++ {
		if isLower(word[i-1]) && isUpper(word[i]) {
			humps++
		}
	}
	switch parts := 1 + changes + humps; {
	case upper > 0 && lower > 0:
		return parts >= 6 && 3*parts > len(word) && (digits > 0 || len(word) >= 24) || len(word) >= 20 && changes >= 4 && 7*parts > 2*len(word)
	case lower == 0:
		return changes >= 4 || len(word) >= 16 && changes >= 3
	}
	return len(word) >= 16 && changes >= 5
}

// measure counts each class of character, and the changes from letter to digit or back.
func measure(text string) (digits, upper, lower, changes int) {
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c):
			digits++
		case isUpper(c):
			upper++
		case isLower(c):
			lower++
		default:
			continue
		}
		if i > 0 && isAlnum(text[i-1]) && isDigit(text[i-1]) != isDigit(text[i]) {
			changes++
		}
	}
	return digits, upper, lower, changes
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isYear(text string) bool {
	return len(text) == 4 && isNumber(text) && (text[:2] == "19" || text[:2] == "20")
}

func isDate(text string) bool {
	return len(text) >= 10 && isYear(text[:4]) && text[4] == '-' && text[7] == '-'
}
