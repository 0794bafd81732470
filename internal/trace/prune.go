package trace

import (
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"time"
)

const (
	// One batch is all that a write, or the end of a run, ever waits for.
	prunedAtOnce      = 1000
	prunedBytesAtOnce = 4 << 20
	rowOverhead       = 150 // bytes of a row besides its data, indexes included

	selectUsedBytes = `SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`
)

// A pruning is one pass of retention.
type pruning struct {
	Retention
	now       time.Time
	shrinking bool // the record was found too large
}

// liveRuns returns a JSON list.
func (p *pruning) liveRuns() (string, error) {
	if p.Live == nil {
		return "[]", nil
	}
	ids, err := p.Live()
	if err != nil {
		return "", err
	}
	list, err := json.Marshal(append([]string{}, ids...))
	return string(list), err
}

type rowQuerier interface {
	querier
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// next returns the batch to delete, which is through 0 if there is none.
func (p *pruning) next(ctx context.Context, db rowQuerier) (due Pruned, err error) {
	c, err := readChain(db.QueryRowContext(ctx, selectChain).Scan)
	if err != nil {
		return due, err
	}
	excess, err := p.excess(ctx, db, c)
	if err != nil {
		return due, err
	}
	var bytes int64
	var batch Pruned
	for r, err := range query(ctx, db, scanAged, `SELECT id, time, kind, octet_length(data), hash FROM events WHERE id <= ? ORDER BY id LIMIT ?`, c.head.ID, prunedAtOnce) {
		if err != nil {
			return Pruned{}, err
		}
		if r.id <= c.upgraded.id {
			r.time = time.Unix(c.upgraded.at, 0)
		}
		age := p.now.Sub(r.time)
		switch {
		case bytes >= prunedBytesAtOnce:
			return due, nil
		case bytes < excess:
			batch.Reason = "size"
		case p.MaxAge > 0 && age > p.MaxAge:
			batch.Reason = "age"
		case age < -24*time.Hour:
			continue // a clock that was once wrong must not hold back what came after
		default:
			return due, nil
		}
		batch.Through, batch.ThroughHash, bytes = r.id, hex.EncodeToString(r.hash), bytes+r.bytes+rowOverhead
		// To delete only notes of deletions would make another, for ever.
		if r.hash != nil && (r.kind != string(KindPruned) || r.id < c.head.ID && bytes > prunedAtOnce/2*rowOverhead) {
			due = batch
		}
	}
	return due, nil
}

// excess returns how many bytes should go. Once over the limit it aims a tenth lower, so as to prune seldom.
func (p *pruning) excess(ctx context.Context, db rowQuerier, c chain) (int64, error) {
	var used int64
	if err := db.QueryRowContext(ctx, selectUsedBytes).Scan(&used); err != nil || p.MaxSize <= 0 {
		return 0, err
	}
	if p.SpareUpgraded && c.pruned.ID < c.upgraded.id {
		used -= c.upgraded.bytes
	}
	if p.shrinking = p.shrinking || used > p.MaxSize; !p.shrinking {
		return 0, nil
	}
	return used - p.MaxSize/10*9, nil
}

type agedRow struct {
	id, bytes int64
	time      time.Time
	kind      string
	hash      []byte
}

func scanAged(rows *sql.Rows) (r agedRow, err error) {
	var nanos int64
	err = rows.Scan(&r.id, &nanos, &r.kind, &r.bytes, &r.hash)
	r.time = time.Unix(0, nanos)
	return r, err
}

// deleteBatch notes the deletion in the chain itself, so that nobody can pass one off as retention's unseen.
func (p *pruning) deleteBatch(c *change, live string) error {
	due, err := p.next(context.Background(), c.conn) // another process may have been first
	if err != nil || due.Through == 0 {
		return err
	}
	note := []Event{{Time: p.now, Payload: due}}
	rows, err := encodeRows(note)
	if err != nil {
		return err
	}
	if err := c.append(note, rows); err != nil {
		return err
	}
	hash, _ := hex.DecodeString(due.ThroughHash)
	c.pruned = Link{ID: due.Through}
	copy(c.pruned.Hash[:], hash)
	if err := c.exec(`DELETE FROM events WHERE id <= ?`, due.Through); err != nil {
		return err
	}
	err = c.exec(`DELETE FROM runs WHERE last_id BETWEEN 1 AND ? AND id NOT IN (SELECT value FROM json_each(?))`, due.Through, live)
	if err != nil {
		return err
	}
	return c.exec(`PRAGMA incremental_vacuum`)
}
