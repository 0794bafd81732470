package trace

import (
	"strings"
	"testing"
	"time"
)

func verified(t testing.TB, s *Store) Report {
	t.Helper()
	report, err := s.Verify(t.Context(), Link{})
	must(t, err)
	if report.Break != nil {
		t.Fatal(report)
	}
	return report
}

func wantBreak(t *testing.T, s *Store, kept Link, want string) {
	t.Helper()
	report, err := s.Verify(t.Context(), kept)
	must(t, err)
	if report.Break == nil || !strings.Contains(report.Break.Message, want) {
		t.Errorf("got %q, want a break with %q", report, want)
	}
}

// withSample returns a folder whose record holds the seven events of the sample run.
func withSample(t *testing.T) string {
	dir := t.TempDir()
	s := open(t, dir)
	for _, e := range sampleRun() {
		s.Record(e)
	}
	must(t, s.Close())
	return dir
}

func TestVerifyNamesTheFirstPlaceThatWasChanged(t *testing.T) {
	const copied = `INSERT INTO events SELECT %, run_id, time, kind, request, logged, data, hash, views, tag, host FROM events WHERE id = 5`
	edited := "event 5 (decision, run " + sampleRunID + ") does not match"
	for statements, want := range map[string]string{
		`UPDATE events SET data = replace(data, 'deny', 'allow') WHERE id >= 5`: edited,
		`UPDATE events SET time = time + 1 WHERE id = 5`:                        edited,
		`UPDATE events SET request = 9 WHERE id = 5`:                            edited,
		`UPDATE events SET logged = 0 WHERE id = 5`:                             edited,
		`UPDATE events SET views = 0 WHERE id = 5`:                              edited,
		`UPDATE events SET tag = 'x' WHERE id = 5`:                              edited,
		`UPDATE events SET host = 'x' WHERE id = 5`:                             edited,
		`UPDATE events SET tag = tag || host, host = '' WHERE id = 5`:           edited,
		`UPDATE events SET hash = zeroblob(32) WHERE id = 5`:                    edited,
		`UPDATE events SET kind = 'body' WHERE id = 5`:                          "event 5 (body,",
		`UPDATE events SET run_id = 'other' WHERE id = 5`:                       "event 5 (decision, run other)",
		`UPDATE events SET hash = NULL WHERE id = 7`:                            "event 7 (run_ended, run " + sampleRunID + ") has no hash",
		`DELETE FROM events WHERE id = 1`:                                       "event 1 is missing, before event 2",
		`DELETE FROM events WHERE id IN (3, 4, 6)`:                              "events 3 to 4 are missing",
		`DELETE FROM events WHERE id > 5`:                                       "events 6 to 7 are missing from the end",
		`DELETE FROM events; DELETE FROM runs`:                                  "events 1 to 7 are missing from the end",
		strings.Replace(copied, "%", "8", 1):                                    "event 8 (decision",
		strings.Replace(copied, "%", "0", 1):                                    "before the start of the chain",
		`INSERT INTO events (run_id, time, kind, request, logged, data) SELECT run_id, time, kind, request, logged, data FROM events WHERE id = 5`: "event 8 (decision, run " + sampleRunID + ") has no hash",
		`UPDATE events SET id = -id WHERE id IN (5, 6); UPDATE events SET id = 11 + id WHERE id < 0`:                                               "event 5 (request_done",
		`UPDATE chain SET pruned_id = 3, pruned_hash = (SELECT hash FROM events WHERE id = 3); DELETE FROM events WHERE id <= 3`:                   "events 1 to 3 are missing from the start",
		`UPDATE chain SET head_id = 5, head_hash = (SELECT hash FROM events WHERE id = 5)`:                                                         "past the end of the chain",
		`UPDATE chain SET head_hash = randomblob(32)`:                                                                                              "not the one that the chain ended with",

		`DELETE FROM runs`:               "is missing from the list of runs",
		`UPDATE runs SET started = 0`:    "the summary of run",
		`UPDATE runs SET last_id = 1`:    "the summary of run",
		`UPDATE runs SET summary = NULL`: "the summary of run",
		`UPDATE runs SET summary = replace(summary, '"flagged":1', '"flagged":0')`: "the summary of run",
		`INSERT INTO runs (id, started) VALUES ('later', 9e18)`:                    "the summary of run later",
		`DROP INDEX events_log; CREATE INDEX events_log ON events (id)`:            "the index events_log was changed",
		`CREATE TRIGGER quiet AFTER INSERT ON events BEGIN SELECT 1; END`:          "the trigger quiet was added",
	} {
		t.Run(statements, func(t *testing.T) {
			t.Parallel()
			dir := withSample(t)
			tamper(t, dir, statements)
			s := open(t, dir)
			wantBreak(t, s, Link{}, want)
			// Later runs must go on recording, and must not mend it.
			must(t, s.RecordNow(note("next", "x")))
			wantBreak(t, s, Link{}, "")
		})
	}
}

func TestVerifyFindsAnIndexThatLeavesAnEventOut(t *testing.T) {
	dir := withSample(t)
	tamper(t, dir, `DROP INDEX events_by_run; CREATE INDEX events_by_run ON events (run_id) WHERE id != 5;
		PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, ' WHERE id != 5', '')`)
	wantBreak(t, open(t, dir), Link{}, "events_by_run")
}

func TestAPersonsOwnIndexAndAVacuumAreNoBreak(t *testing.T) {
	dir := withSample(t)
	tamper(t, dir, `CREATE INDEX mine ON events (kind); ANALYZE; VACUUM`)
	if got := verified(t, open(t, dir)).Events; got != 7 {
		t.Errorf("found %d events", got)
	}
}

// The figure comes from another implementation of the layout that docs/record.md gives.
func TestTheHashOfAnEventNeverChanges(t *testing.T) {
	s := open(t, t.TempDir())
	s.Record(Event{RunID: "r", Time: time.Unix(0, 5), Request: 2, Payload: Notice{Topic: "t", Message: "m"}})
	if got, want := verified(t, s).Head.String(), "1:7e3356ffd838931e417d0472584281eb360a03d9c9686e3769618480f04c3cc5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAKeptHeadShowsARecordThatWasRewrittenWhole(t *testing.T) {
	s := open(t, withSample(t))
	kept, err := ParseLink(" " + verified(t, s).Head.String() + "\r\n")
	must(t, err)
	s.Record(note("later", "x"))
	if report, err := s.Verify(t.Context(), kept); err != nil || report.Break != nil {
		t.Errorf("a record that only grew gave %v, %v", report, err)
	}

	forged := open(t, t.TempDir())
	wantBreak(t, forged, kept, "events 1 to 7 are missing from the end")
	for range 8 {
		forged.Record(note(sampleRunID, "all is well"))
	}
	verified(t, forged)
	wantBreak(t, forged, kept, "event 7 does not have the hash that you kept")

	must(t, s.Prune(t.Context(), Retention{MaxAge: time.Hour}, time.Now().AddDate(9, 0, 0)))
	wantBreak(t, s, kept, "cannot be checked")

	for _, text := range []string{"", "7", "7:abc", "-" + kept.String(), kept.String() + "00"} {
		_, err := ParseLink(text)
		wantError(t, err, "is not a head")
	}
}

func TestAMissingHeadIsDamage(t *testing.T) {
	dir := withSample(t)
	tamper(t, dir, `DELETE FROM chain`)
	if _, err := Open(dir); !Damaged(err) {
		t.Errorf("got %v", err)
	}
}
