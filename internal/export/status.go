package export

import (
	"context"
	"time"

	"drawbar/internal/trace"
)

// History is what has become of a queue's events, in every process.
type History struct {
	Sent         int64     `json:"sent"`
	LastSent     time.Time `json:"last_sent,omitzero"`
	Lost         int64     `json:"lost"` // at most
	LastLoss     string    `json:"last_loss,omitempty"`
	Failure      string    `json:"failure,omitempty"` // of the latest try
	FailingSince time.Time `json:"failing_since,omitzero"`
}

// Status is where a queue stands.
type Status struct {
	// Backlog may count some events that turn out not to be for export, such as review findings.
	Backlog int64 `json:"backlog"`
	History
}

// Status changes nothing, and waits for no sender.
func (q Queue) Status(ctx context.Context, store *trace.Store) (Status, error) {
	c, err := q.cursor()
	if err == nil {
		c, err = c.within(ctx, store)
	}
	if err != nil {
		return Status{}, err
	}
	tickets, err := q.tickets()
	if err != nil || len(tickets) == 0 {
		return Status{History: c.History}, err
	}
	status := Status{Backlog: int64(len(c.Unsettled)), History: c.History}
	for runID := range tickets {
		waiting, err := store.Count(ctx, trace.Filter{RunID: runID, Kinds: exportedKinds(), After: c.ID})
		if err != nil {
			return Status{}, err
		}
		status.Backlog += waiting
	}
	return status, nil
}
