package trace

import (
	"context"
	"time"
)

// KindPruned is the kind of the one event that belongs to no run.
const KindPruned Kind = "pruned"

// Pruned says that retention deleted every event up to an id.
type Pruned struct {
	Reason      string `json:"reason"` // "age" or "size"
	Through     int64  `json:"through_id"`
	ThroughHash string `json:"through_hash"`
}

// Kind implements [Payload].
func (Pruned) Kind() Kind { return KindPruned }

// Retention bounds the record. A zero limit is no limit.
type Retention struct {
	MaxAge  time.Duration
	MaxSize int64
	// SpareUpgraded leaves out of MaxSize the space that the record took when it was upgraded.
	SpareUpgraded bool
	// Live lists the runs that are going on. Their summaries stay though all their events go.
	Live func() ([]string, error)
}

// Retain prunes now, every minute, and whenever this process has written much, until ctx is done.
// It calls limits each time, and failed with the first error of a series.
func (s *Store) Retain(ctx context.Context, limits func() Retention, failed func(error)) {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	var last time.Time
	for failing := false; ctx.Err() == nil; {
		if r := limits(); time.Since(last) >= time.Minute || r.MaxSize > 0 && s.written.Load() > r.MaxSize/20 {
			s.written.Store(0)
			err := s.Prune(ctx, r, time.Now())
			if err != nil && !failing && ctx.Err() == nil {
				failed(err)
			}
			last, failing = time.Now(), err != nil
		}
		select {
		case <-ctx.Done():
		case <-tick.C:
		}
	}
}

// Prune deletes the oldest events until the record is within r, and gives their space back.
// Only the start of the chain ever goes, so what remains has no gap.
func (s *Store) Prune(ctx context.Context, r Retention, now time.Time) error {
	p := pruning{Retention: r, now: now}
	for first := true; ; first = false {
		// A look comes first, so that with nothing to do it takes no lock.
		if due, err := p.next(ctx, s.db); err != nil || due.Through == 0 {
			if err == nil && !first {
				// The file shrinks only when the log is written back to it.
				_, err = s.db.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
			}
			return s.explain("prune", err)
		}
		live, err := p.liveRuns()
		if err == nil {
			err = s.writer.extend(func(c *change) error { return p.deleteBatch(c, live) })
		}
		if err != nil {
			return s.explain("prune", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(breather):
		}
	}
}
