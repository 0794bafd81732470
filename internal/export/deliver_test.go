package export

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	logs "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"google.golang.org/protobuf/proto"

	"drawbar/internal/trace"
)

func TestNoFailureOfTheCollectorCostsAnEvent(t *testing.T) {
	failures := map[string]func(http.ResponseWriter, []received) bool{
		"dropped connection": func(http.ResponseWriter, []received) bool { panic(http.ErrAbortHandler) },
		"log-in page":        func(w http.ResponseWriter, _ []received) bool { fmt.Fprint(w, "<html>Welcome"); return true },
		"redirect": func(w http.ResponseWriter, _ []received) bool {
			w.Header().Set("Location", "/elsewhere")
			return always(http.StatusFound)(w, nil)
		},
	}
	for _, status := range []int{400, 401, 403, 404, 413, 429, 500, 502, 503, 504} {
		failures[http.StatusText(status)] = always(status)
	}
	for name, failure := range failures {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.begin("a")
			want := r.note("a", 1, 5)
			r.must(r.flush())
			want = append(want, r.note("a", 6, 20)...)
			r.answer(failure)
			if err, status := r.flush(), r.status(); err == nil || status.Failure != err.Error() || status.Backlog != 15 {
				t.Fatalf("got %v with %+v", err, status)
			}
			r.answer(nil)
			r.must(r.flush())
			r.wantNotes(want...)
			if status := r.status(); status.Failure != "" || status.Backlog != 0 || status.Sent != 20 || status.Lost != 0 {
				t.Errorf("%+v", status)
			}
		})
	}
}

func TestAPassingRefusalCostsNoEvent(t *testing.T) {
	for status, times := range map[int]int{400: 1, 403: triesAlone - 1, 500: 3 * triesAlone} {
		r := newRig(t)
		r.begin("a")
		want := r.note("a", 1, 1)
		r.answer(func(w http.ResponseWriter, batch []received) (refused bool) {
			r.locked(func() { refused = len(r.requests) <= times && batch[0]["name"] != lossName })
			return refused && always(status)(w, nil)
		})
		for range times {
			_ = r.flush()
		}
		r.must(r.flush())
		if r.wantNotes(want...); len(r.named(lossName)) > 0 {
			t.Errorf("after %d the collector heard of a loss", status)
		}
	}
}

func TestABatchThatIsTooLargeIsSentInParts(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.answer(func(w http.ResponseWriter, batch []received) bool { return len(batch) > 100 && always(413)(w, nil) })
	want := r.note("a", 1, 3*maxEvents)
	r.must(r.flush())
	r.wantNotes(want...)
}

func TestOnlyTheEventThatTheCollectorRefusesIsGivenUp(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.answer(func(w http.ResponseWriter, batch []received) bool {
		return slices.ContainsFunc(batch, func(got received) bool { return got["message"] == "37" }) && always(400)(w, nil)
	})
	want := r.note("a", 1, 100)
	r.must(r.flush())
	r.wantNotes(slices.Delete(want, 36, 37)...)
	r.wantLoss(lossRefused, 1, "event 37 was not exported")
}

func TestAPartialSuccessIsReportedAndNotRetried(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.answer(func(w http.ResponseWriter, batch []received) bool {
		if len(batch) > 1 {
			body, _ := proto.Marshal(&logs.ExportLogsServiceResponse{
				PartialSuccess: &logs.ExportLogsPartialSuccess{RejectedLogRecords: 2, ErrorMessage: "too old"},
			})
			w.Header().Set("Content-Type", protobufType)
			_, _ = w.Write(body)
		}
		return false
	})
	want := r.note("a", 1, 5)
	r.must(r.flush())
	r.must(r.flush())
	r.wantNotes(want...)
	r.wantLoss(lossRejected, 2, `rejected 2 of events 1 to 5: "too old"`)
}

func TestEveryProcessKeepsThePauseThatTheCollectorAsksFor(t *testing.T) {
	for _, pause := range []string{"600", time.Now().Add(10 * time.Minute).UTC().Format(http.TimeFormat)} {
		r := newRig(t)
		r.begin("a")
		r.note("a", 1, 1)
		r.answer(func(w http.ResponseWriter, _ []received) bool {
			w.Header().Set("Retry-After", pause)
			return always(429)(w, nil)
		})
		for range 3 {
			if err := r.flush(); err == nil || !strings.Contains(err.Error(), "pause") {
				t.Errorf("got %v", err)
			}
		}
		if len(r.requests) != 1 {
			t.Errorf("%d requests after Retry-After: %s", len(r.requests), pause)
		}
	}
}

