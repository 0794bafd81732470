package trace

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"
)

const (
	oldEvents  = 12
	oldOpenRun = "20260314-102653-0b1c2d"
)

// withVersion1 returns a folder with a record of version 1, whose run with no end has extra more notices.
func withVersion1(t *testing.T, extra int) string {
	dump, err := os.ReadFile("testdata/version1.sql")
	must(t, err)
	dir := t.TempDir()
	tamper(t, dir, string(dump)+fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT %d)
		INSERT INTO events (run_id, time, kind, request, logged, data) SELECT run_id, time, kind, request, logged, data FROM n, events WHERE id = 12`, extra))
	return dir
}

// oldWriter records with the statements of version 1, on a connection that it opens at once.
func oldWriter(t *testing.T, dir string) func(run, message string) {
	db, err := sql.Open("sqlite", filepath.Join(dir, fileName)+"?_busy_timeout=10000")
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return func(run, message string) {
		_, err := db.Exec(`BEGIN IMMEDIATE; INSERT OR IGNORE INTO runs (id, started) VALUES (?1, ?2);
			INSERT INTO events (run_id, time, kind, request, logged, data) VALUES (?1, ?2, 'notice', 0, 1, json_object('topic', 'old', 'message', ?3)); COMMIT`,
			run, time.Now().UnixNano(), message)
		must(t, err)
	}
}

func TestAnUpgradedRecordIsWholeChainedAndFiltered(t *testing.T) {
	s := open(t, withVersion1(t, 0))
	if got := read(t, s, Filter{RunID: sampleRunID}); len(got) != 7 || !reflect.DeepEqual(got[:3], sampleRun()[:3]) {
		t.Errorf("got %+v", got)
	}
	if report := verified(t, s); report.Events != oldEvents || report.Upgraded != oldEvents {
		t.Errorf("got %+v", report)
	}
	if got := read(t, s, Filter{Tags: []string{"guardrail"}, Host: "kube.example", Views: ViewBlocked}); len(got) != 1 {
		t.Errorf("the filter picked %+v", got)
	}
	runs, err := s.Runs(t.Context(), Page{})
	must(t, err)
	if len(runs) != 2 || runs[0].Untrusted != "docs.example/page" || runs[0].Status != nil || runs[1].Blocked != 1 || runs[1].Workspace != "/home/ana/shop" {
		t.Errorf("got %+v", runs)
	}
}

func TestWhatWasWrongBeforeTheUpgradeDoesNotStopIt(t *testing.T) {
	dir := withVersion1(t, 0)
	tamper(t, dir, `UPDATE events SET data = '{' WHERE id = 4; DELETE FROM events WHERE id IN (1, 9)`)
	if got := verified(t, open(t, dir)).Events; got != oldEvents-2 {
		t.Errorf("found %d events", got)
	}
}

func TestAnOlderProcessGoesOnWritingAfterTheUpgrade(t *testing.T) {
	dir := withVersion1(t, 0)
	old := oldWriter(t, dir)
	old(oldOpenRun, "before")
	s := open(t, dir)
	old(oldOpenRun, "after")
	must(t, s.RecordNow(note("new", "between")))
	old("late starter", "last")
	if got := messages(read(t, s, Filter{Tags: []string{"old"}})); !reflect.DeepEqual(got, []string{"before", "after", "last"}) {
		t.Errorf("got %q", got)
	}
	if got := verified(t, s).Events; got != oldEvents+4 {
		t.Errorf("found %d events", got)
	}
	old(sampleRunID, "this run had ended")
	wantBreak(t, s, Link{}, "event 17 (notice, run "+sampleRunID+") has no hash")
}

func TestOldEventsAgeFromTheUpgrade(t *testing.T) {
	s, limit := open(t, withVersion1(t, 0)), Retention{MaxAge: time.Hour}
	for _, c := range []struct {
		later time.Duration
		runs  int
	}{{59 * time.Minute, 2}, {61 * time.Minute, 0}} {
		must(t, s.Prune(t.Context(), limit, time.Now().Add(c.later)))
		if runs, err := s.Runs(t.Context(), Page{}); len(runs) != c.runs {
			t.Errorf("after %v there are %d runs (%v)", c.later, len(runs), err)
		}
		verified(t, s)
	}
}

func TestOldEventsCountTowardsASizeOnlyIfThePersonChoseIt(t *testing.T) {
	s := open(t, withVersion1(t, 3000))
	for _, spare := range []bool{true, false} {
		must(t, s.Prune(t.Context(), Retention{MaxSize: 200 << 10, SpareUpgraded: spare}, time.Now()))
		if through := verified(t, s).PrunedThrough; (through == 0) != spare {
			t.Errorf("with SpareUpgraded %v, events up to %d went", spare, through)
		}
	}
}
