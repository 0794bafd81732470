package body

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	maxHeads    = 128 << 20 // of bodies as they were sent; the rest go to disk
	maxWholes   = 512 << 20 // of bodies that are read whole, by their weight
	maxDecoders = 4         // with a large window, which a few bytes of a body can ask for
	maxWait     = 30 * time.Second

	// What is this light is not counted, so that no flood holds up a small call.
	lightHead, lightWhole = chunkSize, 256 << 10
	// No one body needs the whole budget to be free.
	heaviest = maxWholes * 3 / 4
	// valueWeight is about what a parser keeps for one JSON value or form field.
	valueWeight = 96
)

// ErrBusy is wrapped by the error of a body that waited in vain for memory.
var ErrBusy = errors.New("too many large requests are under way")

var (
	errNoMemory  = fmt.Errorf("%w: the limit is %s of bodies being inspected at once", ErrBusy, size(maxWholes))
	errNoDecoder = fmt.Errorf("%w: the limit is %d bodies being decompressed at once", ErrBusy, maxDecoders)
)

// A Budget bounds the memory of all its spools together. What can go to disk does, and
// the rest waits its turn. Every wait ends, since a holder may itself be waiting on a person.
type Budget struct {
	heads, wholes, decoders *pool
	wait                    time.Duration
}

// NewBudget returns a budget of which nothing is spent.
func NewBudget() *Budget {
	return &Budget{heads: newPool(maxHeads), wholes: newPool(maxWholes), decoders: newPool(maxDecoders), wait: maxWait}
}

// NewSpool is [NewSpool] within the budget. The spool must be closed, and waits no longer than ctx lasts.
func (b *Budget) NewSpool(ctx context.Context, source io.Reader, length int64, header http.Header, dir string) *Spool {
	s := NewSpool(source, length, header, dir)
	s.ctx, s.wait = ctx, b.wait
	s.kept.room.pool, s.scratch.pool, s.wholeRoom.pool, s.decoder.pool = b.heads, b.heads, b.wholes, b.decoders
	return s
}

// A weight is the memory that a body is expected to take, parsed, as it is written here.
type weight int64

func (w *weight) Write(p []byte) (int, error) {
	*w += weight(len(p))
	for _, opener := range [...]string{",", "{", "[", "&"} {
		*w += weight(valueWeight * bytes.Count(p, []byte(opener)))
	}
	return len(p), nil
}

// A pool is a semaphore that keeps no queue, so that a small request can pass a large one.
type pool struct {
	mu    sync.Mutex
	free  int64
	freed chan struct{} // made by a waiter, and closed when something is given back
}

func newPool(size int64) *pool { return &pool{free: size} }

// A share is what one spool holds of a pool. With no pool it is unbounded.
type share struct {
	pool  *pool
	held  int64 // under the pool's lock
	ended bool
}

// try raises the share to n, if there is room.
func (s *share) try(n int64) bool { return s.raise(n) == nil }

// raise returns nil, or a channel that is closed when another try may succeed.
func (s *share) raise(n int64) <-chan struct{} {
	p := s.pool
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if more := max(n-s.held, 0); !s.ended && more <= p.free {
		p.free, s.held = p.free-more, s.held+more
		return nil
	}
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	return p.freed
}

// await raises the share to n, and reports false if there was no room in time.
func (s *share) await(ctx context.Context, n int64, wait time.Duration) bool {
	if s.try(n) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for freed := s.raise(n); freed != nil; freed = s.raise(n) {
		select {
		case <-freed:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// release gives everything back. After a final one, the share cannot be raised.
func (s *share) release(final bool) {
	p := s.pool
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.held > 0 && p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
	p.free, s.held, s.ended = p.free+s.held, 0, s.ended || final
}
