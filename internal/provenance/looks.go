package provenance

import (
	"strings"
	"unicode"
)

// isValue tells an announced secret from the next word of a sentence or of a program.
func isValue(field string) bool {
	digits, _, _, changes := measure(field)
	if isDate(field) || strings.Trim(field, "v.0123456789") == "" && strings.Contains(field, ".") {
		return false
	}
	return digits >= 4 || digits > 0 && (changes >= 3 || strings.ContainsAny(field, "&!@#$%^*")) || strings.Count(field, "-") == 3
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
	case upper > 0 && lower > 0 && 2*inSyllables(word) > len(word):
		return false
	case upper > 0 && lower > 0:
		return parts >= 6 && 3*parts > len(word) && (digits > 0 || len(word) >= 24) || len(word) >= 20 && changes >= 4 && 7*parts > 2*len(word)
	case lower == 0:
		return changes >= 4 || len(word) >= 16 && changes >= 3
	}
	return len(word) >= 16 && changes >= 5
}

// inSyllables counts the letters in parts such as "Parse": three or more, all small after the first, with a vowel.
func inSyllables(word string) (n int) {
	for start, end := range runs(word, unicode.IsLower) {
		if start > 0 && isUpper(word[start-1]) {
			start--
		}
		if end-start >= 3 && strings.ContainsAny(word[start:end], "aeiouAEIOU") {
			n += end - start
		}
	}
	return n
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
