package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// bpe starts with a token for each character, and merges neighbours in the order of a list.
type bpe struct {
	vocab        map[string]int32
	ranks        map[[2]int32]int32 // each pair's place in the list
	merged       []int32            // by rank
	bytes        *byteFallback
	unknown      int32 // if none, unknown characters are dropped
	fuseUnknown  bool
	ignoreMerges bool // for a word that is an entry
}

// A mergeSpec is a pair of entries, written as a list or with a space between.
type mergeSpec []string

func (m *mergeSpec) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(m))
	}
	var line string
	err := json.Unmarshal(data, &line)
	*m = strings.Split(line, " ")
	return err
}

func newBPE(s *modelSpec) (*bpe, error) {
	if s.Dropout != 0 || s.Prefix != "" || s.Suffix != "" {
		return nil, errors.New("dropout, continuing_subword_prefix and end_of_word_suffix are not supported")
	}
	vocab, unknown, err := s.numbered()
	if err != nil {
		return nil, err
	}
	m := &bpe{
		vocab: vocab, ranks: make(map[[2]int32]int32, len(s.Merges)),
		unknown: unknown, fuseUnknown: s.FuseUnknown, ignoreMerges: s.IgnoreMerges,
	}
	m.bytes = newByteFallback(m, s.ByteFallback)
	for rank, pair := range s.Merges {
		if len(pair) != 2 {
			return nil, fmt.Errorf("merge %q is not a pair", pair)
		}
		var ids [3]int32
		for i, entry := range []string{pair[0], pair[1], pair[0] + pair[1]} {
			var ok bool
			if ids[i], ok = vocab[entry]; !ok {
				return nil, fmt.Errorf("merge %q: %q is not in the vocabulary", pair, entry)
			}
		}
		m.ranks[[2]int32{ids[0], ids[1]}] = int32(rank)
		m.merged = append(m.merged, ids[2])
	}
	return m, nil
}

func (m *bpe) size() int { return len(m.vocab) }

func (m *bpe) id(entry string) (int32, bool) {
	id, ok := m.vocab[entry]
	return id, ok
}

func (m *bpe) encode(out []Token, word []char) []Token {
	if m.ignoreMerges {
		if id, ok := m.vocab[string(toUTF8(word))]; ok {
			return append(out, tokenOf(id, word))
		}
	}
	before := len(out)
	out = m.characters(out, word)
	return out[:before+m.merge(out[before:])]
}

// characters holds an unknown token back until the next known character, as the
// reference does, although that lets spelled bytes overtake it.
func (m *bpe) characters(out []Token, word []char) []Token {
	var held []Token // at most one
	for i, c := range word {
		char := word[i : i+1]
		if id, ok := m.vocab[string(c.r)]; ok {
			out, held = append(append(out, held...), tokenOf(id, char)), held[:0]
			continue
		}
		var spelled bool
		switch out, spelled = m.bytes.spell(out, char); {
		case spelled || m.unknown == none:
		case m.fuseUnknown && len(held) > 0:
			held[0] = joined(m.unknown, held[0], tokenOf(m.unknown, char))
		default:
			out = append(out, held...)
			held = append(held[:0], tokenOf(m.unknown, char))
		}
	}
	return append(out, held...)
}

func joined(id int32, a, b Token) Token { return Token{id, min(a.Start, b.Start), max(a.End, b.End)} }

// merge applies the lowest rank first, from the left. It moves the tokens that
// remain to the front, and counts them.
func (m *bpe) merge(tokens []Token) int {
	const usual = 32 // a word up to this long needs no allocation
	type link struct{ previous, next int32 }
	links, waiting, end := make([]link, 0, usual), make(queue, 0, usual), int32(len(tokens))
	rankAt := func(at int32) (int32, bool) {
		if at < 0 || tokens[at].ID == none || links[at].next == end {
			return 0, false
		}
		rank, ok := m.ranks[[2]int32{tokens[at].ID, tokens[links[at].next].ID}]
		return rank, ok
	}
	for at := range end {
		links = append(links, link{at - 1, at + 1})
		if rank, ok := rankAt(at - 1); ok {
			waiting = waiting.push(rank, at-1)
		}
	}
	for len(waiting) > 0 {
		var rank, at int32
		waiting, rank, at = waiting.pop()
		if now, ok := rankAt(at); !ok || m.merged[now] != m.merged[rank] {
			continue // another merge took one of the two
		}
		right := links[at].next
		tokens[at], tokens[right].ID = joined(m.merged[rank], tokens[at], tokens[right]), none
		if links[at].next = links[right].next; links[at].next != end {
			links[links[at].next].previous = at
		}
		for _, left := range [...]int32{links[at].previous, at} {
			if rank, ok := rankAt(left); ok {
				waiting = waiting.push(rank, left)
			}
		}
	}
	count := 0
	for at := int32(0); at < end; at = links[at].next {
		tokens[count] = tokens[at]
		count++
	}
	return count
}

// A queue is a binary heap of merges by rank and then position. Package
// container/heap would allocate for each.
type queue []int64

func (q queue) push(rank, at int32) queue {
	q = append(q, int64(rank)<<32|int64(at))
	for i := len(q) - 1; i > 0 && q[i] < q[(i-1)/2]; i = (i - 1) / 2 {
		q[i], q[(i-1)/2] = q[(i-1)/2], q[i]
	}
	return q
}

func (q queue) pop() (rest queue, rank, at int32) {
	first := q[0]
	q[0], q = q[len(q)-1], q[:len(q)-1]
	for i, child := 0, 1; child < len(q); i, child = child, 2*child+1 {
		if child+1 < len(q) && q[child+1] < q[child] {
			child++
		}
		if q[i] <= q[child] {
			break
		}
		q[i], q[child] = q[child], q[i]
	}
	return q, int32(first >> 32), int32(first)
}