func TestEventsThatRetentionDeletedFirstAreReported(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.note("a", 1, 5)
	r.must(r.store.Prune(t.Context(), trace.Retention{MaxAge: time.Hour}, time.Now().Add(2*time.Hour)))
	want := r.note("a", 6, 8)
	r.must(r.flush())
	r.wantNotes(want...)
	r.wantLoss(lossRetention, 5, "events 1 to 5 were deleted")
}

func TestEventsThatRetentionDeletesWhileTheyAreGatheredAreReported(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.note("a", 1, 5)
	later := time.Now().Add(2 * time.Hour)
	r.store.Record(trace.Event{RunID: "a", Time: later, Payload: trace.Notice{Message: "kept"}})
	r.private = func(Place) (bool, error) { // asked between reading the bounds and the events
		r.private = nil
		return false, r.store.Prune(t.Context(), trace.Retention{MaxAge: time.Hour}, later)
	}
	r.must(r.flush())
	r.wantNotes("kept")
	r.wantLoss(lossRetention, 5, "events 1 to 5 were deleted")
}

func TestRetentionBehindTheCursorIsNoLoss(t *testing.T) {
	r := newRig(t)
	r.note("before", 1, 5)
	r.begin("a")
	want := r.note("a", 6, 7)
	r.must(r.flush())
	r.must(r.store.Prune(t.Context(), trace.Retention{MaxAge: time.Hour}, time.Now().Add(2*time.Hour)))
	want = append(want, r.note("a", 8, 9)...)
	r.must(r.flush())
	r.wantNotes(want...)
	if r.told != nil {
		t.Errorf("told %q", r.told)
	}
}

func TestADamagedEventIsReportedAndSteppedOver(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.note("a", 1, 3)
	db, err := sql.Open("sqlite", filepath.Join(r.dir, "trace.db"))
	r.must(err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `UPDATE events SET data = '{' WHERE id = 2`)
	r.must(err)
	r.must(r.flush())
	r.wantNotes("1", "3")
	r.wantLoss(lossDamaged, 1, "event 2 is damaged")
}

func TestANewRecordIsSentFromItsStart(t *testing.T) {
	for _, length := range []int{2, 9} { // short of the cursor, and beyond it
		r := newRig(t)
		end := r.begin("old")
		want := r.note("old", 1, 5)
		r.must(r.flush())
		r.note("old", 6, 6)
		end()
		r.must(r.store.Close())
		files, _ := filepath.Glob(filepath.Join(r.dir, "trace.db*"))
		for _, file := range files {
			r.must(os.Remove(file))
		}
		r.open()
		r.begin("new")
		want = append(want, r.note("new", 101, 100+length)...)
		r.must(r.flush())
		r.wantNotes(want...)
		r.wantLoss(lossRemoved, 1, "run old was not exported in full")
	}
}

func TestADamagedCursorOnlyRepeatsEvents(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.note("a", 1, 1)
	r.must(r.flush())
	r.must(os.WriteFile(r.queue.path("cursor.json"), []byte(`{"id":9`), 0o600))
	r.note("a", 2, 2)
	r.must(r.flush())
	r.wantNotes("1", "1", "2")
	if got := r.named("drawbar.notice"); got[0]["hash"] != got[1]["hash"] || got[0]["hash"] == got[2]["hash"] {
		t.Errorf("the hashes do not tell a repeat: %v", got)
	}
}

func TestManySendersSendEachEventOnce(t *testing.T) {
	r := newRig(t)
	end := r.begin("a")
	var want []string
	var senders sync.WaitGroup
	for i := range 8 {
		want = append(want, r.note("a", i*200, i*200+199)...)
		senders.Go(func() {
			if err := r.flush(); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	end()
	r.must(r.flush())
	r.wantNotes(want...)
	if r.queue.has("a") {
		t.Error("a run that is over and sent is still queued")
	}
}

func BenchmarkBacklog(b *testing.B) {
	r := newRig(b)
	r.begin("a")
	const events = 10_000
	done := trace.RequestDone{Method: "GET", Host: "api.example.com:443", Path: "/repos/acme/shop/issues", Status: 200, Received: 4000}
	for b.Loop() {
		b.StopTimer()
		r.record("a", 1, slices.Repeat([]trace.Payload{done}, events)...)
		r.accepted = nil
		b.StartTimer()
		r.must(r.flush())
	}
	b.ReportMetric(float64(b.N*events)/b.Elapsed().Seconds(), "events/s")
}
