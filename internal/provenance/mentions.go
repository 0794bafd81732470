package provenance

import (
	"iter"
	"strings"

	"golang.org/x/net/publicsuffix"
)

const maxURL = 4096

var privateSuffixes = setOf("example test invalid localhost local internal corp lan home")

// places notes every destination that text may name. It errs towards too many, since a note
// matters only when a call goes to that very place.
func places(text string, add func(k key, start, end int)) {
	note := func(p place, start, end int) {
		if p.host != "" {
			add(host.of(p.host), start, end)
		}
		if p.address != "" {
			add(address.of(p.address), start, end)
		}
		if p.path != "" {
			add(p.page(), start, end)
		}
		if p.repository != "" {
			add(repository.of(p.repository), start, end)
		} else if strings.Count(p.path, "/") == 1 && strings.HasSuffix(p.path, ".git") {
			add(repository.of(repositoryOf(p.path)), start, end)
		}
	}
	for start, end := range urls(text) {
		add(urlKey(text[start:end]), start, end)
		if p, ok := parsePlace(text[start:end]); ok {
			note(p, start, end)
		}
	}
	for start, end := range names(text) {
		if p, ok := parsePlace(text[start:end]); ok && (p.host == "" || p.address != "" || isHost(p.host)) {
			note(p, start, end)
		}
	}
}

// urls yields the start and end of each URL that has a scheme.
func urls(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from := 0; ; {
			i := strings.Index(text[from:], "://")
			if i < 0 {
				return
			}
			start, rest := from+i, from+i+len("://")
			for start > from && isAlnum(text[start-1]) {
				start--
			}
			length := urlLength(text[rest:min(len(text), rest+maxURL)])
			if start < from+i && length > 0 && !yield(start, rest+length) {
				return
			}
			from = rest + length
		}
	}
}

// urlLength leaves out the brackets and punctuation of the text around a URL.
func urlLength(text string) int {
	depth := 0
	length := strings.IndexFunc(text, func(r rune) bool {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return depth < 0 || r <= ' ' || r > '~' && !inWord(r) || strings.ContainsRune("\"'`<>|\\", r)
	})
	if length >= 0 {
		text = text[:length]
	}
	return len(strings.TrimRight(text, ".,:;!?*_~"))
}

// names yields the start and end of each word that has a dot, an at sign or a slash inside it, and no scheme.
func names(text string) iter.Seq2[int, int] {
	inName := func(r rune) bool {
		return inWord(r) || r == '.' || r == '-' || r == '_' || r == '/' || r == '@' || r == ':' || r == '+' || r == '%'
	}
	return func(yield func(int, int) bool) {
		for start, end := range runs(text, inName) {
			word := strings.TrimRight(text[start:end], ".:-_/")
			if !strings.ContainsAny(word, ".@/") || strings.Contains(word, "://") {
				continue
			}
			end = start + len(word)
			if label, after, ok := strings.Cut(word, ":"); ok && !strings.ContainsAny(label, ".@/") {
				word = after // "to:", "mailto:"
			}
			word = strings.TrimLeft(strings.TrimPrefix(word, "//"), "-_@")
			if word != "" && word[0] != '/' && word[0] != '.' && !yield(end-len(word), end) {
				return
			}
		}
	}
}

// isHost tells "example.com" from "fmt.Println". It cannot tell it from "setup.py".
func isHost(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return isIP(name)
	}
	suffix, listed := publicsuffix.PublicSuffix(name)
	return listed || strings.Contains(suffix, ".") || privateSuffixes[name[dot+1:]] || isIP(name)
}
