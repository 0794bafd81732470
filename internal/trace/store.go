package trace

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	fileName = "trace.db"
	// lockWait is how long another process may keep the database to itself.
	lockWait = 10 * time.Second
	// upgradeWait is longer, as another process may be upgrading a large record.
	upgradeWait = time.Minute
)

// A Store is the record of every run. It is safe for concurrent use.
type Store struct {
	path   string
	db     *sql.DB
	writer *writer
	queue  *queue

	written atomic.Int64 // bytes since retention last looked
	closing sync.Once
	closed  error
}

// Open opens the record in stateDir, makes it if there is none, and upgrades an older one.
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
		"_error_rc":     {"1"},
		"_pragma":       {"journal_size_limit(16777216)"},
	}
	// Without a slash before it, the drive of a Windows path would be read as a host.
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	if s.db, err = sql.Open("sqlite", name.String()); err != nil {
		return nil, s.explain("open", err)
	}
	if s.writer, err = newWriter(s.db); err != nil {
		_ = s.db.Close()
		return nil, s.explain("open", err)
	}
	if err = s.writer.prepare(); err == nil {
		err = s.adoptOld(context.Background())
	}
	if err != nil {
		_, _ = s.writer.close(), s.db.Close()
		return nil, s.explain("open", err)
	}
	s.queue = newQueue(func(events []Event) error { return s.explain("write to", s.insert(events)) })
	return s, nil
}

// Record queues an event, to be written within about a tenth of a second. It
// never waits. [Store.Err] tells if the writing fails, or falls too far behind.
func (s *Store) Record(e Event) { s.queue.add(stored(e)) }

// RecordNow returns once e, and every event queued before it, is on disk.
// After an error, e is not in the record and never will be.
func (s *Store) RecordNow(e Event) error { return s.queue.addNow(stored(e)) }

// Err returns an error while the record cannot be written, and for good once an event is lost.
func (s *Store) Err() error { return s.queue.err() }

// Close writes what is queued, and returns [Store.Err]. It may be called again.
func (s *Store) Close() error {
	s.closing.Do(func() {
		s.queue.close()
		s.closed = s.explain("close", errors.Join(s.writer.close(), s.db.Close()))
	})
	return errors.Join(s.Err(), s.closed)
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
	for _, side := range []string{path + "-wal", path + "-shm"} {
		if info, err := os.Stat(side); err == nil && info.Mode()&0o077 != 0 {
			if err := os.Chmod(side, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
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

// resultCode returns SQLite's primary result code, or 0.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// Damaged reports whether err comes of what the file holds, and not of its surroundings.
func Damaged(err error) bool {
	code := resultCode(err)
	return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || errors.Is(err, errDamaged)
}

// explain names the file and the way out. It returns nil for nil.
func (s *Store) explain(operation string, err error) error {
	if err == nil {
		return nil
	}
	hint := ""
	switch code := resultCode(err); {
	case Damaged(err):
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
