package tokenizer

import (
	"slices"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A normalizer rewrites text. It may overwrite its argument, but not extend it.
type normalizer func([]char) []char

type normalizerSpec struct {
	Type  string            `json:"type"`
	Steps []*normalizerSpec `json:"normalizers"`

	CleanText    bool  `json:"clean_text"`
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool  `json:"lowercase"`

	Pattern patternSpec `json:"pattern"`
	Content string      `json:"content"`

	Left  bool `json:"strip_left"`
	Right bool `json:"strip_right"`

	Prepend  string `json:"prepend"`
	CharsMap []byte `json:"precompiled_charsmap"`
}

func (s *normalizerSpec) build() (normalizer, error) {
	if s == nil {
		return inTurn(), nil
	}
	switch s.Type {
	case "Sequence":
		steps, err := buildAll(s.Steps, (*normalizerSpec).build)
		return inTurn(steps...), err
	case "BertNormalizer":
		return s.bert(), nil
	case "Lowercase":
		return lower, nil
	case "NFD":
		return decomposer(norm.NFD), nil
	case "NFKD":
		return decomposer(norm.NFKD), nil
	case "NFC":
		return inTurn(decomposer(norm.NFD), compose), nil
	case "NFKC":
		return inTurn(decomposer(norm.NFKD), compose), nil
	case "Strip":
		return stripper(s.Left, s.Right), nil
	case "Prepend":
		return func(text []char) []char { return prepend(s.Prepend, text) }, nil
	case "Replace":
		match, err := s.Pattern.build()
		return replacer(match, s.Content), err
	case "Precompiled":
		m, err := parseCharsMap(s.CharsMap)
		return m.normalize, err
	}
	return nil, unsupported("normalizer", s.Type)
}

func inTurn(steps ...normalizer) normalizer {
	return func(text []char) []char {
		for _, step := range steps {
			text = step(text)
		}
		return text
	}
}

func (s *normalizerSpec) bert() normalizer {
	var steps []normalizer
	if s.CleanText {
		steps = append(steps, remover(controls), plainSpaces)
	}
	if s.Chinese {
		steps = append(steps, spaceIdeographs)
	}
	if s.StripAccents == nil && s.Lowercase || s.StripAccents != nil && *s.StripAccents {
		steps = append(steps, decomposer(norm.NFD), remover(accents))
	}
	if s.Lowercase {
		steps = append(steps, lower)
	}
	return inTurn(steps...)
}

func remover(unwanted class) normalizer {
	return func(text []char) []char {
		return slices.DeleteFunc(text, func(c char) bool { return unwanted.has(c.r) })
	}
}

func plainSpaces(text []char) []char {
	for i, c := range text {
		if unicode.IsSpace(c.r) {
			text[i].r = ' '
		}
	}
	return text
}

func spaceIdeographs(text []char) []char {
	if isASCII(text) {
		return text
	}
	out := make([]char, 0, len(text))
	for _, c := range text {
		if ideographs.has(c.r) {
			out = append(out, c.as(' '), c, c.as(' '))
		} else {
			out = append(out, c)
		}
	}
	return out
}

// lower takes each character alone, so there is no final sigma.
func lower(text []char) []char {
	out := make([]char, 0, len(text))
	for _, c := range text {
		if c.r == 'İ' { // the only one that becomes two
			out = appendAs(out, "i\u0307", c)
		} else {
			out = append(out, c.as(toLower(c.r)))
		}
	}
	return out
}

func stripper(left, right bool) normalizer {
	return func(text []char) []char {
		if left {
			text = text[run(text, unicode.IsSpace):]
		}
		for right && len(text) > 0 && unicode.IsSpace(text[len(text)-1].r) {
			text = text[:len(text)-1]
		}
		return text
	}
}

func replacer(match pattern, content string) normalizer {
	return func(text []char) []char {
		out := make([]char, 0, len(text))
		for len(text) > 0 {
			if n := match(text); n > 0 {
				out, text = appendAs(out, content, text[n-1]), text[n:]
			} else {
				out, text = append(out, text[0]), text[1:]
			}
		}
		return out
	}
}
