package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"drawbar/internal/trace"
)

// A cursor says that every event up to one has been dealt with.
type cursor struct {
	ID   int64     `json:"id"`
	Time time.Time `json:"time,omitzero"` // of that event, to tell this record from a later one
	// Unsettled are the findings up to there whose fate was still open.
	Unsettled []int64   `json:"unsettled,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"` // as the collector has asked
	History
}

// cursor starts afresh if the file is damaged, which can only repeat events.
func (q Queue) cursor() (c cursor, err error) {
	content, err := os.ReadFile(q.path("cursor.json"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && json.Unmarshal(content, &c) != nil {
		return cursor{}, nil //nolint:nilerr // see above
	}
	return c, err
}

func (q Queue) save(c cursor) error {
	if err := writeJSON(q.path("cursor.json"), c); err != nil {
		return fmt.Errorf("save how far export has got: %w", err)
	}
	return nil
}

// within returns the cursor, moved to the start if the record is not the one that it was made in.
func (c cursor) within(ctx context.Context, store *trace.Store) (cursor, error) {
	if c.ID == 0 {
		return c, nil
	}
	_, last, err := store.Bounds(ctx)
	if err != nil {
		return c, err
	}
	event, err := eventAt(ctx, store, c.ID)
	if err != nil && !isDamage(err) {
		return c, err
	}
	if c.ID > last || event.ID != 0 && !c.Time.IsZero() && !event.Time.Equal(c.Time) {
		c.ID, c.Time, c.Unsettled = 0, time.Time{}, nil
	}
	return c, nil
}

// eventAt returns the zero event if there is none with that id.
func eventAt(ctx context.Context, store *trace.Store, id int64) (trace.Event, error) {
	return firstOf(ctx, store, trace.Filter{After: id - 1, Before: id + 1})
}

func firstOf(ctx context.Context, store *trace.Store, filter trace.Filter) (trace.Event, error) {
	filter.Limit = 1
	for event, err := range store.Events(ctx, filter) {
		return event, err
	}
	return trace.Event{}, nil
}

func isDamage(err error) bool {
	_, ok := errors.AsType[*trace.DamagedError](err)
	return ok
}
