package trace

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// NewRunID returns an id such as "20260314-092653-7f3a9c": the time in UTC, and a random part.
func NewRunID(now time.Time) string {
	var random [3]byte
	_, _ = rand.Read(random[:]) // never fails
	return fmt.Sprintf("%s-%x", now.UTC().Format("20060102-150405"), random)
}

// ErrNoRun is wrapped by the error of [Store.FindRun] when no run matches.
var ErrNoRun = errors.New("no run is recorded")

// FindRun returns the id of the one run whose id starts with name or has it as
// its random part. For "" it returns the run that started last.
func (s *Store) FindRun(ctx context.Context, name string) (string, error) {
	s.catchUp(ctx)
	const shown = 5
	ids, err := collect(ctx, s.db, scanText,
		`SELECT id FROM runs WHERE substr(id, 1, length(?1)) = ?1 OR substr(id, -length(?1) - 1) = '-' || ?1
		ORDER BY id = ?1 DESC, started DESC, rowid DESC LIMIT ?2`, name, shown)
	switch {
	case err != nil:
		return "", s.explain("read", err)
	case len(ids) == 0 && name == "":
		return "", fmt.Errorf("%w in %q", ErrNoRun, s.path)
	case len(ids) == 0:
		return "", fmt.Errorf("%w with the id %q\nhint: leave the id out for the latest run", ErrNoRun, name)
	case len(ids) > 1 && name != "" && ids[0] != name:
		return "", fmt.Errorf("several runs match %q\nhint: the latest are %s", name, joinFields(ids, ", "))
	}
	return ids[0], nil
}

func scanText(rows *sql.Rows) (string, error) {
	var text string
	err := rows.Scan(&text)
	return text, err
}
