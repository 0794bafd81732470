package tokenizer

import "unicode"

// A splitter, which tokenizer.json calls a pre-tokenizer, passes on the words
// of a text. Neither the text nor a word is ever empty.
type splitter func(text []char, word func([]char))

type splitterSpec struct {
	Type string `json:"type"`
}

func (s *splitterSpec) build() (splitter, error) {
	if s == nil {
		return func(text []char, word func([]char)) { word(text) }, nil
	}
	if s.Type != "BertPreTokenizer" {
		return nil, unsupported("pre-tokenizer", s.Type)
	}
	return func(text []char, word func([]char)) {
		start := 0
		for i, c := range text {
			space := unicode.IsSpace(c.r)
			if space || unicode.IsPunct(c.r) || c.r < 128 && unicode.IsSymbol(c.r) {
				if start < i {
					word(text[start:i])
				}
				if !space {
					word(text[i : i+1])
				}
				start = i + 1
			}
		}
		if start < len(text) {
			word(text[start:])
		}
	}, nil
}
