package trace

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"
)

// NewRunID returns an id such as "20260314-092653-7f3a9c": the time in UTC, and a random part.
func NewRunID(now time.Time) string {
	var random [3]byte
	_, _ = rand.Read(random[:]) // never fails
	return fmt.Sprintf("%s-%x", now.UTC().Format("20060102-150405"), random)
}

// ErrNoRun is wrapped by the error of [Store.FindRun] when no run matches.
var ErrNoRun = errors.New("no run is recorded")

// FindRun returns the id of the one run whose id starts with name or has it as
// its random part. For "" it returns the run that started last.
func (s *Store) FindRun(ctx context.Context, name string) (string, error) {
	s.catchUp()
	const shown = 5
	ids, err := collect(ctx, s.db, scanID,
		`SELECT id FROM runs WHERE substr(id, 1, length(?1)) = ?1 OR substr(id, -length(?1) - 1) = '-' || ?1
		ORDER BY id = ?1 DESC, started DESC, rowid DESC LIMIT ?2`, name, shown)
	switch {
	case err != nil:
		return "", s.explain("read", err)
	case len(ids) == 0 && name == "":
		return "", fmt.Errorf("%w in %q", ErrNoRun, s.path)
	case len(ids) == 0:
		return "", fmt.Errorf("%w with the id %q\nhint: leave the id out for the latest run", ErrNoRun, name)
	case len(ids) > 1 && name != "" && ids[0] != name:
		return "", fmt.Errorf("several runs match %q\nhint: the latest are %s", name, joinFields(ids, ", "))
	}
	return ids[0], nil
}

// A Filter picks events. The zero value picks all.
type Filter struct {
	RunID  string // a whole id
	Kinds  []Kind
	Logged bool // only the events that have a [LogLine]
	Last   int  // if above 0, only so many of the latest that match
}

func (f Filter) where() (clause string, args []any) {
	clause = "TRUE"
	if f.RunID != "" {
		clause, args = clause+" AND run_id = ?", append(args, f.RunID)
	}
	if len(f.Kinds) > 0 {
		clause += " AND kind IN (?" + strings.Repeat(", ?", len(f.Kinds)-1) + ")"
		for _, kind := range f.Kinds {
			args = append(args, string(kind))
		}
	}
	if f.Logged {
		clause += " AND logged"
	}
	return clause, args
}

// pageSize bounds one read. A reader that kept a transaction open behind a
// pager would make every writer's log grow.
const pageSize = 1000

// Events yields, oldest first, the events that match when the loop starts. An error is the last thing yielded.
func (s *Store) Events(ctx context.Context, f Filter) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		s.catchUp()
		if err := s.each(ctx, f, func(e Event) bool { return yield(e, nil) }); err != nil {
			yield(Event{}, s.explain("read", err))
		}
	}
}

func (s *Store) each(ctx context.Context, f Filter, visit func(Event) bool) error {
	var after, end int64
	if err := s.db.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM events`).Scan(&end); err != nil {
		return err
	}
	where, args := f.where()
	if f.Last > 0 {
		err := s.db.QueryRowContext(ctx, `SELECT id FROM events WHERE `+where+` AND id <= ? ORDER BY id DESC LIMIT 1 OFFSET ?`,
			append(args, end, f.Last)...).Scan(&after)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	for {
		page, err := collect(ctx, s.db, scanEvent, `SELECT id, run_id, time, kind, request, data FROM events
			WHERE `+where+` AND id > ? AND id <= ? ORDER BY id LIMIT ?`, append(args, after, end, pageSize)...)
		// What lies before a damaged row is still worth showing.
		for _, row := range page {
			if !visit(row.Event) {
				return nil
			}
			after = row.id
		}
		if err != nil || len(page) < pageSize {
			return err
		}
	}
}

// catchUp lets a store read its own writes. A failure to write is for [Store.Err] to tell.
func (s *Store) catchUp() { _ = s.queue.addNow() }

func scanID(rows *sql.Rows) (string, error) {
	var id string
	err := rows.Scan(&id)
	return id, err
}

type storedEvent struct {
	Event
	id int64
}

func scanEvent(rows *sql.Rows) (row storedEvent, err error) {
	var nanos, request int64
	var kind string
	var data []byte
	if err := rows.Scan(&row.id, &row.RunID, &nanos, &kind, &request, &data); err != nil {
		return row, err
	}
	row.Time, row.Request = time.Unix(0, nanos), uint64(request)
	if row.Payload, err = decodePayload(Kind(kind), data); err != nil {
		return row, fmt.Errorf("event %d %w", row.id, err)
	}
	return row, nil
}

// collect returns a query's rows, up to the first error.
func collect[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		row, err := scan(rows)
		if err != nil {
			return all, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
