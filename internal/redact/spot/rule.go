package spot

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"drawbar/internal/redact/gitleaks"
)

type rule struct {
	gitleaks.Rule
	regex, path func() *regexp.Regexp
	allow       []allowlist
	// loose says that samples and test data often look the same.
	loose bool
	// named says that it matches only a name that is given a value.
	named bool
	// accept is a further test of the secret, given the match that holds it. It may be nil.
	accept func(match, secret string) bool
}

type keyword struct {
	text string
	rule *rule
}

// keywords indexes the rules by the first two bytes of each keyword.
type keywords struct {
	slot  [1 << 14]uint16
	lists [][]keyword
}

func pair(a, b byte) int { return int(a&127)<<7 | int(b&127) }

var index = sync.OnceValue(func() *keywords {
	k := &keywords{lists: make([][]keyword, 1)}
	for _, r := range allRules() {
		for _, text := range r.Keywords {
			slot := &k.slot[pair(text[0], text[1])]
			if *slot == 0 {
				*slot, k.lists = uint16(len(k.lists)), append(k.lists, nil)
			}
			k.lists[*slot] = append(k.lists[*slot], keyword{text, r})
		}
	}
	return k
})

func allRules() []*rule {
	rules := ownRules()
	for _, r := range rules {
		r.named = r.ID == "quoted-password" || r.ID == "bare-password"
	}
	for _, data := range gitleaks.Rules {
		r := &rule{Rule: data, loose: data.Labelled || strings.HasPrefix(data.ID, "jwt")}
		r.named = data.Labelled && keywordsAreNames(data)
		if data.ID == "generic-api-key" {
			r.accept, r.Entropy = namedSecret, 3 // its own 3.5 misses a fifth of keys of 32 hex digits
		} else if data.Labelled || data.ID == "vault-service-token" { // whose "s." starts many a method call
			r.accept = func(_, secret string) bool { return random(secret) }
		}
		rules = append(rules, r)
	}
	everywhere := newAllowlist(gitleaks.Everywhere)
	for _, r := range rules {
		r.regex, r.path, r.allow = lazy(r.Regex), lazy(r.Path), []allowlist{everywhere}
		for _, a := range r.Allow {
			r.allow = append(r.allow, newAllowlist(a))
		}
	}
	return rules
}

// keywordsAreNames is false if a keyword starts the secret itself, as "tfp_" does. No sign need follow that one.
func keywordsAreNames(r gitleaks.Rule) bool {
	_, value, _ := strings.Cut(strings.ToLower(r.Regex), `|=>|`)
	return !slices.ContainsFunc(r.Keywords, func(word string) bool { return strings.Contains(value, strings.TrimRight(word, "_-")) })
}

// lazy returns the expression that matches any of the given ones, compiled on first use.
func lazy(expressions ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:" + strings.Join(expressions, ")|(?:") + ")")
	})
}

// An escaped line break ends one word and starts another. Offsets stay as they are.
var escapedBreaks = strings.NewReplacer(`\\`, `\\`, `\n`, ";\n", `\r`, ";\n", `\t`, " \t")

// try runs the rules whose keywords stand in window.
func (s *search) try(window Range) {
	if window.End == window.Start {
		return
	}
	shown := s.text[window.Start:window.End]
	if strings.Contains(shown, `\`) {
		shown = escapedBreaks.Replace(shown)
	}
	k, text := index(), strings.ToLower(shown)
	tried := make([]*rule, 0, 16)
	for i := range len(text) - 1 {
		for _, word := range k.lists[k.slot[pair(text[i], text[i+1])]] {
			if strings.HasPrefix(text[i:], word.text) && !word.buried(text, i) && !slices.Contains(tried, word.rule) &&
				(!word.rule.named || assigned(text[i:])) {
				tried = append(tried, word.rule)
				s.run(word.rule, shown, window.Start)
			}
		}
	}
}

// assigned reports whether the name that starts text is followed by a sign that could give it a value.
// In a path or in prose it seldom is, and the rules that need one are the slowest.
func assigned(text string) bool {
	for i := range min(len(text), before) {
		if c := text[i]; c >= utf8.RuneSelf { // some letters fold to ASCII
			return true
		} else if !inName(c) && c > ' ' && c != '\'' && c != '"' && c != '\\' {
			return strings.IndexByte("=>:|?,", c) >= 0 && (c != '?' || strings.HasPrefix(text[i:], "?="))
		}
	}
	return false
}

// buried reports that a token's short prefix, which any text holds by chance, is inside a word.
func (k keyword) buried(text string, at int) bool {
	return len(k.text) <= 3 && !k.rule.Labelled && class[k.text[0]] == lower && k.text != "q~" &&
		at > 0 && class[text[at-1]]&(lower|digit) != 0
}

func (s *search) run(r *rule, text string, offset int) {
	if r.Path != "" && !r.path().MatchString(s.file) || r.loose && s.isSample() {
		return
	}
	for _, groups := range r.regex().FindAllStringSubmatchIndex(text, -1) {
		at := secretOf(text, groups)
		start := groups[0]
		for start > 0 && groups[0]-start < 50 && inName(text[start-1]) {
			start--
		}
		if r.holds(text, text[start:groups[1]], text[at.Start:at.End]) {
			s.hits = append(s.hits, Hit{Range{offset + at.Start, offset + at.End}, r.ID})
		}
	}
}

func inName(c byte) bool { return class[c]&^symbol != 0 || c == '_' || c == '-' || c == '.' }

// secretOf returns the first group that matched, without quotes or a backslash that escapes what follows.
func secretOf(text string, groups []int) Range {
	at := Range{groups[0], groups[1]}
	for i := 2; i < len(groups); i += 2 {
		if groups[i] < groups[i+1] {
			at = Range{groups[i], groups[i+1]}
			break
		}
	}
	at.End = at.Start + len(strings.TrimRight(text[at.Start:at.End], `"\`))
	at.Start = at.End - len(strings.TrimLeft(text[at.Start:at.End], `"`))
	return at
}

func (r *rule) holds(line, match, secret string) bool {
	if len(secret) < shortestWord || entropy(secret) <= r.Entropy || r.accept != nil && !r.accept(match, secret) {
		return false
	}
	return !madeUp(secret) && !slices.ContainsFunc(r.allow, func(a allowlist) bool { return a.allows(line, match, secret) })
}
