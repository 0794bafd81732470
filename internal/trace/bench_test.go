package trace

import (
	"io"
	"strconv"
	"testing"
)

// fill records n events, at the pace of the disk.
func fill(b *testing.B, s *Store, n int, event func(i int) Event) {
	for i := range n {
		if i%2000 == 1999 || i == n-1 {
			must(b, s.RecordNow(event(i)))
		} else {
			s.Record(event(i))
		}
	}
	must(b, s.Err())
}

// BenchmarkRecord includes the hashing and the writing.
func BenchmarkRecord(b *testing.B) {
	s, e := open(b, b.TempDir()), sampleRun()[3]
	b.ReportAllocs()
	b.ResetTimer()
	fill(b, s, b.N, func(int) Event { return e })
}

// BenchmarkRecordOnTheRequestPath is what a caller pays, whatever the disk does.
func BenchmarkRecordOnTheRequestPath(b *testing.B) {
	s, e := &Store{queue: newQueue(func([]Event) error { return nil })}, sampleRun()[3]
	defer s.queue.close()
	b.ReportAllocs()
	for b.Loop() {
		s.Record(e)
	}
}

func BenchmarkRecordNow(b *testing.B) {
	s, e := open(b, b.TempDir()), sampleRun()[4]
	for b.Loop() {
		must(b, s.RecordNow(e))
	}
}

func BenchmarkOpenRecordClose(b *testing.B) {
	dir, e := b.TempDir(), sampleRun()[0]
	for b.Loop() {
		s := open(b, dir)
		s.Record(e)
		must(b, s.Close())
	}
}

// BenchmarkAMillionEvents reads a thousand runs of a thousand events, two in seven of them in the
// security log. Each reading opens the record afresh. All but Verify should take under 200 ms.
func BenchmarkAMillionEvents(b *testing.B) {
	dir, run := b.TempDir(), sampleRun()
	filled := open(b, dir)
	fill(b, filled, 1_000_000, func(i int) Event {
		e := run[i%len(run)]
		e.RunID = "20260314-092653-" + strconv.Itoa(100_000+i/1000)
		return e
	})
	must(b, filled.Close())
	measure := func(name string, read func(*testing.B, *Store)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := open(b, dir)
				read(b, s)
				must(b, s.Close())
			}
		})
	}
	log := func(f Filter) func(*testing.B, *Store) {
		f.Logged, f.Last = true, 200
		return func(b *testing.B, s *Store) { must(b, WriteLog(io.Discard, s.Events(b.Context(), f))) }
	}
	measure("TraceOfARun", func(b *testing.B, s *Store) {
		id, err := s.FindRun(b.Context(), "100500")
		must(b, err)
		must(b, WriteTrace(io.Discard, s.Events(b.Context(), Filter{RunID: id})))
	})
	measure("RunsAndLatestLog", func(b *testing.B, s *Store) {
		runs, err := s.Runs(b.Context(), Page{Limit: 100})
		must(b, err)
		must(b, WriteRuns(io.Discard, runs))
		log(Filter{})(b, s)
	})
	measure("LogOfTheOldestRun", log(Filter{RunID: "20260314-092653-100000"}))
	measure("LogOfAnAbsentTag", log(Filter{Tags: []string{"absent"}}))
	measure("LogOfAnAbsentHost", log(Filter{Host: "absent.example"}))
	measure("LogOfAnAbsentDomain", log(Filter{Host: "*.absent.example"}))
	measure("LogSinceTheFuture", log(Filter{Since: sampleStart.AddDate(1, 0, 0)}))
	measure("Verify", func(b *testing.B, s *Store) { verified(b, s) })
}
