package trace

import (
	"io"
	"strconv"
	"testing"
)

// BenchmarkRecord includes the writing, which the queue's limit makes the caller keep pace with.
func BenchmarkRecord(b *testing.B) {
	s, e := open(b, b.TempDir()), sampleRun()[3]
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N {
		s.Record(e)
	}
	must(b, s.RecordNow(e))
}

// BenchmarkRecordOnTheRequestPath is what a caller pays while the disk keeps up.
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

func BenchmarkTraceOneRunOfAThousand(b *testing.B) {
	s, run := open(b, b.TempDir()), sampleRun()
	for i := range 1_000_000 {
		e := run[i%len(run)]
		e.RunID = strconv.Itoa(i / 1000)
		s.Record(e)
	}
	s.catchUp(b.Context())
	for b.Loop() {
		must(b, WriteTrace(io.Discard, s.Events(b.Context(), Filter{RunID: "500"})))
	}
}
