package console

import (
	"context"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drawbar/internal/trace"
)

func TestTheFirstAnswerWinsAndOnlyOneOnOfferCounts(t *testing.T) {
	d := newDesk(t)
	d.record(0, trace.RunStarted{Mode: "run", Command: []string{"claude"}, Workspace: "/src/shop"})
	answered := d.ask(d.liveRun(runID), "delete pods/web")
	now := d.until("now", "prompts.0")
	d.want(now, "[prompts.0.questions.0.operation,prompts.0.run.workspace,live.0]", `["delete pods/web","/src/shop","`+runID+`"]`)

	answer := func(run, answer string, status int) {
		t.Helper()
		d.post("answer", map[string]string{"run_id": run, "id": now.Get("prompts.0.id").Str, "answer": answer}, status)
	}
	answer(runID, "always", http.StatusConflict)
	answer("../approvals/"+runID, "once", http.StatusConflict)
	answer(runID, "deny", http.StatusOK)
	answer(runID, "once", http.StatusConflict)
	if got := <-answered; got != "deny console" {
		t.Errorf("the run got %q", got)
	}
	d.want(d.get("now"), "prompts", "[]")
}

func TestASuspendedRunIsNamedAndHidesNoOtherPrompt(t *testing.T) {
	d := newDesk(t)
	d.ask(d.liveRun(runID), "push")
	t.Chdir(filepath.Join(d.StateDir, "approvals")) // a socket's path must be short
	silent, err := net.Listen("unix", "asleep.sock")
	must(t, err)
	defer silent.Close()
	if text := d.until("now", "prompts.0").Get("problem").Str; !strings.Contains(text, "run asleep") || !strings.Contains(text, "suspended") {
		t.Errorf("got %q", text)
	}
	// Not a conflict, which the page would word as an answer that did not count.
	d.post("answer", map[string]string{"run_id": "asleep", "id": "1", "answer": "once"}, http.StatusGatewayTimeout)
}

func TestARunThatWaitsHasOneNotificationWhichQuotesNothingAndIsWithdrawn(t *testing.T) {
	d := newDesk(t)
	d.record(0, trace.RunStarted{Command: []string{"/usr/bin/claude"}, Workspace: "/src/shop"})
	broker := d.liveRun(runID)
	d.ask(broker, "ATTACKER")
	d.ask(broker, "ATTACKER")
	prompts := d.until("now", "prompts.1").Get("prompts.#.id").Array()

	told, ticks, ended := make(chan string, 8), make(chan time.Time), make(chan struct{})
	watcher := &Console{Options: d.Options}
	watcher.Notify = func(ctx context.Context, _, body string) {
		told <- body
		<-ctx.Done()
		told <- "withdrawn"
	}
	ctx, stop := context.WithCancel(t.Context())
	go func() { watcher.alert(ctx, ticks); close(ended) }()
	for range 3 {
		ticks <- time.Now()
	}
	if body := <-told; !strings.HasPrefix(body, "claude in shop waits") || strings.Contains(body, "ATTACKER") || len(told) > 0 {
		t.Errorf("got %q, and %d more", body, len(told))
	}
	for _, id := range slices.Backward(prompts) { // the one that was told of goes last
		d.post("answer", map[string]string{"run_id": runID, "id": id.Str, "answer": "deny"}, http.StatusOK)
	}
	ticks <- time.Now()
	if got := <-told; got != "withdrawn" {
		t.Errorf("got %q", got)
	}
	stop()
	<-ended
}
