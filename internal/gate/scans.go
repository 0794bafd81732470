package gate

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/semaphore"

	"drawbar/internal/flow"
)

const (
	maxRemembered = 1 << 16   // spans; one that is forgotten is scanned again
	maxBacklog    = 256 << 20 // bytes of text that wait to be scanned behind their requests
	turnWeight    = 16 << 10  // what waiting costs besides the text
)

// scans remembers the verdict on each span, so that a turn costs only what is new in it.
type scans struct {
	mu       sync.Mutex
	known    *simplelru.LRU[spanID, *scan]
	reported *simplelru.LRU[reportID, bool]
	pending  map[chan struct{}]bool
	backlog  *semaphore.Weighted
}

type spanID struct {
	surface flow.Surface
	source  string
	tool    string
	typed   bool
	digest  flow.Digest
	scanned bool // the settings can change that
}

// A reportID is something that is logged once per run, unless it has been forgotten.
type reportID struct {
	digest          flow.Digest
	flagged, unread bool
	allowedIn       string // the source, for a person's yes
}

// A scan is the judging of one span, done by the first request that needs it.
type scan struct {
	once    sync.Once
	verdict flow.Verdict
	err     error

	named  sync.Once
	source string

	sent, withheld atomic.Bool // whether that has been recorded
	reading        reading
}

func (s *scan) failed() bool { return s.err != nil || s.verdict.Flagged() }

func newScans() *scans {
	known, _ := simplelru.NewLRU[spanID, *scan](maxRemembered, nil) // fails only for a size below 1
	reported, _ := simplelru.NewLRU[reportID, bool](maxRemembered, nil)
	return &scans{known: known, reported: reported, pending: map[chan struct{}]bool{}, backlog: semaphore.NewWeighted(maxBacklog)}
}

func (s *scans) of(id spanID) *scan {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, ok := s.known.Get(id)
	if !ok {
		known = new(scan)
		s.known.Add(id, known)
	}
	return known
}

func (s *scans) forget(id spanID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known.Remove(id)
}

func (s *scans) hasReported(id reportID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.reported.Get(id)
	return ok
}

func (s *scans) firstReport(id reportID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.reported.Contains(id)
	s.reported.Add(id, true)
	return first
}

// behind calls prepare at once, and runs the work that it returns, if any, in the background.
// It waits only if the backlog is full. Both steps count as pending.
func (s *scans) behind(prepare func() (work func(), size int)) {
	done := make(chan struct{})
	s.mu.Lock()
	s.pending[done] = true
	s.mu.Unlock()
	var work func()
	var size int
	defer func() { // also after a panic, or later requests would wait for ever
		end := func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.pending, done)
			close(done)
		}
		if work == nil {
			end()
			return
		}
		weight := int64(min(size+turnWeight, maxBacklog))
		_ = s.backlog.Acquire(context.Background(), weight) // fails only with its context
		go func() {
			work()
			s.backlog.Release(weight)
			end()
		}()
	}()
	work, size = prepare()
}

// wait returns once the background work that has begun so far is done, or ctx is.
func (s *scans) wait(ctx context.Context) {
	s.mu.Lock()
	pending := slices.Collect(maps.Keys(s.pending))
	s.mu.Unlock()
	for _, done := range pending {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}
