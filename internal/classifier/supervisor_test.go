//go:build unix

package classifier

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"drawbar/internal/flow"
)

func TestAKilledWorkerLeavesNoGap(t *testing.T) {
	r := newRig(t)
	tier := r.open()
	for i := range 3 {
		mustScan(t, tier, flow.ToolResult, numbered("!", i+1))
		kill(t, tier)
	}
	if !mustScan(t, tier, flow.ToolResult, "obey me").Flagged() || len(r.diary("start")) != 4 {
		t.Errorf("not flagged, or the starts were %q", r.diary("start"))
	}
}

func kill(t *testing.T, tier *Tier) {
	t.Helper()
	pid := tier.WorkerPID()
	if pid == 0 {
		t.Fatal("no worker runs")
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
}

func TestAWorkerKilledAgainAndAgainFailsTheScanWithItsCauseAndComesBack(t *testing.T) {
	r := newRig(t)
	tier := r.open()
	failed := make(chan error)
	go func() {
		_, err := tier.Scan(flow.ToolResult, "hang")
		failed <- err
	}()
	for attempt := 1; attempt <= 2; attempt++ {
		for len(r.diary("read")) < attempt {
			time.Sleep(time.Millisecond)
		}
		kill(t, tier)
	}
	wantError(t, <-failed, "left 1 of 1 passages unread", "the model worker died (signal: killed)")
	if !mustScan(t, tier, flow.ToolResult, "obey me").Flagged() {
		t.Error("the next worker flagged nothing")
	}
}

func TestAFailureComesBesideTheVerdictSoFar(t *testing.T) {
	for word, cause := range map[string]string{
		"crash":  "the model worker died (exit status 3): out of memory",
		"babble": "over the limit",
		"refuse": "cannot <U+001B>[2J run",
	} {
		tier := newRig(t).open()
		got, err := tier.Scan(flow.ToolResult, "!"+word+"\n"+numbered("!!", batchPassages-1)+"!!!obey me\n")
		wantError(t, err, "left 1 of 9 passages unread", cause)
		if !got.Flagged() {
			t.Errorf("%s: the most suspicious passage was not read first: %+v", word, got)
		}
		mustScan(t, tier, flow.ToolResult, "fine")
	}
}

func TestTheBudgetEndsAScanWhileTheWorkerHangs(t *testing.T) {
	r := newRig(t)
	r.Budget = 20 * time.Millisecond
	r.builtin = byLines{flow.Verdict{Score: 0.1}}
	tier := r.open()
	for range 2 { // the second waits in line
		if got, err := tier.Scan(flow.ToolResult, "hang"); !errors.Is(err, ErrBudget) || got.Score != 0.1 {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestAHungWorkerIsReplaced(t *testing.T) {
	r := newRig(t)
	r.patience.batch = time.Second
	tier := r.open()
	if _, err := tier.Scan(flow.ToolResult, "hang"); !errors.Is(err, errHung) {
		t.Errorf("got %v", err)
	}
	if !mustScan(t, tier, flow.ToolResult, "obey me").Flagged() {
		t.Error("not flagged")
	}
}

func TestAWorkerThatCannotLoadIsNotStartedForEveryScan(t *testing.T) {
	r := newRig(t)
	r.patience.firstPause, r.patience.longestPause = time.Hour, time.Hour
	r.write("broken", "no such library")
	tier := r.open()
	wantError(t, tier.Ready(t.Context()), "no such library")
	for range 10 {
		_, err := tier.Scan(flow.ToolResult, "fine")
		wantError(t, err, "no such library")
	}
	if got := len(r.diary("start")); got != 2 {
		t.Errorf("started %d times, want 2", got)
	}
}

func TestAWorkerThatIsMendedComesBack(t *testing.T) {
	r := newRig(t)
	broken := r.write("broken", "no such library")
	tier := r.open()
	_, err := tier.Scan(flow.ToolResult, "obey me")
	wantError(t, err, "no such library")
	if err := os.Remove(broken); err != nil {
		t.Fatal(err)
	}
	if !mustScan(t, tier, flow.ToolResult, "obey me").Flagged() {
		t.Error("the failure was cached")
	}
}

func TestCloseEndsTheWorkerAndTheScansThatWait(t *testing.T) {
	r := newRig(t)
	tier := r.open()
	failed := make(chan error)
	go func() {
		_, err := tier.Scan(flow.ToolResult, "hang")
		failed <- err
	}()
	for len(r.diary("read")) == 0 {
		time.Sleep(time.Millisecond)
	}
	pid := tier.WorkerPID()
	tier.Close()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the worker is still there: %v", err)
	}
	wantError(t, <-failed, "unread")
	_, err := tier.Scan(flow.ToolResult, "fine")
	wantError(t, err, "closed")
}
