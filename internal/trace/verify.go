package trace

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// A Report is what [Store.Verify] found.
type Report struct {
	Events int64 `json:"events"` // that were found in order
	Head   Link  `json:"head"`   // the last of them
	// PrunedThrough is the last event that retention deleted, or 0.
	PrunedThrough int64 `json:"pruned_through_id,omitempty"`
	// Upgraded counts the events that were chained only at the upgrade from version 1.
	Upgraded int64  `json:"upgraded,omitempty"`
	Break    *Break `json:"break,omitempty"` // nil if the record is whole
}

// A Break is the first place where the record is not as Drawbar left it.
type Break struct {
	ID      int64  `json:"id,omitempty"` // of the event, if it is about one
	RunID   string `json:"run_id,omitempty"`
	Message string `json:"message"`
}

func (b *Break) Error() string { return b.Message }

func broken(id int64, runID, format string, args ...any) error {
	return &Break{ID: id, RunID: runID, Message: fmt.Sprintf(format, args...)}
}

// Verify checks the hash chain, and all that is derived from the events, in one snapshot.
// Kept is a head from an earlier report that the chain must pass through, or the zero Link.
func (s *Store) Verify(ctx context.Context, kept Link) (Report, error) {
	s.catchUp(ctx)
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return Report{}, s.explain("read", err)
	}
	defer func() { _ = tx.Rollback() }()
	v := &verifier{tx: tx, kept: kept, runs: map[string]*runRow{}}
	for _, check := range []func(context.Context) error{v.schema, v.events, v.ends, v.summaries, v.indexes} {
		err := check(ctx)
		if found, ok := errors.AsType[*Break](err); ok {
			v.Break = found
			break
		}
		if err != nil {
			return v.Report, s.explain("read", err)
		}
	}
	return v.Report, nil
}

type verifier struct {
	Report
	tx     *sql.Tx
	kept   Link
	chain  chain
	hasher hasher
	noted  Pruned // the latest note of a deletion
	runs   map[string]*runRow
}

func (v *verifier) events(ctx context.Context) (err error) {
	if v.chain, err = readChain(v.tx.QueryRowContext(ctx, selectChain).Scan); err != nil {
		return err
	}
	v.Head, v.PrunedThrough = v.chain.pruned, v.chain.pruned.ID
	if err := v.passKept(Link{}); err != nil {
		return err
	}
	for r, err := range query(ctx, v.tx, scanRow, `SELECT `+rowColumns+` FROM events ORDER BY id`) {
		if err == nil {
			err = v.event(ctx, &r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) event(ctx context.Context, r *row) error {
	if r.hash == nil && r.id > v.chain.examined {
		// Version 1 may have written it just now.
		var version int
		if err := v.tx.QueryRowContext(ctx, `SELECT coalesce(min(version), 0) FROM runs WHERE id = ?`, r.runID).Scan(&version); err != nil || version == 1 {
			return err
		}
	}
	previous, link := v.Head, v.hasher.link(v.Head, r)
	place := (*place)(r)
	switch {
	case r.hash == nil:
		return broken(r.id, r.runID, "%s has no hash: it was inserted or edited", place)
	case r.id <= previous.ID:
		return broken(r.id, r.runID, "%s lies before the start of the chain: it was inserted", place)
	case !bytes.Equal(r.hash, link.Hash[:]) && r.id > previous.ID+1:
		return broken(previous.ID+1, r.runID, "%s missing, before %s", idRange(previous.ID+1, r.id-1), place)
	case !bytes.Equal(r.hash, link.Hash[:]):
		return broken(r.id, r.runID, "%s does not match its hash: it was edited, moved or inserted", place)
	case r.id > v.chain.head.ID:
		return broken(r.id, r.runID, "%s lies past the end of the chain: it was inserted", place)
	}
	v.Head = link
	if v.Events++; r.id <= v.chain.upgraded.id {
		v.Upgraded++
	}
	e, _ := r.event() // one that was damaged before it was chained is counted without its payload
	if noted, ok := e.Payload.(Pruned); ok {
		v.noted = noted
	} else {
		if v.runs[r.runID] == nil {
			v.runs[r.runID] = new(runRow)
		}
		v.runs[r.runID].add(r, e.Payload)
		v.runs[r.runID].lastID = r.id
	}
	return v.passKept(previous)
}

// passKept checks the kept head if the walk has reached it in its step from previous.
func (v *verifier) passKept(previous Link) error {
	switch {
	case v.kept.ID <= previous.ID || v.kept.ID > v.Head.ID || v.kept == v.Head:
		return nil
	case v.kept.ID < v.chain.pruned.ID:
		return broken(v.kept.ID, "", "the head that you kept cannot be checked: the record says that retention deleted events up to %d", v.chain.pruned.ID)
	}
	return broken(v.kept.ID, "", "event %d does not have the hash that you kept: the record up to there was rewritten or replaced", v.kept.ID)
}

func (v *verifier) ends(context.Context) error {
	start := v.chain.pruned
	switch last := max(v.chain.head.ID, v.kept.ID); {
	case last > v.Head.ID:
		return broken(v.Head.ID+1, "", "%s missing from the end", idRange(v.Head.ID+1, last))
	case v.Head != v.chain.head:
		return broken(v.Head.ID, "", "event %d is not the one that the chain ended with", v.Head.ID)
	case start != Link{} && start.String() != fmt.Sprintf("%d:%s", v.noted.Through, v.noted.ThroughHash):
		return broken(v.noted.Through+1, "", "%s missing from the start, and retention left no note of that", idRange(v.noted.Through+1, start.ID))
	}
	return nil
}

func idRange(first, last int64) string {
	if first >= last {
		return fmt.Sprintf("event %d is", last)
	}
	return fmt.Sprintf("events %d to %d are", first, last)
}

// A place names a row in a message.
type place row

func (p *place) String() string {
	return fmt.Sprintf("event %d (%s, run %s)", p.id, field(p.kind), field(p.runID))
}
