package tokenizer

import (
	"encoding/json"
	"fmt"
)

type modelSpec struct {
	Type    string          `json:"type"`
	Vocab   json.RawMessage `json:"vocab"`
	Unknown *string         `json:"unk_token"`
	Prefix  string          `json:"continuing_subword_prefix"`

	MaxWord *int `json:"max_input_chars_per_word"`
}

func (s *modelSpec) build() (m model, err error) {
	kind := s.kind()
	switch kind {
	case "WordPiece":
		m, err = newWordPiece(s)
	default:
		return nil, unsupported("model", kind)
	}
	if err != nil {
		return nil, fmt.Errorf("%s model: %w", kind, err)
	}
	return m, nil
}

// kind tells the model by its fields in older files, which do not name it.
func (s *modelSpec) kind() string {
	if s.Type == "" && s.MaxWord != nil {
		return "WordPiece"
	}
	return s.Type
}
