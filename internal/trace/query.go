package trace

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"time"
)

// These bound one read. A reader that kept a transaction open behind a
// pager would make every writer's log grow.
const (
	pageSize  = 1000
	pageBytes = 8 << 20
)

const followInterval = 100 * time.Millisecond

// Events yields, oldest first, the events that match when the loop starts. An error is the last thing yielded.
func (s *Store) Events(ctx context.Context, f Filter) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		s.catchUp(ctx)
		if _, err := s.each(ctx, f, yield); err != nil && !errors.Is(err, errEnough) {
			yield(Event{}, s.explain("read", err))
		}
	}
}

// Follow is [Store.Events], and then yields the events that any process adds. It ends
// with no error once ctx is done. The filter's Last and Limit apply to the past only.
func (s *Store) Follow(ctx context.Context, f Filter) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		f := f
		s.catchUp(ctx)
		for {
			end, err := s.each(ctx, f, yield)
			if err != nil {
				if ctx.Err() == nil && !errors.Is(err, errEnough) {
					yield(Event{}, s.explain("read", err))
				}
				return
			}
			f.After, f.Last, f.Limit = max(f.After, end), 0, 0
			select {
			case <-ctx.Done():
				return
			case <-time.After(followInterval):
				_ = s.adoptOld(ctx) // as in catchUp
			}
		}
	}
}

// Bounds returns the ids of the earliest and the latest event, or zeros. Retention deletes only from the start.
func (s *Store) Bounds(ctx context.Context) (first, last int64, err error) {
	s.catchUp(ctx)
	err = s.db.QueryRowContext(ctx, `SELECT (SELECT coalesce(min(id), 0) FROM events), (`+selectLastID+`)`).Scan(&first, &last)
	return first, last, s.explain("read", err)
}

const selectLastID = `SELECT coalesce(max(id), 0) FROM events`

// Count returns how many events match, whatever the filter's Limit.
func (s *Store) Count(ctx context.Context, f Filter) (n int64, err error) {
	s.catchUp(ctx)
	c := f.clause()
	after, end, err := s.span(ctx, f, c)
	if err == nil {
		err = s.db.QueryRowContext(ctx, `SELECT count(*)`+c.text, append(c.args, after, end)...).Scan(&n)
	}
	return n, s.explain("read", err)
}

// catchUp lets a store read its own writes. A failure to write is for [Store.Err] to tell.
func (s *Store) catchUp(ctx context.Context) { _, _ = s.queue.addNow(), s.adoptOld(ctx) }

var errEnough = errors.New("the reader wants no more")

// each returns the id up to which it has looked.
func (s *Store) each(ctx context.Context, f Filter, yield func(Event, error) bool) (int64, error) {
	c := f.clause()
	after, end, err := s.span(ctx, f, c)
	for left := f.Limit; err == nil && after < end; {
		limit := pageSize
		if f.Limit > 0 {
			limit = min(limit, left)
		}
		var page []Event
		var more bool
		page, more, err = s.page(ctx, c, after, end, limit)
		// What lies before a damaged row is still worth showing.
		for _, e := range page {
			if after = e.ID; !yield(e, nil) {
				return 0, errEnough
			}
		}
		if left -= len(page); !more || left == 0 {
			break
		}
	}
	return end, err
}

// span returns the ids between which the events of f lie.
func (s *Store) span(ctx context.Context, f Filter, c clause) (after, end int64, err error) {
	if f.RunID == "" {
		err = s.db.QueryRowContext(ctx, selectLastID).Scan(&end)
	} else {
		err = s.db.QueryRowContext(ctx, `SELECT coalesce((SELECT min(id) - 1 FROM events WHERE run_id = ?1), 0),
			coalesce((SELECT max(id) FROM events WHERE run_id = ?1), 0)`, f.RunID).Scan(&after, &end)
	}
	if after = max(after, f.After); f.Before > 0 {
		end = min(end, f.Before-1)
	}
	if err != nil || f.Last <= 0 {
		return after, end, err
	}
	// With fewer matches than were asked for, this still spares a second search of the rest.
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(min(id) - 1, ?) FROM (SELECT id`+c.text+` ORDER BY id DESC LIMIT ?)`,
		append(append([]any{end}, c.args...), after, end, f.Last)...).Scan(&after)
	return after, end, err
}

func (s *Store) page(ctx context.Context, c clause, after, end int64, limit int) (page []Event, more bool, err error) {
	bytes := 0
	for r, err := range query(ctx, s.db, scanRow, `SELECT `+rowColumns+c.text+` ORDER BY id LIMIT ?`, append(c.args, after, end, limit)...) {
		var e Event
		if err == nil {
			e, err = r.event()
		}
		if err != nil {
			return page, false, err
		}
		if page, bytes = append(page, e), bytes+len(r.data); bytes >= pageBytes {
			return page, true, nil
		}
	}
	return page, len(page) == limit, nil
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// query yields a query's rows. An error is the last thing yielded.
func query[T any](ctx context.Context, db querier, scan func(*sql.Rows) (T, error), text string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		rows, err := db.QueryContext(ctx, text, args...)
		if err != nil {
			yield(none, err)
			return
		}
		defer func() { _ = rows.Close() }()
		for rows.Next() {
			if value, err := scan(rows); !yield(value, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(none, err)
		}
	}
}

// collect returns a query's rows, up to the first error.
func collect[T any](ctx context.Context, db querier, scan func(*sql.Rows) (T, error), text string, args ...any) (all []T, err error) {
	for value, err := range query(ctx, db, scan, text, args...) {
		if err != nil {
			return all, err
		}
		all = append(all, value)
	}
	return all, nil
}
