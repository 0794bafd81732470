package trace

import (
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Link is a place in the chain: an event's id, and the hash of that event and all before it.
type Link struct {
	ID   int64
	Hash [sha256.Size]byte
}

// String returns "ID:HASH".
func (l Link) String() string { return fmt.Sprintf("%d:%x", l.ID, l.Hash) }

// MarshalText writes [Link.String].
func (l Link) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// ParseLink reads what [Link.String] wrote.
func ParseLink(text string) (Link, error) {
	number, digits, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), ":")
	id, badID := strconv.ParseUint(number, 10, 63)
	hash, badHash := hex.DecodeString(digits)
	if badID != nil || badHash != nil || len(hash) != sha256.Size {
		return Link{}, fmt.Errorf("%q is not a head of the record\nhint: give the whole ID:HASH that drawbar trace verify printed", text)
	}
	return Link{ID: int64(id), Hash: [sha256.Size]byte(hash)}, nil
}

// A hasher keeps its buffer from one row to the next.
type hasher []byte

// link returns the link that r makes after previous. Stored hashes depend on every byte of this.
func (h *hasher) link(previous Link, r *row) Link {
	b := (*h)[:0]
	b = append(b, previous.Hash[:]...)
	for _, number := range [...]int64{r.id, r.time, r.request, r.logged, r.views} {
		b = binary.BigEndian.AppendUint64(b, uint64(number))
	}
	for _, text := range [...]string{r.runID, r.kind, r.tag, r.host, r.data} {
		b = append(binary.BigEndian.AppendUint32(b, uint32(len(text))), text...)
	}
	*h = b
	return Link{ID: r.id, Hash: sha256.Sum256(b)}
}

// A chain is the one row of its table: where the hashes begin and end.
type chain struct {
	head     Link                          // the last event that was chained
	pruned   Link                          // the last event that retention deleted
	examined int64                         // the last event that was chained, or passed over as no event of Drawbar's
	lastID   int64                         // of the events table
	upgraded struct{ id, at, bytes int64 } // the last event of version 1, the time in seconds, and the size
}

const selectChain = `SELECT head_id, head_hash, pruned_id, pruned_hash, examined_id,
	(SELECT coalesce(max(id), 0) FROM events), upgraded_id, upgraded_at, upgraded_bytes FROM chain`

var errNoChain = fmt.Errorf("the head of its hash chain %w", errDamaged)

// readChain takes the Scan of a row of [selectChain].
func readChain(scan func(values ...any) error) (c chain, err error) {
	var head, pruned []byte
	err = scan(&c.head.ID, &head, &c.pruned.ID, &pruned, &c.examined, &c.lastID, &c.upgraded.id, &c.upgraded.at, &c.upgraded.bytes)
	if errors.Is(err, sql.ErrNoRows) || err == nil && (len(head) != sha256.Size || len(pruned) != sha256.Size) {
		return c, errNoChain
	}
	copy(c.head.Hash[:], head)
	copy(c.pruned.Hash[:], pruned)
	return c, err
}

// A change is a transaction that adds to the chain. The write lock orders the changes of all processes.
type change struct {
	*writer
	chain
	hasher hasher
	runs   map[string]*runRow
}

// extend runs do in a transaction, and then stores the chain's ends and the summaries that it touched.
func (w *writer) extend(do func(*change) error) error {
	return w.transact(func() (err error) {
		c := &change{writer: w, runs: map[string]*runRow{}}
		if c.chain, err = readChain(func(values ...any) error { return w.scan(selectChain, nil, values...) }); err != nil {
			return err
		}
		if err := do(c); err != nil {
			return err
		}
		if err := c.saveRuns(); err != nil {
			return err
		}
		return w.exec(`UPDATE chain SET head_id = ?, head_hash = ?, pruned_id = ?, pruned_hash = ?, examined_id = ?, upgraded_bytes = ?`,
			c.head.ID, c.head.Hash[:], c.pruned.ID, c.pruned.Hash[:], c.examined, c.upgraded.bytes)
	})
}

// append stores events, which are encoded in rows, at the end of the chain.
func (c *change) append(events []Event, rows []row) error {
	for c.examined < c.lastID {
		if err := c.adoptBatch(); err != nil {
			return err
		}
	}
	hashes := make([][sha256.Size]byte, len(rows))
	for i := range rows {
		// Ids are never used twice, so that a reader can keep its place and a cut tail stays a gap.
		c.examined++
		r := &rows[i]
		r.id = c.examined
		c.head = c.hasher.link(c.head, r)
		hashes[i] = c.head.Hash
		r.hash = hashes[i][:]
		if err := c.count(r, events[i].Payload); err != nil {
			return err
		}
	}
	return c.insert(rows)
}
