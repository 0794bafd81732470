package trace

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"
)

// A Run sums up a run's events. It still counts those that retention has deleted.
type Run struct {
	ID      string    `json:"run_id"`
	Started time.Time `json:"started"`
	Latest  time.Time `json:"latest"`                // the time of its last event
	Ended   time.Time `json:"ended,omitzero"`        // zero while it runs, or if it was killed
	Status  *int      `json:"exit_status,omitempty"` // nil likewise
	RunStarted
	Counts
	// The three facts of the Rule of Two: the first source of each, or "" if it does not hold.
	Untrusted string `json:"untrusted,omitempty"`
	Private   string `json:"private,omitempty"`
	Outward   string `json:"outward,omitempty"`

	FirstID int64 `json:"first_id"`
	Trimmed bool  `json:"trimmed,omitempty"` // retention has deleted its first events
}

// Counts are the totals of a run.
type Counts struct {
	Events       int64 `json:"events"`
	Requests     int64 `json:"requests"`
	Spans        int64 `json:"spans"`
	ToolCalls    int64 `json:"tool_calls"`
	Flagged      int64 `json:"flagged"`
	Blocked      int64 `json:"blocked"`  // decisions that refused or withheld
	Approved     int64 `json:"approved"` // decisions that allowed after a prompt
	Sent         int64 `json:"bytes_sent"`
	Received     int64 `json:"bytes_received"`
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
}

// A Page picks a stretch of the list of runs. The zero value picks all.
type Page struct {
	Before string // the id of the last run of the page before
	Limit  int
}

const selectRuns = `SELECT id, started, summary, (SELECT pruned_id FROM chain) FROM runs `

// Runs lists runs, newest first.
func (s *Store) Runs(ctx context.Context, page Page) ([]Run, error) {
	s.catchUp(ctx)
	where := `WHERE ?1 = ''`
	if page.Before != "" {
		where = `WHERE (started, rowid) < (SELECT started, rowid FROM runs WHERE id = ?1)`
	}
	runs, err := collect(ctx, s.db, scanRun, selectRuns+where+` ORDER BY started DESC, rowid DESC LIMIT ?2`, page.Before, cmp.Or(page.Limit, -1))
	return runs, s.explain("read", err)
}

// Run returns the run with a whole id. If there is none, its error wraps [ErrNoRun].
func (s *Store) Run(ctx context.Context, id string) (Run, error) {
	s.catchUp(ctx)
	runs, err := collect(ctx, s.db, scanRun, selectRuns+`WHERE id = ?`, id)
	if err != nil {
		return Run{}, s.explain("read", err)
	}
	if len(runs) == 0 {
		return Run{}, fmt.Errorf("%w with the id %q", ErrNoRun, id)
	}
	return runs[0], nil
}

func scanRun(rows *sql.Rows) (run Run, err error) {
	var id string
	var started, pruned int64
	var summary []byte
	if err := rows.Scan(&id, &started, &summary, &pruned); err != nil {
		return run, err
	}
	if summary != nil && json.Unmarshal(summary, &run) != nil {
		return run, fmt.Errorf("the summary of run %q %w", id, errDamaged)
	}
	run.ID, run.Started, run.Latest, run.Ended = id, time.Unix(0, started), run.Latest.Local(), run.Ended.Local()
	run.Trimmed = 0 < run.FirstID && run.FirstID <= pruned
	return run, nil
}
