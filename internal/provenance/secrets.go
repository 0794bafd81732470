package provenance

import "strings"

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
