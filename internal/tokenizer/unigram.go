package tokenizer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// unigram takes the entries whose scores have the highest sum.
type unigram struct {
	trie
	scores       []float64
	unknown      int32
	unknownScore float64
	bytes        *byteFallback
}

// unknownPenalty is how far an unknown character scores below the worst entry.
const unknownPenalty = 10

func newUnigram(s *modelSpec) (*unigram, error) {
	var vocab [][2]json.RawMessage
	if err := json.Unmarshal(s.Vocab, &vocab); err != nil {
		return nil, fmt.Errorf("read vocab: %w", err)
	}
	if s.UnknownID == nil || *s.UnknownID < 0 || int(*s.UnknownID) >= len(vocab) {
		return nil, errors.New("unk_id is missing or not in the vocabulary")
	}
	m := &unigram{unknown: *s.UnknownID, scores: make([]float64, len(vocab))}
	for id, pair := range vocab {
		var entry string
		err := json.Unmarshal(pair[0], &entry)
		if err == nil {
			m.scores[id], err = parseScore(string(pair[1]))
		}
		if err != nil {
			return nil, fmt.Errorf("read entry %d: %w", id, err)
		}
		m.put(entry, int32(id))
	}
	m.unknownScore = slices.Min(m.scores) - unknownPenalty
	m.bytes = newByteFallback(m, s.ByteFallback)
	return m, nil
}

// parseScore rounds twice, as the reference's JSON parser does: the digits, and
// then their product with a power of ten. The last bit settles ties, such as
// that between "a","aa" and "aa","a".
func parseScore(number string) (float64, error) {
	nearest, err := strconv.ParseFloat(number, 64)
	mantissa, power, _ := strings.Cut(strings.ToLower(number), "e")
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(mantissa, "-"), ".")
	digits, digitsErr := strconv.ParseUint(whole+fraction, 10, 64)
	exponent, _ := strconv.Atoi(cmp.Or(power, "0"))
	if exponent -= len(fraction); digitsErr == nil && exponent < 0 && exponent > -300 {
		nearest = math.Copysign(float64(digits)/math.Pow10(-exponent), nearest)
	}
	return nearest, err
}

func (m *unigram) size() int { return len(m.scores) }

// A path is the best way found to cover a word up to some place.
type path struct {
	score      float64
	id, length int32 // of its last entry
}

// bestPaths is the Viterbi algorithm. Of equal paths, it keeps the first.
func (m *unigram) bestPaths(word []char) []path {
	best := make([]path, len(word)+1)
	for start := range word {
		offer := func(id int32, length int, score float64) {
			score += best[start].score
			if to := &best[start+length]; to.length == 0 || score > to.score {
				*to = path{score, id, int32(length)}
			}
		}
		at, known := node{}, false
		for i, c := range word[start:] {
			var ok bool
			if at, ok = m.step(at, c.r); !ok {
				break
			}
			if at.id != none {
				offer(at.id, i+1, m.scores[at.id])
				known = known || i == 0
			}
		}
		if !known {
			offer(m.unknown, 1, m.unknownScore)
		}
	}
	return best
}

func (m *unigram) encode(out []Token, word []char) []Token {
	best, before := m.bestPaths(word), len(out)
	for end := len(word); end > 0; {
		id, start := best[end].id, end-int(best[end].length)
		if id != m.unknown {
			out = append(out, tokenOf(id, word[start:end]))
		} else {
			for start > 0 && best[start].id == m.unknown {
				start -= int(best[start].length)
			}
			at := len(out)
			out = m.encodeUnknown(out, word[start:end])
			slices.Reverse(out[at:])
		}
		end = start
	}
	slices.Reverse(out[before:])
	return out
}

// encodeUnknown makes one token of a row of unknown characters, unless it can be spelled.
func (m *unigram) encodeUnknown(out []Token, row []char) []Token {
	if id, length := m.longest(node{}, row); length == len(row) {
		return append(out, tokenOf(id, row))
	}
	out, spelled := m.bytes.spell(out, row)
	if !spelled {
		out = append(out, tokenOf(m.unknown, row))
	}
	return out
}
