package consent

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

var choices = []flow.Choice{{Answer: flow.AllowOnce}, {Answer: flow.Deny}}

// ask opens a prompt on a screen that takes no answers, and returns once it is on show.
func ask(ctx context.Context, t *testing.T, stateDir, runID string) (answer <-chan flow.Answer, taken <-chan struct{}) {
	t.Helper()
	shown, gone, answered := make(chan struct{}), make(chan struct{}), make(chan flow.Answer, 1)
	broker := NewBroker(runID, func(ctx context.Context, _ flow.Prompt) flow.Answer {
		close(shown)
		<-ctx.Done()
		close(gone)
		return flow.NoAnswer
	})
	stop, err := broker.Listen(stateDir, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	go func() {
		_, answer, _ := broker.Ask(ctx, []flow.Question{{Operation: "push in " + runID}}, choices)
		answered <- answer
	}()
	<-shown
	return answered, gone
}

func TestAnotherProcessListsAndAnswersThePromptsOfEveryRun(t *testing.T) {
	stateDir := filepath.Join(t.TempDir(), strings.Repeat("longer-than-a-socket-address-", 5))
	first, firstTaken := ask(t.Context(), t, stateDir, "a")
	ask(t.Context(), t, stateDir, "b")
	prompts, err := Waiting(t.Context(), stateDir)
	if err != nil || len(prompts) != 2 || prompts[0].Questions[0].Operation != "push in a" {
		t.Fatalf("got %+v, %v", prompts, err)
	}
	if err := Send(t.Context(), stateDir, prompts[0], flow.AllowRun, ViaApprovals); err == nil {
		t.Error("an answer that was not on offer was taken")
	}
	if err := Send(t.Context(), stateDir, prompts[0], flow.AllowOnce, ViaApprovals); err != nil || <-first != flow.AllowOnce {
		t.Fatalf("the answer did not arrive: %v", err)
	}
	<-firstTaken
	if err := Send(t.Context(), stateDir, prompts[0], flow.Deny, ViaConsole); err == nil {
		t.Error("a prompt was answered twice")
	}
	if left, _ := Waiting(t.Context(), stateDir); len(left) != 1 || left[0].RunID != "b" {
		t.Errorf("left %+v", left)
	}
}

func TestAPromptThatEndsUnansweredIsWithdrawn(t *testing.T) {
	stateDir := t.TempDir()
	ctx, giveUp := context.WithCancel(t.Context())
	answer, _ := ask(ctx, t, stateDir, "a")
	giveUp()
	if got := <-answer; got != flow.NoAnswer {
		t.Errorf("got %q", got)
	}
	if left, err := Waiting(t.Context(), stateDir); len(left) > 0 || err != nil {
		t.Errorf("left %+v, %v", left, err)
	}
}

func TestTheScreensAnswerCounts(t *testing.T) {
	broker := NewBroker("a", func(context.Context, flow.Prompt) flow.Answer { return flow.Deny })
	if _, got, by := broker.Ask(t.Context(), nil, choices); got != flow.Deny || by.Via != ViaTerminal || by.Name == "" {
		t.Errorf("got %q from %+v", got, by)
	}
}

func TestAnAnswerNamesTheChannelThatItCameThrough(t *testing.T) {
	for _, via := range []string{ViaApprovals, ViaConsole} {
		stateDir := t.TempDir()
		broker := NewBroker("a", func(_ context.Context, prompt flow.Prompt) flow.Answer {
			_ = Send(t.Context(), stateDir, prompt, flow.AllowOnce, via)
			return flow.NoAnswer
		})
		stop, err := broker.Listen(stateDir, nil)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(stop)
		if _, got, by := broker.Ask(t.Context(), nil, choices); got != flow.AllowOnce || by.Via != via {
			t.Errorf("got %q from %+v, want it through %s", got, by, via)
		}
	}
}

func TestTheSocketOfAKilledRunIsClearedAway(t *testing.T) {
	stateDir := t.TempDir()
	path := filepath.Join(socketDir(stateDir), "dead.sock")
	listener, err := listen(path)
	if err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the socket has mode %v", info.Mode())
	}
	_ = listener.(*net.UnixListener).Close()
	ask(t.Context(), t, stateDir, "alive")
	if live, err := Live(t.Context(), stateDir); len(live) != 1 || live[0] != "alive" || err != nil {
		t.Errorf("the live runs are %q, %v", live, err)
	}
	if _, err := Waiting(t.Context(), stateDir); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket is still there: %v", err)
	}
}
