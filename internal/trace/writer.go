package trace

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"
)

// A writer is the one connection through which a process changes the record. It keeps
// its statements prepared, and its pages cached. Its other methods are for use inside
// [writer.transact], or before it is shared.
type writer struct {
	mu       sync.Mutex
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	direct   map[string]driver.Stmt
}

func newWriter(db *sql.DB) (*writer, error) {
	conn, err := db.Conn(context.Background())
	return &writer{conn: conn, prepared: map[string]*sql.Stmt{}, direct: map[string]driver.Stmt{}}, err
}

// transact holds the database's write lock while do runs, and keeps all of its changes or none.
func (w *writer) transact(do func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.exec(`BEGIN IMMEDIATE`)
	if err != nil {
		return err
	}
	if err = do(); err == nil {
		err = w.exec(`COMMIT`)
	}
	if err != nil {
		_ = w.exec(`ROLLBACK`) // after some errors SQLite has already done so
	}
	return err
}

func (w *writer) statement(query string) (statement *sql.Stmt, err error) {
	if statement = w.prepared[query]; statement == nil {
		if statement, err = w.conn.PrepareContext(context.Background(), query); err == nil {
			w.prepared[query] = statement
		}
	}
	return statement, err
}

func (w *writer) exec(query string, args ...any) error {
	statement, err := w.statement(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// execDirect is exec without database/sql's copy and check of each argument, which costs a tenth of recording.
func (w *writer) execDirect(query string, args []driver.NamedValue) error {
	return w.conn.Raw(func(conn any) (err error) {
		statement := w.direct[query]
		if statement == nil {
			if statement, err = conn.(driver.Conn).Prepare(query); err != nil {
				return err
			}
			w.direct[query] = statement
		}
		_, err = statement.(driver.StmtExecContext).ExecContext(context.Background(), args)
		return err
	})
}

// scan reads the one row of a query into values.
func (w *writer) scan(query string, args []any, values ...any) error {
	statement, err := w.statement(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(values...)
}

func (w *writer) close() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, statement := range w.prepared {
		err = errors.Join(err, statement.Close())
	}
	for _, statement := range w.direct {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, w.conn.Close())
}
