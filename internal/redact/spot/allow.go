package spot

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"drawbar/internal/redact/gitleaks"
)

type allowlist struct {
	gitleaks.Allow
	regex func() *regexp.Regexp
}

func newAllowlist(a gitleaks.Allow) allowlist { return allowlist{a, lazy(a.Regexes...)} }

func (a allowlist) allows(line, match, secret string) bool {
	target := secret
	switch a.Target {
	case "line":
		target = line
	case "match": // without the secret, which holds a listed word by chance
		target, _, _ = strings.Cut(match, secret)
	}
	if len(a.Regexes) > 0 && a.regex().MatchString(target) {
		return true
	}
	// Many stopwords have three letters, which a long key holds by chance.
	folded := strings.ToLower(secret)
	return slices.ContainsFunc(a.Stopwords, func(word string) bool {
		return (len(word) > 5 || len(word)*4 >= len(secret)) && strings.Contains(folded, word)
	})
}

var (
	vendored = lazy(gitleaks.Vendored...)
	testData = lazy(`(?:^|/)(?:testdata|fixtures?|__tests__|__fixtures__|__snapshots__|pkg/mod)/`,
		`(?:_test\.\w+|[._](?:test|spec)\.(?:[cm]?[jt]sx?|rb)|Tests?\.(?:java|kt|cs|php|swift)|\.lock)$`, `(?:^|/)test_\w+\.py$`)
)

// isSample reports whether the text is from a test, a lock file or a dependency.
func (s *search) isSample() bool {
	if s.sample == nil {
		sample := s.file != "" && !strings.Contains(path.Base(s.file), ".env") &&
			(testData().MatchString(s.file) || vendored().MatchString(s.file))
		s.sample = &sample
	}
	return *s.sample
}

// madeUp reports whether secret is what documentation puts in a secret's place.
func madeUp(secret string) bool {
	folded := strings.ToLower(secret)
	return slices.ContainsFunc([]string{"example", "xxxxxx", "abcdefg", "12345678", "changeme", "placeholder", "redacted"},
		func(word string) bool { return strings.Contains(folded, word) })
}

// entropy is Shannon's, in bits a byte.
func entropy(text string) (bits float64) {
	var counts [256]int32
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, n := range counts {
		if n > 0 {
			share := float64(n) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

// random reports whether text moves between letters, capitals and digits more often than a
// name does. The start of a capitalised word and the step to or from a symbol do not count.
func random(text string) bool {
	changes := 0
	for i := 1; i < len(text); i++ {
		a, b := class[text[i-1]], class[text[i]]
		startsWord := b == upper && i+2 < len(text) && class[text[i+1]] == lower && class[text[i+2]] == lower
		if a != b && (a|b)&symbol == 0 && (a != upper || b != lower) && !startsWord {
			changes++
		}
	}
	return changes >= 3 && changes*6 >= len(text)
}
