package trace

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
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

// add counts an event, whose payload is nil if it is damaged. [Store.Verify] repeats
// this on stored runs, so a change to what it counts needs a migration.
func (r *Run) add(event *row, payload Payload) {
	r.Latest = time.Unix(0, event.time).UTC()
	if r.Events++; r.Events == 1 {
		r.ID, r.Started, r.FirstID = event.runID, r.Latest, event.id
	}
	switch p := payload.(type) {
	case RunStarted:
		r.RunStarted = p
	case RunEnded:
		r.Ended, r.Status = r.Latest, &p.Status
	case RequestDone:
		r.Requests++
		r.Sent, r.Received = r.Sent+p.Sent, r.Received+p.Received
		r.InputTokens, r.OutputTokens = r.InputTokens+int64(p.InputTokens), r.OutputTokens+int64(p.OutputTokens)
	case SpanRead:
		r.Spans++
	case ToolCalled:
		r.ToolCalls++
	case Finding:
		if p.Flagged {
			r.Flagged++
		}
	case Decision:
		if p.Outcome != Allow {
			r.Blocked++
		} else if p.prompted() {
			r.Approved++
		}
	case Tainted:
		if fact := map[string]*string{"untrusted": &r.Untrusted, "private": &r.Private, "outward": &r.Outward}[p.Label]; fact != nil {
			*fact = cmp.Or(*fact, p.Source, "unknown")
		}
	}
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

// A runRow is a run while a change counts its events.
type runRow struct {
	Run
	lastID     int64 // 0 unless the change has counted an event
	oldAndOpen bool  // version 1 began it, and it had not ended before the change
}

func (c *change) run(id string) (*runRow, error) {
	if run := c.runs[id]; run != nil {
		return run, nil
	}
	var version int
	var summary []byte
	err := c.scan(`SELECT version, summary FROM runs WHERE id = ?`, []any{id}, &version, &summary)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	run := new(runRow)
	_ = json.Unmarshal(summary, &run.Run) // a damaged one is for Verify to find, and must not stop the recording
	run.oldAndOpen, c.runs[id] = version == 1 && run.Status == nil, run
	return run, nil
}

func (c *change) count(r *row, payload Payload) error {
	if r.kind == string(KindPruned) {
		return nil
	}
	run, err := c.run(r.runID)
	if err == nil {
		run.add(r, payload)
		run.lastID = r.id
	}
	return err
}

func (c *change) saveRuns() error {
	for id, run := range c.runs {
		if run.lastID == 0 {
			continue
		}
		summary, err := json.Marshal(run.Run)
		if err == nil {
			err = c.exec(`INSERT INTO runs (id, started, version, last_id, summary) VALUES (?, ?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET started = excluded.started, last_id = excluded.last_id, summary = excluded.summary`,
				id, run.Started.UnixNano(), schemaVersion, run.lastID, string(summary))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
