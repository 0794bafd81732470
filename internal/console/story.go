package console

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"drawbar/internal/trace"
)

const (
	storiesKept = 16
	// eventsPerTelling keeps each reply quick. The page of a longer run asks again, and fills in as it goes.
	eventsPerTelling = 4000
)

// A story is what a run's page shows, gathered from its events. Each event is read once.
type story struct {
	mu     sync.Mutex
	lastID int64

	Counted int64 `json:"counted"` // events
	Whole   bool  `json:"whole"`   // none was left when it was last told
	answers
	trail
}

type stories struct {
	record *trace.Store
	kept   *lru.Cache[string, *story]
}

func newStories(record *trace.Store) *stories {
	kept, _ := lru.New[string, *story](storiesKept) // fails only for a size below 1
	return &stories{record, kept}
}

// tell brings a run's story up to date. With an error, it still returns as much as could be read.
func (all *stories) tell(ctx context.Context, runID string) (json.RawMessage, error) {
	all.kept.ContainsOrAdd(runID, new(story))
	s, ok := all.kept.Get(runID)
	if !ok { // pushed out at once by others
		s = new(story)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var damage error
	read := 0
	for e, err := range all.record.Events(ctx, trace.Filter{RunID: runID, After: s.lastID, Limit: eventsPerTelling}) {
		if damage = err; err != nil {
			break
		}
		s.count(e)
		s.follow(e)
		s.lastID, s.Counted, read = e.ID, s.Counted+1, read+1
	}
	s.Whole = read < eventsPerTelling
	told, err := json.Marshal(s)
	return told, errors.Join(damage, err)
}

// maxRows bounds a table. As many again are kept for rows of note, so that a flood of dull ones hides none.
const maxRows = 300

// A table holds one row for each key, in the order in which they first came.
type table[K comparable, Row any] struct {
	Rows    []*Row `json:"rows,omitempty"`
	LeftOut int    `json:"left_out,omitempty"` // events that found no room
	byKey   map[K]*Row
	dull    int
}

// row returns key's row, which starts as fresh. If there is no room, it is one that is not kept.
func (t *table[K, Row]) row(key K, fresh Row, ofNote bool) *Row {
	if row := t.byKey[key]; row != nil {
		return row
	}
	if len(t.Rows) == 2*maxRows || !ofNote && t.dull == maxRows {
		t.LeftOut++
		return &fresh
	}
	if t.byKey == nil {
		t.byKey = map[K]*Row{}
	}
	if !ofNote {
		t.dull++
	}
	t.byKey[key], t.Rows = &fresh, append(t.Rows, &fresh)
	return &fresh
}
