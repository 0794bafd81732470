package trace

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func read(t testing.TB, s *Store, f Filter) (events []Event) {
	t.Helper()
	for e, err := range s.Events(t.Context(), f) {
		must(t, err)
		e.Time, e.ID, e.Hash = e.Time.UTC(), 0, ""
		events = append(events, e)
	}
	return events
}

// tamper runs SQL as another program would.
func tamper(t *testing.T, dir, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, fileName))
	must(t, err)
	_, err = db.Exec(statements)
	must(t, errors.Join(err, db.Close()))
}

func TestEventsComeBackAsTheyWereRecorded(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#%20 name", "state")
	want := append(sampleRun(), Event{RunID: "other", Time: sampleStart, Request: math.MaxUint64,
		Payload: Notice{Topic: "t", Message: "'); DROP TABLE events; --\x00\x1b\u202e\U000e0041"}})
	s := open(t, dir)
	for _, e := range want {
		s.Record(e)
	}
	must(t, s.Close())
	if got := read(t, open(t, dir), Filter{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestOnlyTheOwnerCanReadTheRecord(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	must(t, open(t, dir).RecordNow(note("r", "x")))
	for _, ending := range []string{"", "-wal", "-shm"} {
		must(t, os.Chmod(filepath.Join(dir, fileName+ending), 0o644))
	}
	must(t, open(t, dir).RecordNow(note("r", "x")))
	for name, want := range map[string]os.FileMode{"": 0o700, fileName: 0o600, fileName + "-wal": 0o600, fileName + "-shm": 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%q has mode %v, want %v", name, info.Mode().Perm(), want)
		}
	}
}

func TestCommitsAreSyncedAndSpaceCanBeGivenBack(t *testing.T) {
	s := open(t, t.TempDir())
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "auto_vacuum": "2", "user_version": "2"} {
		var got string
		must(t, s.db.QueryRow("PRAGMA "+pragma).Scan(&got))
		if got != want {
			t.Errorf("%s is %s, want %s", pragma, got, want)
		}
	}
}

func TestFiltersPickEventsAcrossPages(t *testing.T) {
	s := open(t, t.TempDir())
	var all []string
	for i := range 2*pageSize + 1 {
		all = append(all, strconv.Itoa(i))
		s.Record(note("a", all[i]))
		s.Record(Event{RunID: "b", Payload: RequestDone{}})
	}
	s.Record(Event{RunID: "a", Payload: RunEnded{}})
	s.Record(note("b", "last"))
	for _, c := range []struct {
		filter   Filter
		events   int
		messages []string
	}{
		{Filter{RunID: "a"}, len(all) + 1, all},
		{Filter{RunID: "a", Last: 3}, 3, all[len(all)-2:]},
		{Filter{RunID: "a", Last: 1 << 20}, len(all) + 1, all},
		{Filter{RunID: "b", Kinds: []Kind{KindNotice, KindRunEnded}}, 1, []string{"last"}},
		{Filter{Logged: true, Last: 2}, 2, []string{all[len(all)-1], "last"}},
		{Filter{RunID: "c"}, 0, nil},
	} {
		if got := read(t, s, c.filter); len(got) != c.events || !slices.Equal(messages(got), c.messages) {
			t.Errorf("%+v picked %d events with %d notices, want %d with %d", c.filter, len(got), len(messages(got)), c.events, len(c.messages))
		}
	}
}

func TestReadingEndsThoughTheRunGoesOn(t *testing.T) {
	s := open(t, t.TempDir())
	for range pageSize {
		s.Record(note("r", "old"))
	}
	seen := 0
	for _, err := range s.Events(t.Context(), Filter{}) {
		must(t, err)
		if seen++; seen == 1 {
			must(t, s.RecordNow(note("r", "new")))
		}
	}
	if seen != pageSize {
		t.Errorf("saw %d events, want %d", seen, pageSize)
	}
}

func TestReadingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := WriteJSON(new(bytes.Buffer), open(t, t.TempDir()).Events(ctx, Filter{})); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFindRun(t *testing.T) {
	s := open(t, t.TempDir())
	if _, err := s.FindRun(t.Context(), ""); !errors.Is(err, ErrNoRun) {
		t.Errorf("an empty record gave %v", err)
	}
	first, second := NewRunID(sampleStart), "20260315-080000-abc123"
	s.Record(Event{RunID: second, Time: sampleStart.Add(time.Hour), Payload: RunStarted{}})
	s.Record(Event{RunID: first, Time: sampleStart, Payload: RunStarted{}})
	s.Record(Event{RunID: first, Time: sampleStart.Add(2 * time.Hour), Payload: RunEnded{}})
	for name, want := range map[string]string{"": second, first: first, "20260314-092653": first, "abc123": second} {
		if got, err := s.FindRun(t.Context(), name); got != want {
			t.Errorf("FindRun(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
	_, err := s.FindRun(t.Context(), "2026")
	wantError(t, err, "several runs", first, second)
	for _, name := range []string{"%", "2026031_", "c123", "' OR 1 --"} {
		if id, err := s.FindRun(t.Context(), name); !errors.Is(err, ErrNoRun) {
			t.Errorf("FindRun(%q) = %q, %v", name, id, err)
		}
	}
}

func TestQueryValuesAreNeverStored(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	for path, want := range map[string]string{
		"/v1/models?key=SECRET&alt=sse": "/v1/models?key=…&alt=…",
		"/a?SECRET":                     "/a?…",
		"/a?SECRET==":                   "/a?…",
		"/a?x=1;y=SECRET":               "/a?x=…",
		"/a?":                           "/a",
		"/a?" + strings.Repeat("SECRET&", 200) + "x=1": "/a?" + strings.Repeat("…&", maxItems-1) + "…",
	} {
		s.Record(Event{Payload: RequestDone{Path: path}})
		if got := read(t, s, Filter{Last: 1})[0].Payload.(RequestDone).Path; got != want {
			t.Errorf("%q was stored as %q, want %q", path, got, want)
		}
	}
	must(t, s.Close())
	data, err := os.ReadFile(filepath.Join(dir, fileName))
	must(t, err)
	if bytes.Contains(data, []byte("SECRET")) {
		t.Error("the file holds a query value")
	}
}

func TestEveryFieldIsClippedBeforeItIsStored(t *testing.T) {
	s := open(t, t.TempDir())
	for _, payload := range payloadsOf(strings.Repeat("é", 2*maxPassage), 2*maxItems) {
		s.Record(Event{Payload: payload})
	}
	for _, e := range read(t, s, Filter{}) {
		dump := written(t, WriteJSON, e)
		if strings.Contains(dump, strings.Repeat("é", maxPassage)) || strings.Count(dump, "…") > 2*maxItems+20 {
			t.Errorf("%s is not clipped", e.Payload.Kind())
		}
	}
	var longest int
	must(t, s.db.QueryRow(`SELECT max(length(data)) FROM events`).Scan(&longest))
	if longest > (maxItems+2)*(maxText+maxName) {
		t.Errorf("a row holds %d characters", longest)
	}
}

func TestABrokenScoreDoesNotLoseTheFinding(t *testing.T) {
	s := open(t, t.TempDir())
	for _, score := range []float64{math.NaN(), math.Inf(1)} {
		must(t, s.RecordNow(Event{Payload: Finding{Score: score}}))
	}
	if got := len(read(t, s, Filter{})); got != 2 {
		t.Errorf("got %d findings", got)
	}
}

func TestAnUnusableDatabaseIsRefusedAndLeftAsItWas(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(t *testing.T, dir, path string)
		want  string
	}{
		"newer":     {func(t *testing.T, dir, _ string) { tamper(t, dir, "PRAGMA user_version = 3") }, "a newer Drawbar wrote it"},
		"foreign":   {func(t *testing.T, dir, _ string) { tamper(t, dir, "PRAGMA user_version = 0") }, "another program's"},
		"read-only": {func(t *testing.T, _, path string) { must(t, os.Chmod(path, 0o400)) }, "is read-only"},
		"cut short": {func(t *testing.T, _, path string) { must(t, os.Truncate(path, 5000)) }, "it is damaged"},
		"not a database": {func(t *testing.T, _, path string) {
			must(t, os.WriteFile(path, bytes.Repeat([]byte("text\n"), 999), 0o600))
		}, "it is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, fileName)
			must(t, open(t, dir).Close())
			c.spoil(t, dir, path)
			before, err := os.ReadFile(path)
			must(t, err)
			_, err = Open(dir)
			wantError(t, err, path, c.want, "\nhint: ")
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestADamagedEventEndsTheReadingAfterWhatCameBefore(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	s.Record(note("r", "sound"))
	must(t, s.RecordNow(note("r", "spoilt")))
	tamper(t, dir, `UPDATE events SET data = '{' WHERE id = 2`)
	var out strings.Builder
	wantError(t, WriteLog(&out, s.Events(t.Context(), Filter{})), "event 2 cannot be decoded", "it is damaged")
	if !strings.Contains(out.String(), "sound") {
		t.Errorf("wrote %q", out.String())
	}
}

func TestAKindFromANewerDrawbarIsShownAsANotice(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	must(t, s.RecordNow(note("r", "x")))
	tamper(t, dir, `UPDATE events SET kind = 'tool_call', data = '{"tool":"send"}'`)
	want := []string{`a newer Drawbar recorded tool_call: {"tool":"send"}`}
	if got := messages(read(t, s, Filter{})); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRecordingAfterCloseIsAnError(t *testing.T) {
	s := open(t, t.TempDir())
	must(t, s.Close())
	must(t, s.Close())
	wantError(t, s.RecordNow(note("r", "late")), "closed")
	s.Record(note("r", "late"))
	wantError(t, s.Err(), "1 event not recorded", "closed")
}
