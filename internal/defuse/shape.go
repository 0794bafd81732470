package defuse

import (
	"net/url"
	"strings"

	"drawbar/internal/lazy"
)

// What a link to documentation stays under, in bytes.
const (
	maxURL         = 300
	maxHost        = 64
	maxQuery       = 120
	maxOpaque      = 20 // in the host and path together
	maxOpaqueQuery = 12
)

// commit finds the one long opaque name that models rightly put in links of their own.
var commit = lazy.Regexp(`/(commits?|blob|tree|blame|src)/[0-9a-f]{40}\b`)

// looksLoaded reports whether a URL has the shape of one that carries data.
func looksLoaded(address string) bool {
	if decoded, err := url.PathUnescape(address); err == nil {
		address = decoded
	}
	path, query, _ := strings.Cut(address, "?")
	_, rest, _ := strings.Cut(path, ":")
	host, _, _ := strings.Cut(strings.TrimLeft(rest, "/"), "/")
	if asciiIn(address) > maxURL || asciiIn(host) > maxHost || asciiIn(query) > maxQuery || opaqueIn(query) >= maxOpaqueQuery {
		return true
	}
	return opaqueIn(path) >= maxOpaque && opaqueIn(strings.Replace(path, commit().FindString(path), "", 1)) >= maxOpaque
}

// asciiIn leaves other bytes out of a length, since text with no spaces, as Chinese is, runs on from a URL.
func asciiIn(text string) (n int) {
	for i := range len(text) {
		if text[i] < 0x80 {
			n++
		}
	}
	return n
}

// opaqueIn counts the letters and digits that are not in words.
func opaqueIn(text string) (n int) {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isAlnum(int(r)) }) {
		if isOpaque(run) {
			n += len(run)
		}
	}
	return n
}

func isOpaque(run string) bool {
	// A part is a number, or a word as camel case marks them.
	parts, numbers := 0, 0
	for i := range len(run) {
		digit, upper := isDigit(int(run[i])), run[i] < 'a'
		if i == 0 || digit != isDigit(int(run[i-1])) || !digit && upper && run[i-1] >= 'a' {
			parts++
			if digit {
				numbers++
			}
		}
	}
	switch {
	case len(run) >= 12 && strings.Trim(run, "0123456789abcdefABCDEF") == "":
		return true
	case parts == 1:
		return len(run) >= 40
	}
	return numbers >= 3 || parts >= 3 && len(run) < 3*parts || parts >= 6 && len(run) < 4*parts && numbers > 0
}
