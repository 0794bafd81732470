//go:build unix

package trace

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// The tests here run again in a child process, which finds its task in these.
const dirVariable, runVariable, stageVariable = "TRACE_TEST_DIR", "TRACE_TEST_RUN", "TRACE_TEST_STAGE"

func child(t *testing.T, dir, run string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), dirVariable+"="+dir, runVariable+"="+run)
	return cmd
}

// wantCounting checks that a run's notices are 0, 1, 2 and so on, and returns how many there are.
func wantCounting(t *testing.T, s *Store, run string) int {
	t.Helper()
	got := messages(read(t, s, Filter{RunID: run}))
	for i, message := range got {
		if message != strconv.Itoa(i) {
			t.Fatalf("event %d of run %s is %q", i, run, message)
		}
	}
	return len(got)
}

func TestSeveralProcessesCreateWriteAndReadAtOnce(t *testing.T) {
	const processes, each = 6, 200
	if dir, run := os.Getenv(dirVariable), os.Getenv(runVariable); dir != "" {
		s := open(t, dir)
		for i := range each {
			if i%40 != 0 {
				s.Record(note(run, strconv.Itoa(i)))
				continue
			}
			must(t, s.RecordNow(note(run, strconv.Itoa(i))))
			wantCounting(t, s, "0")
			verified(t, s)
		}
		must(t, s.Close())
		return
	}
	dir := t.TempDir()
	results := make(chan error, processes)
	for i := range processes {
		go func() {
			out, err := child(t, dir, strconv.Itoa(i)).CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w: %s", err, out)
			}
			results <- err
		}()
	}
	for range processes {
		must(t, <-results)
	}
	s := open(t, dir)
	for i := range processes {
		if got := wantCounting(t, s, strconv.Itoa(i)); got != each {
			t.Errorf("run %d has %d events, want %d", i, got, each)
		}
	}
}

func TestAKilledWriterLeavesAllThatItWasToldWasSafe(t *testing.T) {
	if dir, run := os.Getenv(dirVariable), os.Getenv(runVariable); dir != "" {
		s := open(t, dir)
		for i := 0; ; i += 2 {
			s.Record(note(run, strconv.Itoa(i)))
			must(t, s.RecordNow(note(run, strconv.Itoa(i+1))))
			fmt.Println(i + 2)
		}
	}
	dir := t.TempDir()
	for _, killAfter := range []int{2, 20, 100} {
		run := strconv.Itoa(killAfter)
		cmd := child(t, dir, run)
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		safe := 0
		for lines := bufio.NewScanner(out); lines.Scan(); {
			safe, err = strconv.Atoi(lines.Text())
			must(t, err)
			if safe == killAfter {
				must(t, cmd.Process.Kill())
			}
		}
		wantError(t, cmd.Wait(), "killed")

		s := open(t, dir)
		verified(t, s)
		if got := wantCounting(t, s, run); got < safe {
			t.Errorf("%d of %d events remain", got, safe)
		}
		must(t, s.Close())
	}
}

func TestAFileThatCannotGrowRefusesWritesUntilItCan(t *testing.T) {
	dir := os.Getenv(dirVariable)
	if dir == "" {
		if out, err := child(t, t.TempDir(), "").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	s := open(t, dir)
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 128 << 10, Max: usual.Max}))
	const queued = 200
	for range queued {
		s.Record(note("r", strings.Repeat("x", maxText)))
	}
	wantError(t, s.RecordNow(note("r", "refused")), "write to the record", "free space")
	wantError(t, s.Err(), "free space")

	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, s.RecordNow(note("r", "accepted")))
	if got := messages(read(t, s, Filter{})); len(got) != queued+1 || got[queued] != "accepted" {
		t.Errorf("the record holds %d events", len(got))
	}
	verified(t, s)
	must(t, s.Close())
}

func TestProcessesThatUpgradeAtOnceOrAreKilledLoseNothing(t *testing.T) {
	if dir, run := os.Getenv(dirVariable), os.Getenv(runVariable); run == "killed" {
		// It dies in the middle of the change of schema, or of the second batch of old events.
		db, err := sql.Open("sqlite", filepath.Join(dir, fileName))
		must(t, err)
		w, err := newWriter(db)
		must(t, err)
		die := func(err error) error { return errors.Join(err, syscall.Kill(os.Getpid(), syscall.SIGKILL)) }
		if os.Getenv(stageVariable) == "schema" {
			must(t, w.transact(func() error { return die(w.exec(`PRAGMA cache_size = 1;` + migrations[1])) }))
		}
		must(t, w.prepare())
		must(t, w.extend((*change).adoptBatch))
		must(t, w.extend(func(c *change) error { return die(c.adoptBatch()) }))
	} else if dir != "" {
		must(t, open(t, dir).RecordNow(note(run, "x")))
		return
	}
	const extra = adoptedAtOnce + 200
	for _, stage := range []string{"schema", "events"} {
		dir := withVersion1(t, extra)
		killed := child(t, dir, "killed")
		killed.Env = append(killed.Env, stageVariable+"="+stage)
		wantError(t, killed.Run(), "killed")

		processes := []*exec.Cmd{child(t, dir, "a"), child(t, dir, "b"), child(t, dir, "c")}
		for _, p := range processes {
			must(t, p.Start())
		}
		for _, p := range processes {
			must(t, p.Wait())
		}
		if got, want := verified(t, open(t, dir)).Events, oldEvents+extra+len(processes); got != int64(want) {
			t.Errorf("killed in the %s, it has %d events, want %d", stage, got, want)
		}
	}
}
