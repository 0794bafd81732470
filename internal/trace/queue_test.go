package trace

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var errFull = errors.New("disk full")

// A disk takes a second of the test's fake clock for each commit.
type disk struct {
	full    atomic.Bool
	mu      sync.Mutex
	commits [][]Event
}

func (d *disk) write(events []Event) error {
	time.Sleep(time.Second)
	if d.full.Load() {
		return errFull
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.commits = append(d.commits, events)
	return nil
}

func (d *disk) messages() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return messages(slices.Concat(d.commits...))
}

func (d *disk) want(t *testing.T, want ...string) {
	t.Helper()
	if got := d.messages(); !slices.Equal(got, want) {
		t.Fatalf("the disk holds %d events, ending %q; want %d", len(got), got[max(len(got)-3, 0):], len(want))
	}
}

func withQueue(t *testing.T, test func(*testing.T, *queue, *disk)) {
	synctest.Test(t, func(t *testing.T) {
		d := new(disk)
		q := newQueue(d.write)
		defer q.close()
		test(t, q, d)
	})
}

func addMany(q *queue, n int) {
	for i := range n {
		q.add(note("r", strconv.Itoa(i)))
	}
}

func TestQueuedEventsAreWrittenUnaskedInOneCommit(t *testing.T) {
	withQueue(t, func(t *testing.T, q *queue, d *disk) {
		for range 2 {
			addMany(q, 2)
			time.Sleep(2 * time.Second)
		}
		d.want(t, "0", "1", "0", "1")
		if len(d.commits) != 2 {
			t.Errorf("took %d commits", len(d.commits))
		}
	})
}

func TestAnAwaitedEventFollowsAllQueuedBeforeIt(t *testing.T) {
	withQueue(t, func(t *testing.T, q *queue, d *disk) {
		addMany(q, 2)
		must(t, q.addNow(note("r", "now")))
		d.want(t, "0", "1", "now")
	})
}

func TestCallersThatWaitTogetherShareACommit(t *testing.T) {
	withQueue(t, func(t *testing.T, q *queue, d *disk) {
		var callers sync.WaitGroup
		for i := range 50 {
			callers.Go(func() {
				if err := q.addNow(note("r", strconv.Itoa(i))); err != nil || !slices.Contains(d.messages(), strconv.Itoa(i)) {
					t.Errorf("caller %d returned %v before its event was written", i, err)
				}
			})
		}
		callers.Wait()
		if len(d.commits) > 2 {
			t.Errorf("took %d commits", len(d.commits))
		}
	})
}

func TestASlowDiskStallsNobodyAndLeavesACountInTheRecord(t *testing.T) {
	withQueue(t, func(t *testing.T, q *queue, d *disk) {
		q.add(note("r", "first"))
		time.Sleep(2 * batchDelay) // the disk is now busy
		began, large := time.Now(), note("r", strings.Repeat("x", maxQueuedBytes/4-eventOverhead))
		for range 7 {
			q.add(large)
		}
		if waited := time.Since(began); waited > 0 {
			t.Errorf("the caller waited for %v", waited)
		}
		q.close()
		if got := d.messages(); len(got) != 6 || got[5] != "3 events not recorded: the disk did not keep up" {
			t.Errorf("got %d events, ending %.80q", len(got), got[len(got)-1])
		}
		wantError(t, q.err(), "3 events not recorded")
	})
}

func TestBodiesCannotCrowdOutOtherEvents(t *testing.T) {
	withQueue(t, func(t *testing.T, q *queue, d *disk) {
		q.add(note("r", "first"))
		time.Sleep(2 * batchDelay)
		body := Event{RunID: "r", Payload: Body{Text: strings.Repeat("x", MaxBody-eventOverhead)}}
		for range 10 {
			q.add(body)
		}
		q.add(note("r", "small"))
		q.close()
		d.want(t, "first", "small", "6 events not recorded: the disk did not keep up")
	})
}

func TestAPassingFailureLosesOnlyTheEventWhoseCallerWasTold(t *testing.T) {
	withQueue(t, func(t *testing.T, q *queue, d *disk) {
		d.full.Store(true)
		q.add(note("r", "before"))
		var callers sync.WaitGroup
		for range 2 {
			callers.Go(func() {
				if err := q.addNow(note("r", "refused")); !errors.Is(err, errFull) {
					t.Errorf("got %v", err)
				}
			})
			synctest.Wait() // the second caller joins the next batch
		}
		callers.Wait()
		wantError(t, q.err(), "disk full")
		q.add(note("r", "after"))
		d.full.Store(false)
		time.Sleep(time.Minute)
		d.want(t, "before", "after")
		must(t, q.err())
	})
}

func TestALastingFailureStallsNobodyAndLeavesACountInTheRecord(t *testing.T) {
	withQueue(t, func(t *testing.T, q *queue, d *disk) {
		d.full.Store(true)
		const maxQueued = 8
		large := note("r", strings.Repeat("x", maxQueuedBytes/maxQueued-eventOverhead))
		q.add(large)
		time.Sleep(time.Minute)
		for range 3*maxQueued - 1 {
			q.add(large)
		}
		time.Sleep(time.Minute)
		d.full.Store(false)
		time.Sleep(time.Minute)
		must(t, q.addNow(note("r", "again")))
		got := d.messages()
		want := []string{strconv.Itoa(2*maxQueued) + " events not recorded: disk full", "again"}
		if len(got) != maxQueued+2 || !slices.Equal(got[maxQueued:], want) {
			t.Errorf("got %d events, ending %.80q", len(got), got[len(got)-2:])
		}
		wantError(t, q.err(), want[0])
	})
}

func TestClosingOnAFullDiskCountsWhatIsLost(t *testing.T) {
	withQueue(t, func(t *testing.T, q *queue, d *disk) {
		d.full.Store(true)
		addMany(q, 3)
		q.close()
		wantError(t, q.err(), "3 events not recorded: disk full")
	})
}
