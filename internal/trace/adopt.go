package trace

import (
	"context"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

const (
	adoptedAtOnce = 4096
	// breather lets other processes take the lock between the batches of a long job.
	breather = 10 * time.Millisecond
)

// adoptOld chains the events that version 1 wrote: before the upgrade, or since, in a process
// that is still running. Each batch is a commit, so any process can go on where another was killed.
func (s *Store) adoptOld(ctx context.Context) error {
	var busy error
	for examined := int64(-1); ctx.Err() == nil; {
		s.writer.mu.Lock()
		c, err := readChain(func(values ...any) error { return s.writer.scan(selectChain, nil, values...) })
		s.writer.mu.Unlock()
		if err != nil || c.examined >= c.lastID {
			return err
		}
		// A process that holds the lock to do the same work is worth waiting for.
		if busy != nil && c.examined == examined {
			return busy
		}
		examined, busy = c.examined, s.writer.extend((*change).adoptBatch)
		if busy != nil && resultCode(busy) != sqlite3.SQLITE_BUSY {
			return busy
		}
		if c.lastID-c.examined > adoptedAtOnce {
			time.Sleep(breather)
		}
	}
	return ctx.Err()
}

func (c *change) adoptBatch() error {
	rows, err := collect(context.Background(), c.conn, scanRow,
		`SELECT `+rowColumns+` FROM events WHERE id > ? ORDER BY id LIMIT ?`, c.examined, adoptedAtOnce)
	if err != nil {
		return err
	}
	upgrading := c.examined < c.upgraded.id
	for i := range rows {
		if err := c.adopt(&rows[i]); err != nil {
			return err
		}
		c.examined = rows[i].id
	}
	if upgrading {
		return c.scan(selectUsedBytes, nil, &c.upgraded.bytes)
	}
	return nil
}

// adopt leaves alone a row that version 1 cannot have written, for [Store.Verify] to find.
func (c *change) adopt(r *row) error {
	run, err := c.run(r.runID)
	if err != nil || r.hash != nil || r.id > c.upgraded.id && !run.oldAndOpen {
		return err
	}
	// An event that is already damaged is chained as it is. It must not stop the upgrade.
	e, err := r.event()
	if err == nil {
		r.index(e.Payload)
	}
	c.head = c.hasher.link(c.head, r)
	if err := c.count(r, e.Payload); err != nil {
		return err
	}
	return c.exec(`UPDATE events SET logged = ?, views = ?, tag = ?, host = ?, hash = ? WHERE id = ?`,
		r.logged, r.views, r.tag, r.host, c.head.Hash[:], r.id)
}
