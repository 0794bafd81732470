package tokenizer

import (
	"encoding/json"
	"fmt"
)

// A model cuts one word into the entries of its vocabulary.
type model interface {
	// encode appends the tokens of word, which is not empty, to out.
	encode(out []Token, word []char) []Token
	id(entry string) (int32, bool)
	size() int
}

type modelSpec struct {
	Type         string          `json:"type"`
	Vocab        json.RawMessage `json:"vocab"`
	Unknown      *string         `json:"unk_token"`
	Prefix       string          `json:"continuing_subword_prefix"`
	ByteFallback bool            `json:"byte_fallback"`

	MaxWord *int `json:"max_input_chars_per_word"`

	Merges       []mergeSpec `json:"merges"`
	Suffix       string      `json:"end_of_word_suffix"`
	Dropout      float64     `json:"dropout"`
	FuseUnknown  bool        `json:"fuse_unk"`
	IgnoreMerges bool        `json:"ignore_merges"`

	UnknownID *int32 `json:"unk_id"`
}

func (s *modelSpec) build() (m model, err error) {
	kind := s.kind()
	switch kind {
	case "WordPiece":
		m, err = newWordPiece(s)
	case "BPE":
		m, err = newBPE(s)
	case "Unigram":
		m, err = newUnigram(s)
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
	switch {
	case s.Type != "":
		return s.Type
	case s.Merges != nil:
		return "BPE"
	case s.MaxWord != nil:
		return "WordPiece"
	case s.UnknownID != nil:
		return "Unigram"
	}
	return ""
}

// numbered reads a vocabulary that gives each entry's id, and the id of unk_token or none.
func (s *modelSpec) numbered() (vocab map[string]int32, unknown int32, err error) {
	if err := json.Unmarshal(s.Vocab, &vocab); err != nil {
		return nil, none, fmt.Errorf("read vocab: %w", err)
	}
	for entry, id := range vocab {
		if id < 0 {
			return nil, none, fmt.Errorf("entry %q has a negative id", entry)
		}
	}
	if s.Unknown == nil {
		return vocab, none, nil
	}
	unknown, ok := vocab[*s.Unknown]
	if !ok {
		return nil, none, fmt.Errorf("unk_token %q is not in the vocabulary", *s.Unknown)
	}
	return vocab, unknown, nil
}

// A byteFallback spells what a vocabulary lacks with its entries for single bytes.
type byteFallback [256]int32

func newByteFallback(m model, enabled bool) *byteFallback {
	var ids byteFallback
	for b := range ids {
		ids[b] = none
		if id, ok := m.id(fmt.Sprintf("<0x%02X>", b)); ok && enabled {
			ids[b] = id
		}
	}
	return &ids
}

// spell appends a token for each byte of chars, or nothing if one has no entry.
func (ids *byteFallback) spell(out []Token, chars []char) ([]Token, bool) {
	before := len(out)
	for i, c := range chars {
		for _, b := range []byte(string(c.r)) {
			if ids[b] == none {
				return out[:before], false
			}
			out = append(out, tokenOf(ids[b], chars[i:i+1]))
		}
	}
	return out, true
}
