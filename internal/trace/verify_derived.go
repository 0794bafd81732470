package trace

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"drawbar/internal/plain"
)

// The chain covers the events. Readers reach them through the list of runs and
// through indexes, so a change to those could hide an event just as well.

// schema finds a table or index that was redefined, and any trigger. A person's own indexes and views do no harm.
func (v *verifier) schema(ctx context.Context) error {
	fresh, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer func() { _ = fresh.Close() }()
	fresh.SetMaxOpenConns(1) // each connection would be another database
	if _, err := fresh.ExecContext(ctx, strings.Join(migrations[:], "")); err != nil {
		return err
	}
	const definitions = `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL`
	want, errWant := collect(ctx, fresh, scanText, definitions)
	got, errGot := collect(ctx, v.tx, scanText, definitions)
	triggers, errTriggers := collect(ctx, v.tx, scanText, `SELECT name FROM sqlite_schema WHERE type = 'trigger'`)
	if err := errors.Join(errWant, errGot, errTriggers); err != nil {
		return err
	}
	for _, definition := range want {
		if !slices.Contains(got, definition) {
			return broken(0, "", "the %s was changed or dropped", strings.ToLower(strings.Join(strings.Fields(definition)[1:3], " ")))
		}
	}
	if len(triggers) > 0 {
		return broken(0, "", "the trigger %s was added", field(triggers[0]))
	}
	return nil
}

func (v *verifier) indexes(ctx context.Context) error {
	var health string
	if err := v.tx.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&health); err != nil || health == "ok" {
		return err
	}
	return broken(0, "", "the file is damaged: %s", plain.Line(health))
}

type listedRun struct {
	id              string
	started, lastID int64
	summary         []byte
	hasEvents       bool
}

func scanListed(rows *sql.Rows) (r listedRun, err error) {
	err = rows.Scan(&r.id, &r.started, &r.lastID, &r.summary, &r.hasEvents)
	return r, err
}

func (v *verifier) summaries(ctx context.Context) error {
	for listed, err := range query(ctx, v.tx, scanListed,
		`SELECT id, started, last_id, summary, EXISTS (SELECT 1 FROM events WHERE run_id = runs.id) FROM runs ORDER BY started`) {
		if err != nil {
			return err
		}
		if counted := v.runs[listed.id]; !listed.agreesWith(counted, v.chain.pruned.ID) {
			return broken(0, listed.id, "the summary of run %s does not agree with its events", field(listed.id))
		}
		delete(v.runs, listed.id)
	}
	if len(v.runs) > 0 {
		run := v.runs[slices.Min(slices.Collect(maps.Keys(v.runs)))]
		return broken(run.FirstID, run.ID, "run %s has events, but is missing from the list of runs", field(run.ID))
	}
	return nil
}

// agreesWith takes the sum of the run's chained events, or nil if it has none.
func (l listedRun) agreesWith(counted *runRow, pruned int64) bool {
	if l.summary == nil {
		return counted == nil && l.hasEvents // version 1 has only just begun it
	}
	var stored Run
	if json.Unmarshal(l.summary, &stored) != nil || stored.Started.UnixNano() != l.started {
		return false
	}
	trimmed := 0 < stored.FirstID && stored.FirstID <= pruned
	switch {
	case counted == nil:
		return trimmed && l.lastID <= pruned
	case counted.lastID != l.lastID:
		return false
	case trimmed:
		return stored.covers(counted.Run)
	}
	summary, err := json.Marshal(counted.Run)
	return err == nil && string(summary) == string(l.summary)
}

// covers reports whether r tells of at least as much as the rest of its events do.
func (r *Run) covers(rest Run) bool {
	all, some := reflect.ValueOf(r.Counts), reflect.ValueOf(rest.Counts)
	for i := range all.NumField() {
		if all.Field(i).Int() < some.Field(i).Int() {
			return false
		}
	}
	holds := func(fact, inRest string) bool { return fact != "" || inRest == "" }
	return holds(r.Untrusted, rest.Untrusted) && holds(r.Private, rest.Private) && holds(r.Outward, rest.Outward) &&
		r.Latest.Equal(rest.Latest) && r.Events > rest.Events
}
