package export

import (
	"context"
	"errors"
	"time"

	"drawbar/internal/statefile"
	"drawbar/internal/trace"
)

// triesAlone is how often in a row an event must be refused before it is taken to be the cause.
const triesAlone = 4

// tryFlush sends the backlog, unless another holds the queue. The lock is kept only
// this long, so that a process that is suspended or gone seldom has it.
func (e *Exporter) tryFlush(ctx context.Context) error {
	client, err := e.client()
	if err != nil {
		return err
	}
	unlock, err := statefile.TryLock(e.Queue.path("lock"))
	if err != nil {
		return err
	}
	defer unlock()
	for {
		b, err := e.gather(ctx)
		if err != nil {
			return err
		}
		switch err := e.deliver(ctx, client, b); {
		case errors.Is(err, errData) && b.events > 1:
			// The same request must not be sent again, and one event may be all that is wrong with it.
			e.limit = b.events / 2
			continue
		case err != nil:
			return errors.Join(err, e.noteFailure(b.from, err))
		}
		if err := e.commit(ctx, b); err != nil || !b.more {
			return err
		}
		e.limit = min(e.limit+e.limit/4+1, maxEvents)
	}
}

// deliver returns nil if the cursor may move past the batch, whose loss it may set.
func (e *Exporter) deliver(ctx context.Context, client *client, b *batch) error {
	if len(b.records) == 0 && b.loss == nil {
		return nil
	}
	if wait := time.Until(b.from.NotBefore); wait > 0 && wait <= longestThrottle {
		return &throttled{errors.New(b.from.Failure), b.from.NotBefore}
	}
	if b.loss == nil {
		rejected, why, err := client.send(ctx, b.records)
		for tries := 1; errors.Is(err, errData) && b.events == 1 && tries < triesAlone; tries++ {
			rejected, why, err = client.send(ctx, b.records)
		}
		switch {
		case errors.Is(err, errData) && b.events == 1:
			b.loss = &loss{reason: lossRefused, first: b.first, last: b.last, count: int64(len(b.records)), detail: err.Error()}
		case err != nil || rejected == 0:
			return err
		default:
			// The protocol does not say which ones, and forbids another try.
			b.loss = &loss{reason: lossRejected, first: b.first, last: b.last, count: rejected, detail: why}
			_, _, _ = client.send(ctx, b.loss.records())
			return nil
		}
	}
	// An event is given up only if the collector accepts word of that. One that refuses
	// everything is at fault itself, and must not cost us the backlog.
	_, _, err := client.send(ctx, b.loss.records())
	return err
}

func (e *Exporter) commit(ctx context.Context, b *batch) error {
	c, sent := b.to, int64(len(b.records))
	if b.loss != nil {
		sent = max(sent-b.loss.count, 0)
		c.Lost, c.LastLoss = c.Lost+b.loss.count, b.loss.String()
	}
	if sent > 0 {
		c.Sent, c.LastSent = c.Sent+sent, time.Now()
	}
	if sent > 0 || b.loss != nil || !b.more {
		c.Failure, c.FailingSince, c.NotBefore = "", time.Time{}, time.Time{}
	}
	if c.ID != b.from.ID || c.History != b.from.History || len(c.Unsettled) != len(b.from.Unsettled) {
		if err := e.Queue.save(c); err != nil {
			return err
		}
	}
	if b.loss != nil {
		e.Tell(b.loss.String())
	}
	return e.retire(ctx, b)
}

// retire takes the runs that are over and wholly dealt with out of the queue.
func (e *Exporter) retire(ctx context.Context, b *batch) error {
	if b.loss != nil && b.loss.reason == lossRemoved {
		return e.Queue.remove(b.loss.runID)
	}
	for runID, over := range b.over {
		if !over || b.more {
			continue
		}
		left, err := e.Store.Count(ctx, trace.Filter{RunID: runID, Kinds: exportedKinds(), After: b.to.ID})
		if err == nil && left == 0 {
			err = e.Queue.remove(runID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Exporter) noteFailure(c cursor, failure error) error {
	if c.Failure = failure.Error(); c.FailingSince.IsZero() {
		c.FailingSince = time.Now()
	}
	if asked, ok := errors.AsType[*throttled](failure); ok {
		c.NotBefore = asked.until
	}
	return e.Queue.save(c)
}
