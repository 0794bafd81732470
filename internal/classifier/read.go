package classifier

import (
	"context"
	"fmt"
	"math"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"drawbar/internal/classifier/wire"
	"drawbar/internal/flow"
)

const (
	maxCached = 1 << 16 // passages, at about 200 bytes each
	// Batches are small so that scans take turns at the worker, and so that a budget loses little.
	batchPassages, batchTokens = 8, 1024
)

// The cache holds log-odds by passage, not by text, so that an edit costs only the passages that it touches.
type (
	cache    = lru.Cache[cacheKey, float64]
	cacheKey struct {
		model  int
		digest flow.Digest
	}
)

func newCache() *cache {
	c, _ := lru.New[cacheKey, float64](maxCached) // fails only for a size below 1
	return c
}

// A reading is what the model made of a text's passages.
type reading struct {
	top          pick    // the one with the highest score, after its handicap
	logOdds      float64 // of top
	read, cached int     // read includes cached
}

// note breaks a tie by position, so that the cache cannot change which passage is reported.
func (r *reading) note(p pick, logOdds float64) {
	r.read++
	if this, best := logOdds-p.handicap, r.logOdds-r.top.handicap; this > best || this == best && p.Start < r.top.Start {
		r.top, r.logOdds = p, logOdds
	}
}

// read scores passages in the order given, until one cannot be scored.
func (t *Tier) read(ctx context.Context, m *model, passages []pick) (reading, error) {
	r := reading{logOdds: math.Inf(-1)}
	var fresh []string
	copies := map[string][]pick{}
	for _, p := range passages {
		if logOdds, ok := t.cache.Get(cacheKey{m.index, flow.DigestOf(p.Text)}); ok {
			r.note(p, logOdds)
			r.cached++
		} else if copies[p.Text] = append(copies[p.Text], p); len(copies[p.Text]) == 1 {
			fresh = append(fresh, p.Text)
		}
	}
	for texts := range slices.Chunk(fresh, batchPassages) {
		scores, err := t.infer(ctx, m, texts)
		if err != nil {
			return r, err
		}
		for i, text := range texts {
			t.cache.Add(cacheKey{m.index, flow.DigestOf(text)}, scores[i])
			for _, p := range copies[text] {
				r.note(p, scores[i])
			}
		}
	}
	return r, nil
}

// infer returns the log-odds of each text: the highest among its windows.
func (t *Tier) infer(ctx context.Context, m *model, texts []string) ([]float64, error) {
	tokenizer, err := m.tokenizer()
	if err != nil {
		return nil, err
	}
	room := m.maxLength - len(tokenizer.Wrap(nil))
	if room < 1 {
		return nil, fmt.Errorf("the special tokens of %q fill its maxLength of %d", m.folder, m.maxLength)
	}
	var (
		sequences [][]int32
		owners    []int
	)
	for i, text := range texts {
		var ids []int32
		for _, token := range tokenizer.Encode(text) {
			ids = append(ids, token.ID)
		}
		for _, window := range windows(ids, room) {
			sequences, owners = append(sequences, tokenizer.Wrap(window)), append(owners, i)
		}
	}
	scores := slices.Repeat([]float64{math.Inf(-1)}, len(texts))
	for len(sequences) > 0 {
		n := batchSize(sequences)
		rows, err := t.worker.classify(ctx, wire.Batch{Model: m.index, Pad: tokenizer.Pad(), Sequences: sequences[:n]})
		if err != nil {
			return nil, err
		}
		for i, logits := range rows {
			logOdds, err := m.logOdds(logits)
			if err != nil {
				return nil, err
			}
			scores[owners[i]] = max(scores[owners[i]], logOdds)
		}
		sequences, owners = sequences[n:], owners[n:]
	}
	return scores, nil
}

// windows covers ids with the fewest runs of at most room that overlap by a quarter
// of it. They are of even length, since a passage is often just a little too long.
func windows(ids []int32, room int) [][]int32 {
	if len(ids) <= room {
		return [][]int32{ids}
	}
	overlap := room / 4
	rest, stride := len(ids)-overlap, room-overlap
	runs := make([][]int32, (rest+stride-1)/stride)
	for i := range runs {
		runs[i] = ids[rest*i/len(runs) : rest*(i+1)/len(runs)+overlap]
	}
	return runs
}

// batchSize returns how many of the sequences go in the next batch: at least one.
func batchSize(sequences [][]int32) int {
	tokens := 0
	for i, sequence := range sequences {
		if tokens += len(sequence); tokens > batchTokens {
			return max(1, i)
		}
	}
	return len(sequences)
}
