package trace

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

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
