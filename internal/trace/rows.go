package trace

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"
)

// A row is an event as it is stored. The hash covers every other column.
type row struct {
	id, time, request, logged, views int64
	runID, kind, tag, host, data     string
	hash                             []byte // nil until it is chained
}

const rowColumns = `id, run_id, time, kind, request, logged, views, tag, host, data, hash`

func scanRow(rows *sql.Rows) (r row, err error) {
	err = rows.Scan(&r.id, &r.runID, &r.time, &r.kind, &r.request, &r.logged, &r.views, &r.tag, &r.host, &r.data, &r.hash)
	return r, err
}

func encodeRows(events []Event) ([]row, error) {
	rows := make([]row, 0, len(events))
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	for _, e := range events {
		data.Reset()
		if err := encoder.Encode(e.Payload); err != nil {
			return nil, err
		}
		data.Truncate(data.Len() - len("\n"))
		rows = append(rows, row{runID: e.RunID, time: e.Time.UnixNano(), kind: string(e.Payload.Kind()), request: int64(e.Request), data: data.String()})
		rows[len(rows)-1].index(e.Payload)
	}
	return rows, nil
}

// index fills in the columns that filters use.
func (r *row) index(p Payload) {
	r.views, r.tag, r.host, r.logged = int64(viewsOf(p)), Tag(p), hostOf(p), 0
	if r.tag != "" {
		r.logged = 1
	}
}

func (r *row) event() (Event, error) {
	payload, err := decodePayload(Kind(r.kind), []byte(r.data))
	if err != nil {
		return Event{}, &DamagedError{ID: r.id, err: err}
	}
	return Event{
		RunID: r.runID, Time: time.Unix(0, r.time), Request: uint64(r.request), Payload: payload,
		ID: r.id, Hash: hex.EncodeToString(r.hash),
	}, nil
}

// insert writes all of events or none.
func (s *Store) insert(events []Event) error {
	// Encoding comes first, so that other processes do not wait for it.
	rows, err := encodeRows(events)
	if err != nil {
		return err
	}
	for i := range rows {
		s.written.Add(int64(len(rows[i].data)) + rowOverhead)
	}
	return s.writer.extend(func(c *change) error { return c.append(events, rows) })
}

// A statement costs as much as a few rows, so most rows share one.
const rowsAtOnce = 32

const (
	rowValues = `(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	insertOne = `INSERT OR FAIL INTO events (` + rowColumns + `) VALUES ` + rowValues
)

// OR FAIL spares SQLite a journal for each statement. After a failure the whole transaction is undone.
var insertMany = insertOne + strings.Repeat(", "+rowValues, rowsAtOnce-1)

func (w *writer) insert(rows []row) error {
	var args []driver.NamedValue
	for len(rows) > 0 {
		query, n := insertOne, 1
		if len(rows) >= rowsAtOnce {
			query, n = insertMany, rowsAtOnce
		}
		args = args[:0]
		for i := range n {
			r := &rows[i]
			for _, value := range [...]driver.Value{r.id, r.runID, r.time, r.kind, r.request, r.logged, r.views, r.tag, r.host, r.data, r.hash} {
				args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: value})
			}
		}
		if err := w.execDirect(query, args); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}
