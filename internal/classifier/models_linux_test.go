//go:build models

package classifier

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestRealWorkerYieldsTheProcessor(t *testing.T) {
	inverted, err := syscall.Getpriority(syscall.PRIO_PROCESS, openReal(t, realOptions(t)).WorkerPID())
	if got := 20 - inverted; err != nil || got < niceness {
		t.Errorf("its niceness is %d: %v", got, err)
	}
}

// The worker's own tests show that its filter refuses sockets.
func TestRealWorkerHasNoSocketAndEveryThreadIsFiltered(t *testing.T) {
	proc := fmt.Sprintf("/proc/%d", openReal(t, realOptions(t)).WorkerPID())
	threads, _ := filepath.Glob(proc + "/task/*")
	if len(threads) < 2 {
		t.Fatalf("found the threads %q", threads)
	}
	for _, thread := range threads {
		if got, want := filters(t, thread), filters(t, "/proc/self")+1; got != want {
			t.Errorf("%s has %d filters, want %d", thread, got, want)
		}
	}
	files, _ := filepath.Glob(proc + "/fd/*")
	for _, file := range files {
		if target, _ := os.Readlink(file); strings.HasPrefix(target, "socket:") {
			t.Errorf("%s is %s", file, target)
		}
	}
}

func filters(t *testing.T, task string) (n int) {
	t.Helper()
	status, _ := os.ReadFile(task + "/status")
	_, rest, _ := strings.Cut(string(status), "Seccomp_filters:")
	if _, err := fmt.Sscan(rest, &n); err != nil {
		t.Fatalf("count the filters of %s: %v", task, err)
	}
	return n
}
