package trace

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	fileName      = "trace.db"
	schemaVersion = 1
	// lockWait is how long another process may keep the database to itself.
	lockWait = 10 * time.Second
)

// A payload is JSON, so a new field or kind needs no new version. Ids are never
// used twice, so that a reader can keep its place while old events are deleted.
// The hash column is reserved for chaining events.
const schema = `
CREATE TABLE runs (
	id      TEXT PRIMARY KEY,
	started INTEGER NOT NULL
) STRICT;
CREATE INDEX runs_by_start ON runs (started);
CREATE TABLE events (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	run_id  TEXT NOT NULL,
	time    INTEGER NOT NULL,
	kind    TEXT NOT NULL,
	request INTEGER NOT NULL,
	logged  INTEGER NOT NULL,
	data    TEXT NOT NULL,
	hash    BLOB
) STRICT;
CREATE INDEX events_by_run ON events (run_id);
CREATE INDEX events_logged ON events (id) WHERE logged;
`

// A Store is the record of every run. It is safe for concurrent use.
type Store struct {
	path  string
	db    *sql.DB
	queue *queue
}

// Open opens the record in stateDir, and makes it if there is none.
func Open(stateDir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(stateDir, fileName))
	if err != nil {
		return nil, fmt.Errorf("open the record in %q: %w", stateDir, err)
	}
	s := &Store{path: path}
	if err := makePrivateFile(path); err != nil {
		return nil, s.explain("open", err)
	}
	options := url.Values{
		"_busy_timeout": {strconv.FormatInt(lockWait.Milliseconds(), 10)},
		"_synchronous":  {"FULL"}, // with NORMAL, a power cut may undo a commit
		"_txlock":       {"immediate"},
		"_error_rc":     {"1"},
		"_pragma":       {"journal_size_limit(16777216)"},
	}
	name := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options.Encode()}
	if s.db, err = sql.Open("sqlite", name.String()); err != nil {
		return nil, s.explain("open", err)
	}
	if err := s.prepare(); err != nil {
		_ = s.db.Close()
		return nil, s.explain("open", err)
	}
	s.queue = newQueue(func(events []Event) error { return s.explain("write to", s.insert(events)) })
	return s, nil
}

// Record queues an event, to be written within about a tenth of a second. It
// waits only if the queue is full. [Store.Err] tells if the writing fails.
func (s *Store) Record(e Event) { s.queue.add(stored(e)) }

// RecordNow returns once e, and every event queued before it, is on disk.
// After an error, e is not in the record and never will be.
func (s *Store) RecordNow(e Event) error { return s.queue.addNow(stored(e)) }

// Err returns an error while the record cannot be written, and for good once an event is lost.
func (s *Store) Err() error { return s.queue.err() }

// Close writes what is queued, and returns [Store.Err]. It may be called again.
func (s *Store) Close() error {
	s.queue.close()
	return errors.Join(s.Err(), s.explain("close", s.db.Close()))
}

func stored(e Event) Event {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	e.RunID, e.Payload = clip(e.RunID, maxName), clipped(e.Payload)
	return e
}

var errReadOnly = errors.New("the file is read-only")

// makePrivateFile sets the mode that SQLite then copies to its side files. It
// never opens a file that exists: closing that would drop this process's locks on it.
func makePrivateFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return file.Close()
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a file")
	case info.Mode()&0o200 == 0:
		return errReadOnly
	case info.Mode()&0o077 != 0:
		return os.Chmod(path, 0o600)
	}
	return nil
}

// prepare tries again on a busy database, because SQLite does not wait when
// two processes switch a new one to WAL at once.
func (s *Store) prepare() error {
	deadline := time.Now().Add(lockWait)
	for {
		current, err := hasSchema(s.db.QueryRow)
		if err == nil && !current {
			err = s.createSchema()
		}
		if resultCode(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func hasSchema(queryRow func(string, ...any) *sql.Row) (bool, error) {
	var version, objects int
	err := queryRow(`SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version`).Scan(&version, &objects)
	switch {
	case err != nil:
		return false, err
	case version > schemaVersion:
		return false, fmt.Errorf("a newer Drawbar wrote it (format %d; this one knows %d)\n"+
			"hint: upgrade Drawbar, or set DRAWBAR_HOME to another folder", version, schemaVersion)
	case version < schemaVersion && objects > 0:
		return false, errors.New("it is another program's database\nhint: move it away, or set DRAWBAR_HOME to another folder")
	}
	return version == schemaVersion, nil
}

func (s *Store) createSchema() error {
	// Only an empty database can be told to give back the space of deleted rows.
	if _, err := s.db.Exec(`PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	return s.transact(func(tx *sql.Tx) error {
		if done, err := hasSchema(tx.QueryRow); done || err != nil {
			return err
		}
		_, err := tx.Exec(schema + "PRAGMA user_version = " + strconv.Itoa(schemaVersion))
		return err
	})
}

func (s *Store) transact(do func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// resultCode returns SQLite's primary result code, or 0.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// explain names the file and the way out. It returns nil for nil.
func (s *Store) explain(operation string, err error) error {
	if err == nil {
		return nil
	}
	hint := ""
	switch code := resultCode(err); {
	case code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || errors.Is(err, errDamaged):
		hint = "\nhint: it is damaged; with no run active, move " + fileName + "* away to start a new record"
	case code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR:
		hint = "\nhint: check that its disk is sound and has free space"
	case code == sqlite3.SQLITE_BUSY:
		hint = "\nhint: another program has kept it locked for " + lockWait.String()
	case code == sqlite3.SQLITE_READONLY || code == sqlite3.SQLITE_CANTOPEN ||
		errors.Is(err, errReadOnly) || errors.Is(err, fs.ErrPermission):
		hint = "\nhint: make " + fileName + "* and their folder yours and writable, or set DRAWBAR_HOME to another folder"
	}
	return fmt.Errorf("%s the record %q: %w%s", operation, s.path, err, hint)
}
