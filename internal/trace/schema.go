package trace

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

const schemaVersion = len(migrations)

// migrations[n] takes a database from version n to the next. Users have run them, so
// none may change. A payload is JSON, so a new field or kind needs no new version.
var migrations = [...]string{`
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
`,
	// Every new column has a default, so that a version 1 process which is still running can
	// go on writing. The old events are chained afterwards, a batch at a time: see adoptOld.
	`
ALTER TABLE events ADD COLUMN views INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN tag TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN host TEXT NOT NULL DEFAULT '';
DROP INDEX events_logged;
CREATE INDEX events_log ON events (id, logged, run_id, time, views, tag, host) WHERE logged;
ALTER TABLE runs ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE runs ADD COLUMN last_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN summary TEXT;
CREATE INDEX runs_by_last ON runs (last_id);
CREATE TABLE chain (
	one            INTEGER PRIMARY KEY CHECK (one = 1),
	head_id        INTEGER NOT NULL DEFAULT 0,
	head_hash      BLOB NOT NULL DEFAULT (zeroblob(32)),
	examined_id    INTEGER NOT NULL DEFAULT 0,
	pruned_id      INTEGER NOT NULL DEFAULT 0,
	pruned_hash    BLOB NOT NULL DEFAULT (zeroblob(32)),
	upgraded_id    INTEGER NOT NULL,
	upgraded_at    INTEGER NOT NULL,
	upgraded_bytes INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO chain (one, upgraded_id, upgraded_at) SELECT 1, coalesce(max(id), 0), unixepoch() FROM events;
`}

// prepare brings the database to the current version. It tries again on a busy one, because
// SQLite does not wait when two processes switch a new one to WAL at once.
func (w *writer) prepare() error {
	deadline := time.Now().Add(upgradeWait)
	for {
		version, err := w.version()
		if err == nil && version < schemaVersion {
			err = w.migrate(version)
		}
		if resultCode(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (w *writer) version() (version int, err error) {
	var objects int
	err = w.scan(`SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version`, nil, &version, &objects)
	switch {
	case err != nil:
		return 0, err
	case version > schemaVersion:
		return 0, fmt.Errorf("a newer Drawbar wrote it (format %d; this one knows %d)\n"+
			"hint: upgrade Drawbar, or set DRAWBAR_HOME to another folder", version, schemaVersion)
	case version < 0 || version == 0 && objects > 0:
		return 0, errors.New("it is another program's database\nhint: move it away, or set DRAWBAR_HOME to another folder")
	}
	return version, nil
}

func (w *writer) migrate(from int) error {
	if from == 0 {
		// Only an empty database can be told to give back the space of deleted rows.
		if err := w.exec(`PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`); err != nil {
			return err
		}
	}
	return w.transact(func() error {
		version, err := w.version() // another process may have been first
		if err != nil {
			return err
		}
		return w.exec(strings.Join(migrations[version:], "") + "PRAGMA user_version = " + strconv.Itoa(schemaVersion))
	})
}
