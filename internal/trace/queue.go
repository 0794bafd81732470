package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"drawbar/internal/plain"
)

const (
	fullBatch = 1 << 20 // bytes that are worth a commit at once

	batchDelay = 100 * time.Millisecond // how long an event may wait for others to share its commit
	retryDelay = time.Second
	ownTopic   = "record" // of the notices that this package records itself
)

var (
	errClosed = errors.New("the record is closed")
	errSlow   = errors.New("the disk did not keep up")
)

// A queue gathers events into batches for one goroutine to write. It keeps what it
// has room for and counts the rest, so that a slow or full disk stalls no stream.
type queue struct {
	write   func([]Event) error
	filled  chan struct{} // the queue is no longer empty
	urgent  chan struct{} // do not wait for more
	stopped chan struct{}

	mu        sync.Mutex
	next      *batch
	closed    bool
	failure   error // of the latest write
	lost      int
	lostCause error
	untold    map[string]int // by run: lost events that the record does not mention yet
}

type batch struct {
	events []Event
	load
	awaited []int // indexes of the events whose callers are told of a failure
	done    chan struct{}
	err     error
}

func newBatch() *batch { return &batch{done: make(chan struct{})} }

func newQueue(write func([]Event) error) *queue {
	q := &queue{
		write: write, next: newBatch(), untold: map[string]int{},
		filled: make(chan struct{}, 1), urgent: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	go q.run()
	return q
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (q *queue) add(e Event) {
	size := sizeOf(e)
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		q.lose(e, errClosed)
	case !q.next.take(size, e):
		q.lose(e, cmp.Or(q.failure, errSlow))
	default:
		q.next.events = append(q.next.events, e)
		if q.next.bytes+q.next.bodyBytes >= fullBatch && q.failure == nil {
			signal(q.urgent)
		} else if len(q.next.events) == 1 {
			signal(q.filled)
		}
	}
}

// addNow waits for the commit of everything queued, and of events.
func (q *queue) addNow(events ...Event) error {
	q.mu.Lock()
	if q.closed {
		q.mu.Unlock()
		return errClosed
	}
	b := q.next
	for _, e := range events {
		b.awaited = append(b.awaited, len(b.events))
		b.events = append(b.events, e)
	}
	signal(q.urgent)
	q.mu.Unlock()
	<-b.done
	return b.err
}

func (q *queue) close() {
	q.mu.Lock()
	q.closed = true
	signal(q.urgent)
	q.mu.Unlock()
	<-q.stopped
}

func (q *queue) err() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lost > 0 {
		return fmt.Errorf("%s not recorded: %w", plain.Count(q.lost, "event"), q.lostCause)
	}
	return q.failure
}

func (q *queue) lose(e Event, cause error) {
	if q.lost++; q.lost == 1 {
		q.lostCause = cause
	}
	q.untold[e.RunID]++
}

func (q *queue) run() {
	defer close(q.stopped)
	for delay := batchDelay; ; {
		select {
		case <-q.urgent:
		case <-q.filled:
			select {
			case <-q.urgent:
			case <-time.After(delay):
			}
		}
		last, err := q.flush()
		if last {
			return
		}
		if delay = batchDelay; err != nil {
			delay = retryDelay
		}
	}
}

func (q *queue) flush() (last bool, err error) {
	q.mu.Lock()
	b, last := q.next, q.closed
	q.next = newBatch()
	q.next.events = make([]Event, 0, min(len(b.events), fullBatch/eventOverhead))
	notices := q.lossNotices()
	q.mu.Unlock()

	defer close(b.done)
	if len(b.events)+len(notices) == 0 {
		return last, nil
	}
	events := slices.Clip(b.events)
	for _, n := range notices {
		events = append(events, n.event)
	}
	b.err = q.write(events)

	q.mu.Lock()
	defer q.mu.Unlock()
	if q.failure = b.err; b.err != nil {
		q.requeue(b, last)
		return last, b.err
	}
	for _, n := range notices {
		if q.untold[n.event.RunID] -= n.lost; q.untold[n.event.RunID] == 0 {
			delete(q.untold, n.event.RunID)
		}
	}
	return last, nil
}

type lossNotice struct {
	event Event
	lost  int
}

// lossNotices makes the record itself show where it has a gap.
func (q *queue) lossNotices() (notices []lossNotice) {
	for run, lost := range q.untold {
		cause, _, _ := strings.Cut(q.lostCause.Error(), "\n")
		notice := Notice{Topic: ownTopic, Message: plain.Count(lost, "event") + " not recorded: " + cause}
		notices = append(notices, lossNotice{stored(Event{RunID: run, Payload: notice}), lost})
	}
	return notices
}

// requeue puts a failed batch back in front, as far as there is room. Awaited
// events are left out: told of the failure, their callers did not do what they say.
func (q *queue) requeue(failed *batch, last bool) {
	var kept []Event
	for i, e := range failed.events {
		if _, awaited := slices.BinarySearch(failed.awaited, i); awaited {
			continue
		}
		if last || !q.next.take(sizeOf(e), e) {
			q.lose(e, failed.err)
		} else {
			kept = append(kept, e)
		}
	}
	for i := range q.next.awaited {
		q.next.awaited[i] += len(kept)
	}
	q.next.events = append(kept, q.next.events...)
	signal(q.filled)
}
