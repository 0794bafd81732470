package tokenizer

import "errors"

// wordPiece takes the longest entry again and again. A word that it cannot
// finish is unknown as a whole.
type wordPiece struct {
	trie
	entries int
	within  node // where the entries that continue a word start
	unknown int32
	maxWord int
}

func newWordPiece(s *modelSpec) (*wordPiece, error) {
	if s.Unknown == nil || s.MaxWord == nil {
		return nil, errors.New("unk_token or max_input_chars_per_word is missing")
	}
	vocab, unknown, err := s.numbered()
	if err != nil {
		return nil, err
	}
	m := &wordPiece{entries: len(vocab), unknown: unknown, maxWord: *s.MaxWord}
	for entry, id := range vocab {
		m.put(entry, id)
	}
	var ok bool
	if m.within, ok = m.find(s.Prefix); !ok {
		m.within = node{number: none}
	}
	return m, nil
}

func (m *wordPiece) size() int { return m.entries }

func (m *wordPiece) encode(out []Token, word []char) []Token {
	before := len(out)
	for from, rest := (node{}), word; len(rest) > 0; from = m.within {
		id, length := m.longest(from, rest)
		if length == 0 || len(word) > m.maxWord {
			return append(out[:before], tokenOf(m.unknown, word))
		}
		out = append(out, tokenOf(id, rest[:length]))
		rest = rest[length:]
	}
	return out
}
