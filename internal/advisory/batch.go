package advisory

import (
	"context"
	"sync"
	"time"
)

const (
	// gatherFor is long enough for the downloads that a package manager starts together.
	gatherFor     = 5 * time.Millisecond
	batchesAtOnce = 4
)

// batcher gathers the queries that come close together into one search.
type batcher struct {
	search func([]query) (map[query][]hit, error)
	turns  chan struct{}

	mu      sync.Mutex
	filling *batch
	asked   map[query]*batch
}

type batch struct {
	queries []query
	done    chan struct{}
	hits    map[query][]hit
	err     error
}

// ask waits for the hits of q. The search goes on for the others if ctx ends.
func (b *batcher) ask(ctx context.Context, q query) ([]hit, error) {
	joined := b.join(q)
	select {
	case <-joined.done:
		return joined.hits[q], joined.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (b *batcher) join(q query) *batch {
	b.mu.Lock()
	defer b.mu.Unlock()
	if earlier := b.asked[q]; earlier != nil {
		return earlier
	}
	if b.filling == nil || len(b.filling.queries) == maxBatch {
		b.filling = &batch{done: make(chan struct{})}
		go b.run(b.filling)
	}
	b.filling.queries = append(b.filling.queries, q)
	b.asked[q] = b.filling
	return b.filling
}

// run lets the batch fill until its turn, so a slow server gets fewer and larger ones.
func (b *batcher) run(next *batch) {
	time.Sleep(gatherFor)
	b.turns <- struct{}{}
	b.mu.Lock()
	if b.filling == next {
		b.filling = nil
	}
	b.mu.Unlock()

	next.hits, next.err = b.search(next.queries)

	<-b.turns
	b.mu.Lock()
	for _, q := range next.queries {
		delete(b.asked, q)
	}
	b.mu.Unlock()
	close(next.done)
}
