// Package export sends the record's events to an OpenTelemetry collector, as OTLP logs.
//
// It reads them from the database, behind a cursor that moves only once the collector has
// accepted them, so each arrives at least once. Only runs that have joined the [Queue] are
// sent. Any number of processes may work on one queue; they take turns. Start with [New].
package export

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"

	"drawbar/internal/statefile"
	"drawbar/internal/trace"
)

const (
	lookEvery   = time.Second
	longestWait = time.Minute // between tries, unless the collector asks for more
	turnPoll    = 20 * time.Millisecond
)

// Options are what an [Exporter] works with.
type Options struct {
	Queue     Queue
	Store     *trace.Store
	Collector Collector
	Private   Privacy
	// Tell is given each loss, and the start and the end of an outage, for the person.
	Tell func(message string)
}

// An Exporter is one process's hand on a queue.
type Exporter struct {
	Options
	client func() (*client, error)
	limit  int // of events in the next request; only used while holding the queue
}

// New does no I/O.
func New(options Options) *Exporter {
	return &Exporter{Options: options, client: sync.OnceValues(options.Collector.open), limit: maxEvents}
}

// Flush sends the backlog, after any other process that is at it. It stops at the first failure.
func (e *Exporter) Flush(ctx context.Context) error {
	long := time.After(2 * requestTimeout)
	for {
		err := e.tryFlush(ctx)
		if !errors.Is(err, statefile.ErrLocked) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.New("another Drawbar process is still sending")
		case <-long:
			e.Tell("waiting for another Drawbar process to finish sending\nhint: if a run is suspended, resume it or end it")
		case <-time.After(turnPoll):
		}
	}
}

// Join has a run's events exported, in the background. It comes before the run's first event.
// Leave comes after its last: it sends what it can within grace, and says why if that is not all.
func (e *Exporter) Join(runID string, place Place) (leave func(grace time.Duration) error, err error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	_, last, err := e.Store.Bounds(ctx)
	var release func()
	if err == nil {
		release, err = e.Queue.add(runID, ticket{Place: place, After: last})
	}
	if err != nil {
		cancel(nil)
		return nil, fmt.Errorf("queue the run for export: %w", err)
	}
	leaving := make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() { e.follow(ctx, runID, leaving) })
	return func(grace time.Duration) error {
		defer cancel(nil)
		defer time.AfterFunc(grace, func() { cancel(fmt.Errorf("not done within %s", grace)) }).Stop()
		close(leaving)
		following.Wait()
		private := e.turnedPrivate(runID)
		// Reading writes out what is queued. Once released, a run is taken to be complete.
		if _, _, err := e.Store.Bounds(context.Background()); err != nil || e.Store.Err() != nil {
			defer release()
		} else {
			release()
		}
		if private {
			return nil
		}
		err := e.Flush(ctx)
		if err != nil && ctx.Err() != nil { // wherever the time ran out
			return fmt.Errorf("send to %s: %w", e.Collector, context.Cause(ctx))
		}
		return err
	}, nil
}

// follow sends what is new until the run leaves, or its workspace turns private.
func (e *Exporter) follow(ctx context.Context, runID string, leaving <-chan struct{}) {
	pause := &backoff.ExponentialBackOff{InitialInterval: lookEvery, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: longestWait}
	ticks := time.Tick(lookEvery)
	var next time.Time
	for failures := 0; ; {
		select {
		case <-leaving:
			return
		case <-ticks:
		}
		if e.turnedPrivate(runID) {
			return
		}
		if time.Now().Before(next) {
			continue
		}
		switch err := e.tryFlush(ctx); {
		case ctx.Err() != nil || errors.Is(err, statefile.ErrLocked):
		case err == nil:
			if failures > 1 {
				e.Tell("export works again")
			}
			failures = 0
			pause.Reset()
		default:
			if failures++; failures == 2 { // one failure is not yet news
				e.Tell("export is failing, and events wait in the record: " + err.Error())
			}
			if next = time.Now().Add(pause.NextBackOff()); errors.Is(err, errRefused) {
				next = time.Now().Add(longestWait) // it will take a person to mend that
			}
		}
	}
}

func (e *Exporter) turnedPrivate(runID string) bool {
	_ = e.Queue.DropPrivate(e.Private) // sending does the same, and reports a failure
	return !e.Queue.has(runID)
}
