package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A splitter, which tokenizer.json calls a pre-tokenizer, passes on the words
// of a text, which it may overwrite. Neither the text nor a word is ever empty,
// and a word is good only until the next.
type splitter func(text []char, word func([]char))

type splitterSpec struct {
	Type  string          `json:"type"`
	Steps []*splitterSpec `json:"pretokenizers"`

	Pattern  patternSpec `json:"pattern"`
	Behavior string      `json:"behavior"`
	Invert   bool        `json:"invert"`

	AddPrefixSpace *bool `json:"add_prefix_space"`
	UseRegex       *bool `json:"use_regex"`

	Replacement   string `json:"replacement"`
	PrependScheme string `json:"prepend_scheme"`
	Split         *bool  `json:"split"`
}

func (s *splitterSpec) build() (splitter, error) {
	if s == nil {
		return whole, nil
	}
	switch s.Type {
	case "Sequence":
		// Which word is the first then depends on faults in the reference's offsets.
		if len(s.Steps) > 1 && slices.ContainsFunc(s.Steps[1:], (*splitterSpec).marksFirstWord) {
			return nil, errors.New(`prepend_scheme "first" after another pre-tokenizer is not supported`)
		}
		steps, err := buildAll(s.Steps, (*splitterSpec).build)
		return nested(steps...), err
	case "WhitespaceSplit":
		return dropSpaces, nil
	case "BertPreTokenizer":
		return nested(dropSpaces, isolated.at(one(punctuation.has))), nil
	case "Punctuation":
		return splitAt(one(punctuation.has), cmp.Or(s.Behavior, "Isolated"))
	case "Split":
		match, err := s.Pattern.build()
		if err != nil {
			return nil, err
		}
		if s.Invert {
			return nil, unsupported("pre-tokenizer option", "invert")
		}
		return splitAt(match, s.Behavior)
	case "ByteLevel":
		return byteLevel(onByDefault(s.AddPrefixSpace), onByDefault(s.UseRegex)), nil
	case "Metaspace":
		return s.metaspace()
	}
	return nil, unsupported("pre-tokenizer", s.Type)
}

func (s *splitterSpec) marksFirstWord() bool {
	return s != nil && (s.PrependScheme == "first" || slices.ContainsFunc(s.Steps, (*splitterSpec).marksFirstWord))
}

func onByDefault(option *bool) bool { return option == nil || *option }

func whole(text []char, word func([]char)) { word(text) }

// nested gives each splitter the words of the one before.
func nested(steps ...splitter) splitter {
	if len(steps) == 0 {
		return whole
	}
	first, rest := steps[0], nested(steps[1:]...)
	if len(steps) == 1 {
		return first
	}
	return func(text []char, word func([]char)) {
		first(text, func(part []char) { rest(part, word) })
	}
}

// A behavior says on which sides of a delimiter a word ends.
type behavior struct{ before, after, drop bool }

var (
	removed      = behavior{before: true, after: true, drop: true}
	isolated     = behavior{before: true, after: true}
	withNext     = behavior{before: true}
	withPrevious = behavior{after: true}

	behaviors = map[string]behavior{
		"Removed": removed, "Isolated": isolated, "MergedWithNext": withNext, "MergedWithPrevious": withPrevious,
	}
	dropSpaces = removed.at(one(unicode.IsSpace))
)

func splitAt(delimiter pattern, name string) (splitter, error) {
	b, ok := behaviors[name]
	if !ok {
		return nil, unsupported("pre-tokenizer behavior", name)
	}
	return b.at(delimiter), nil
}

func (b behavior) at(delimiter pattern) splitter {
	return func(text []char, word func([]char)) {
		start := 0
		for at := 0; at < len(text); {
			n := delimiter(text[at:])
			if n == 0 {
				at++
				continue
			}
			if b.before && start < at {
				word(text[start:at])
				start = at
			}
			if at += n; b.after {
				if !b.drop {
					word(text[start:at])
				}
				start = at
			}
		}
		if start < len(text) {
			word(text[start:])
		}
	}
}

// metaspace writes spaces as a visible mark, which starts a word.
func (s *splitterSpec) metaspace() (splitter, error) {
	mark, size := utf8.DecodeRuneInString(s.Replacement)
	if size == 0 || size < len(s.Replacement) {
		return nil, fmt.Errorf("pre-tokenizer %q: replacement %q is not one character", s.Type, s.Replacement)
	}
	scheme := cmp.Or(s.PrependScheme, "always")
	if scheme != "always" && scheme != "first" && scheme != "never" {
		return nil, unsupported("prepend_scheme", scheme)
	}
	if !onByDefault(s.AddPrefixSpace) && scheme != "never" {
		return nil, fmt.Errorf("pre-tokenizer %q: add_prefix_space contradicts prepend_scheme %q", s.Type, scheme)
	}
	split := whole
	if onByDefault(s.Split) {
		split = withNext.at(literal(s.Replacement))
	}
	return func(text []char, word func([]char)) {
		for i, c := range text {
			if c.r == ' ' {
				text[i].r = mark
			}
		}
		if text[0].r != mark && (scheme == "always" || scheme == "first" && origin(text).start == 0) {
			text = prepend(s.Replacement, text)
		}
		split(text, word)
	}, nil
}
