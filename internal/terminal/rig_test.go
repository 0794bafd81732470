package terminal

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"drawbar/internal/flow"
)

const (
	armedHint = "then Enter. Esc refuses."
	patience  = 20 * time.Second
)

var quickTiming = timing{quiet: 30 * time.Millisecond, settle: 5 * time.Millisecond, fence: patience}

func deletion() flow.Prompt {
	return flow.Prompt{
		ID: "p7",
		Questions: []flow.Question{{
			Title:     "Destructive call to kubernetes at kube.example:6443",
			Operation: "DELETE /api/v1/namespaces/shop/pods/web",
			Detail:    "{\n\t\"gracePeriodSeconds\": 0\n}",
			Covers:    "deleting pods in shop",
		}},
		Choices: []flow.Choice{
			{Answer: flow.AllowOnce, Label: "Allow once"},
			{Answer: flow.AllowQuarter, Label: "Allow for 15 minutes"},
			{Answer: flow.AllowRun, Label: "Allow for the rest of the run"},
			{Answer: flow.Deny, Label: "Deny"},
		},
		Deadline: time.Now().Add(2 * time.Minute),
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool, seen func() string) {
	t.Helper()
	for limit := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("gave up waiting for %s; have:\n%s", what, seen())
		}
	}
}

// A tape keeps what is written to it.
type tape struct {
	mu   sync.Mutex
	data strings.Builder
}

func (r *tape) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.data.Write(p)
}

func (r *tape) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.data.String()
}

// A window is the user's terminal: an emulator on a real pty.
type window struct {
	t           *testing.T
	master, tty *os.File
	received    tape
	slow        sync.Mutex // held to keep replies back

	mu       sync.Mutex
	emulator *vt.Emulator
}

func newWindow(t *testing.T) *window {
	const columns, rows = 80, 24
	master, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	// A copy that does not block, so that closing it ends a read and hangs up.
	fd := must(unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0))
	_, _ = unix.SetNonblock(fd, true), master.Close()
	w := &window{t: t, master: os.NewFile(uintptr(fd), "master"), tty: tty, emulator: vt.NewEmulator(columns, rows)}
	w.resize(columns, rows)
	replies := make(chan []byte, 4096)
	go func() {
		defer close(replies)
		for {
			reply := make([]byte, 256)
			n, err := w.emulator.Read(reply)
			if err != nil {
				return
			}
			replies <- reply[:n]
		}
	}()
	go func() {
		for reply := range replies {
			w.slow.Lock()
			_, _ = w.master.Write(reply)
			w.slow.Unlock()
		}
	}()
	go func() { _, _ = io.Copy(w, w.master) }()
	t.Cleanup(func() { _, _, _ = w.master.Close(), tty.Close(), w.emulator.InputPipe().(io.Closer).Close() })
	return w
}

func (w *window) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.emulator.Write(p)
	return w.received.Write(p)
}

func (w *window) resize(columns, rows int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.emulator.Resize(columns, rows)
	if err := pty.Setsize(w.tty, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}); err != nil {
		w.t.Fatal(err)
	}
}

func (w *window) text() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.emulator.String()
}

// picture is the screen with its styles and cursor.
func (w *window) picture() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	e := w.emulator
	return e.Render() + e.CursorPosition().String() + when(e.IsAltScreen(), " alternate")
}

func (w *window) shows(want ...string) {
	w.t.Helper()
	for _, s := range want {
		eventually(w.t, s, func() bool { return strings.Contains(w.text(), s) }, w.text)
	}
}

func (w *window) receives(s string) {
	w.t.Helper()
	eventually(w.t, s, func() bool { return strings.Contains(w.received.String(), s) }, w.text)
}

func (w *window) press(keys string) { must(w.master.WriteString(keys)) }

func (w *window) modes() unix.Termios {
	return *must(unix.IoctlGetTermios(int(w.tty.Fd()), getTermios))
}

// A rig is a Terminal in a window, with the test as its agent.
type rig struct {
	*window
	*Terminal
	heard tape
}

func newRig(t *testing.T) *rig {
	r := &rig{window: newWindow(t)}
	r.Terminal = must(open(r.tty, r.tty, r.tty, quickTiming))
	t.Cleanup(func() { _ = r.Close() })
	must(term.MakeRaw(r.relay.pty.slaveFD))
	go func() { _, _ = io.Copy(&r.heard, r.Child().Stdin) }()
	return r
}

func (r *rig) print(s string) { must(r.Child().Stdout.WriteString(s)) }

// hearsOnly checks everything that has reached the agent so far.
func (r *rig) hearsOnly(want string) {
	r.t.Helper()
	r.press("$")
	eventually(r.t, "the last key", func() bool { return strings.HasSuffix(r.heard.String(), "$") }, r.heard.String)
	if got := strings.TrimSuffix(r.heard.String(), "$"); got != want {
		r.t.Errorf("the agent read %q, want %q", got, want)
	}
}

type outcome struct {
	answer flow.Answer
	err    error
}

func (r *rig) ask(ctx context.Context, p flow.Prompt) <-chan outcome {
	result := make(chan outcome, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		answer, err := r.Ask(ctx, p)
		result <- outcome{answer, err}
	}()
	return result
}

// answer waits for the prompt to take keys, presses them, and checks the result.
func (r *rig) answer(asked <-chan outcome, keys string, want flow.Answer) {
	r.t.Helper()
	r.shows(armedHint)
	r.press(keys)
	if got := <-asked; got != (outcome{want, nil}) {
		r.t.Fatalf("keys %q gave %q, %v; want %q", keys, got.answer, got.err, want)
	}
}
