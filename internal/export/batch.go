package export

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/otel/log"

	"drawbar/internal/trace"
)

// The limits of one request. A collector's usual limit is 20 MiB.
const (
	maxEvents = 512
	maxBytes  = 1 << 20
)

// A batch is one request's worth of events, or a loss to report.
type batch struct {
	from, to    cursor
	runs        map[string]ticket
	over        map[string]bool // the runs that will record no more
	records     []log.Record
	events      int // that the records tell of
	size        int
	first, last int64
	loss        *loss
	more        bool // there may be more to send
}

// gather starts again if retention has deleted events meanwhile: the cursor would pass them unreported.
func (e *Exporter) gather(ctx context.Context) (*batch, error) {
	var b *batch
	for began := int64(-1); ; {
		first, last, err := e.Store.Bounds(ctx)
		if err != nil || first == began {
			return b, err
		}
		if b, err = e.gatherWithin(ctx, first, last); err != nil {
			return nil, err
		}
		began = first
	}
}

func (e *Exporter) gatherWithin(ctx context.Context, first, last int64) (b *batch, err error) {
	// A ticket is older than its run's events, so the tickets are listed after the end is fixed.
	b = &batch{over: map[string]bool{}}
	if b.runs, err = e.Queue.public(e.Private); err != nil {
		return nil, err
	}
	if b.from, err = e.Queue.cursor(); err != nil {
		return nil, err
	}
	if b.to, err = b.from.within(ctx, e.Store); err != nil || len(b.runs) == 0 {
		b.to.Unsettled = nil
		return b, err
	}
	after := int64(math.MaxInt64)
	for runID, t := range b.runs {
		after, b.over[runID] = min(after, t.After), e.Queue.over(runID)
	}
	if after = max(after, b.to.ID); first-1 > after {
		b.skip(&loss{reason: lossRetention, first: after + 1, last: first - 1, count: first - 1 - after})
		return b, nil
	}
	if err := e.findRemoved(ctx, b, first); err != nil || b.more {
		return b, err
	}
	if err := e.gatherUnsettled(ctx, b, first); err != nil || b.more {
		return b, err
	}
	return b, e.gatherNew(ctx, b, after, last)
}

func (e *Exporter) gatherUnsettled(ctx context.Context, b *batch, first int64) error {
	for _, id := range b.to.Unsettled { // the loop edits copies
		if b.more = b.full(e.limit); b.more {
			return nil
		}
		event, err := eventAt(ctx, e.Store, id)
		if err != nil && !isDamage(err) {
			return err
		}
		if event.ID == 0 && b.events > 0 {
			b.more = true
			return nil
		}
		b.to.Unsettled = slices.DeleteFunc(slices.Clone(b.to.Unsettled), func(other int64) bool { return other == id })
		if event.ID == 0 {
			b.loss, b.more = &loss{reason: lossDamaged, first: id, last: id, count: 1}, true
			if id < first {
				b.loss.reason = lossRetention
			}
			return nil
		}
		if err := e.add(ctx, b, event); err != nil {
			return err
		}
	}
	return nil
}

func (e *Exporter) gatherNew(ctx context.Context, b *batch, after, last int64) error {
	read := 0
	for event, err := range e.Store.Events(ctx, trace.Filter{Kinds: exportedKinds(), After: after, Before: last + 1, Limit: maxEvents}) {
		if damage, ok := errors.AsType[*trace.DamagedError](err); ok {
			if b.more = true; b.events == 0 {
				b.skip(&loss{reason: lossDamaged, first: damage.ID, last: damage.ID, count: 1})
			}
			return nil
		} else if err != nil {
			return err
		}
		if b.more = b.full(e.limit); b.more {
			return nil
		}
		if err := e.add(ctx, b, event); err != nil {
			return err
		}
		b.to.ID, b.to.Time = event.ID, event.Time
		read++
	}
	b.more = read == maxEvents
	return nil
}

// findRemoved notices a run that went with a record that was deleted or put back from a copy.
func (e *Exporter) findRemoved(ctx context.Context, b *batch, first int64) error {
	for runID, t := range b.runs {
		if !b.over[runID] || first-1 > t.After {
			continue
		}
		if event, err := firstOf(ctx, e.Store, trace.Filter{RunID: runID}); err != nil && !isDamage(err) {
			return err
		} else if err == nil && event.ID == 0 {
			b.loss, b.more = &loss{reason: lossRemoved, runID: runID, count: 1}, true
			return nil
		}
	}
	return nil
}

func (e *Exporter) add(ctx context.Context, b *batch, event trace.Event) error {
	t, queued := b.runs[event.RunID]
	if !queued {
		return nil
	}
	records, err := e.recordsOf(ctx, event, t.Workspace, b.over[event.RunID])
	if errors.Is(err, errUnsettled) {
		b.to.Unsettled = append(slices.Clip(b.to.Unsettled), event.ID)
		return nil
	}
	if len(records) > 0 {
		if b.events++; b.events == 1 {
			b.first = event.ID
		}
		b.first, b.last = min(b.first, event.ID), max(b.last, event.ID)
		b.records, b.size = append(b.records, records...), b.size+sizeOf(records)
	}
	return err
}

func (b *batch) full(limit int) bool { return b.events >= limit || b.size >= maxBytes }

func (b *batch) skip(l *loss) { b.loss, b.more, b.to.ID, b.to.Time = l, true, l.last, time.Time{} }
