package trace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const day = 24 * time.Hour

func aged(run string, age time.Duration, payload Payload) Event {
	return Event{RunID: run, Time: time.Now().Add(-age), Payload: payload}
}

func runIDs(t *testing.T, s *Store, page Page) (ids []string) {
	runs, err := s.Runs(t.Context(), page)
	must(t, err)
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func TestOldRunsGoAndLiveOnesStayReadable(t *testing.T) {
	s := open(t, t.TempDir())
	s.Record(aged("wrong clock", -999*day, RunEnded{}))
	for i, run := range []string{"ended", "killed", "idle", "busy"} {
		s.Record(aged(run, 100*day-time.Duration(i), RunStarted{Mode: "serve", Export: true}))
		s.Record(aged(run, 99*day, Tainted{Label: "private", Source: ".env"}))
	}
	s.Record(aged("ended", 98*day, RunEnded{}))
	must(t, s.RecordNow(aged("busy", day, Notice{Message: "recent"})))
	limit := Retention{MaxAge: 90 * day, Live: func() ([]string, error) { return []string{"idle", "busy"}, nil }}
	must(t, s.Prune(t.Context(), limit, time.Now()))

	if got := runIDs(t, s, Page{}); !slices.Equal(got, []string{"busy", "idle"}) {
		t.Errorf("the runs are %q", got)
	}
	if report := verified(t, s); report.PrunedThrough != 10 || report.Events != 2 {
		t.Errorf("got %+v", report)
	}
	s.Record(note("idle", "awake"))
	for id, want := range map[string]string{"idle": "awake", "busy": "recent"} {
		run, err := s.Run(t.Context(), id)
		must(t, err)
		if got := messages(read(t, s, Filter{RunID: id})); !slices.Equal(got, []string{want}) || !run.Export || run.Private != ".env" {
			t.Errorf("run %+v has %q", run, got)
		}
		if !strings.Contains(run.TrimNote(), "drawbar serve") {
			t.Errorf("the note is %q", run.TrimNote())
		}
	}
	verified(t, s)

	tamper(t, filepath.Dir(s.path), `UPDATE runs SET summary = json_set(summary, '$.events', 0)`)
	wantBreak(t, s, Link{}, "the summary of run")
}

func TestAnIdleRecordDoesNotFillWithNotesOfDeletions(t *testing.T) {
	s := open(t, withSample(t))
	for year := range 3 {
		must(t, s.Prune(t.Context(), Retention{MaxAge: day, MaxSize: 1}, time.Now().AddDate(year, 0, 0)))
	}
	if head := verified(t, s).Head; head.ID != 8 {
		t.Errorf("the head is %v", head)
	}
}

func fileSize(t *testing.T, s *Store) int64 {
	info, err := os.Stat(s.path)
	must(t, err)
	return info.Size()
}

func TestALongRunStaysWithinItsSizeAndKeepsItsLatestEvents(t *testing.T) {
	const limit, rounds, each = 1 << 20, 2, 1500
	s := open(t, t.TempDir())
	for round := range rounds {
		s.Record(Event{RunID: "serve", Payload: Body{Text: strings.Repeat("x", 2*limit)}})
		for i := range each {
			s.Record(note("serve", strings.Repeat("x", 800)+strconv.Itoa(round*each+i)))
		}
		s.catchUp(t.Context())
		must(t, s.Prune(t.Context(), Retention{MaxSize: limit}, time.Now()))
		if got := fileSize(t, s); got > limit || got < limit/2 {
			t.Fatalf("round %d left %d bytes", round, got)
		}
	}
	if got := messages(read(t, s, Filter{RunID: "serve", Last: 1})); !strings.HasSuffix(got[0], strconv.Itoa(rounds*each-1)) {
		t.Errorf("the last event is %q", got)
	}
	verified(t, s)
}

func TestRetainPrunesAtOnceAndAgainAfterMuchWriting(t *testing.T) {
	s := open(t, t.TempDir())
	must(t, s.RecordNow(aged("old", 2*day, RunEnded{})))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.Retain(ctx, func() Retention { return Retention{MaxAge: day, MaxSize: 1 << 20} }, func(err error) { t.Error(err) })
	}()
	patient, cancel := context.WithTimeout(ctx, 30*time.Second) // less than the time between regular looks
	defer cancel()
	var reasons []string
	for e, err := range s.Follow(patient, Filter{Kinds: []Kind{KindPruned}}) {
		must(t, err)
		if reasons = append(reasons, e.Payload.(Pruned).Reason); len(reasons) == 2 {
			break
		}
		s.Record(Event{RunID: "new", Payload: Body{Text: strings.Repeat("x", 2<<20)}})
	}
	stop()
	<-stopped
	if !slices.Equal(reasons, []string{"age", "size"}) {
		t.Errorf("it pruned for %q", reasons)
	}
}
