package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"drawbar/internal/flow"
)

func TestBytesPassBothWaysUnchanged(t *testing.T) {
	r := newRig(t)
	const output = "plain\n\x1b[1;38:2::1:2:3mé✳\x1b]0;✳ title\a\x1bPtmux;\x1b\x1b]52;c;aGk=\a\x1b\\end"
	for i := range len(output) {
		r.print(output[i : i+1])
	}
	r.receives("end")
	if got := r.received.String(); got != output {
		t.Errorf("the terminal got %q, want %q", got, output)
	}
	const keys = "a\r\x03\x1a\x13\x1b[A\x1bOB\x1b[200~1\r\x1b[201~\x1b[<0;3;4M日本"
	r.press(keys)
	r.hearsOnly(keys)
}

func TestOnlyTerminalsAreReplaced(t *testing.T) {
	w := newWindow(t)
	file := must(os.Create(t.TempDir() + "/out"))
	reader, writer, _ := os.Pipe()
	t.Cleanup(func() { _, _, _ = file.Close(), reader.Close(), writer.Close() })
	for name, c := range map[string]struct {
		streams     [3]*os.File
		interactive bool
	}{
		"terminal":       {[3]*os.File{w.tty, w.tty, w.tty}, true},
		"from a pipe":    {[3]*os.File{reader, w.tty, w.tty}, true},
		"to a file":      {[3]*os.File{w.tty, file, w.tty}, true},
		"to a pipe":      {[3]*os.File{w.tty, writer, w.tty}, false},
		"errors to pipe": {[3]*os.File{w.tty, w.tty, writer}, false},
		"no terminal":    {[3]*os.File{reader, file, file}, false},
	} {
		t.Run(name, func(t *testing.T) {
			terminal := must(Open(c.streams[0], c.streams[1], c.streams[2]))
			defer terminal.Close()
			child := terminal.Child()
			for i, got := range []*os.File{child.Stdin, child.Stdout, child.Stderr} {
				want := c.streams[i]
				if want == w.tty {
					want = child.TTY
				}
				if got != want || got == nil || got.Name() == w.tty.Name() {
					t.Errorf("stream %d is %v, want %v", i, got, want)
				}
			}
			if (child.TTY == nil) != (name == "no terminal") || terminal.Interactive() != c.interactive {
				t.Errorf("TTY = %v, Interactive = %v", child.TTY, terminal.Interactive())
			}
			if !c.interactive {
				if answer, err := terminal.Ask(t.Context(), deletion()); answer != flow.NoAnswer || !errors.Is(err, ErrNobody) {
					t.Errorf("Ask = %q, %v", answer, err)
				}
			}
		})
	}
}

func TestThePromptShowsTheRequestAndKeepsItsKeys(t *testing.T) {
	r := newRig(t)
	for keys, want := range map[string]flow.Answer{
		"1\r": flow.AllowOnce, "\x1b[A\r": flow.AllowRun, "1\x1bOB\r": flow.AllowQuarter,
		"\r": flow.Deny, "1\x03": flow.Deny, "1\x1b": flow.Deny,
	} {
		asked := r.ask(t.Context(), deletion())
		r.shows("Drawbar needs your approval: prompt p7, ", " left", "Request      │ Destructive call to kubernetes at kube.example:6443",
			"Operation    │ DELETE /api/v1/namespaces/shop/pods/web", "│ deleting pods in shop", `│     "gracePeriodSeconds": 0`,
			"  1. Allow once", "> 4. Deny")
		r.answer(asked, keys, want)
		eventually(t, "a blank screen", func() bool { return strings.TrimSpace(r.text()) == "" }, r.text)
	}
	r.hearsOnly("")
}

func TestOutputWaitsForTheAnswer(t *testing.T) {
	r := newRig(t)
	asked := r.ask(t.Context(), deletion())
	r.shows(armedHint)
	flood := "\x1b[2Jforged" + strings.Repeat("\x00", 2*maxHeld) + "last"
	written := make(chan struct{})
	go func() { r.print(flood); close(written) }()
	eventually(t, "a full buffer", func() (full bool) {
		r.relay.call(func() { full = len(r.relay.held) >= maxHeld })
		return full
	}, r.text)
	r.press("2")
	r.shows("> 2. Allow for")
	select {
	case <-written:
		t.Error("the agent was not made to wait")
	default:
	}
	if strings.Contains(r.received.String(), "forged") {
		t.Error("output reached the terminal during the prompt")
	}
	r.answer(asked, "\r", flow.AllowQuarter)
	r.receives(flood)
}

func TestAnAgentThatReadsNothingCannotJamThePrompt(t *testing.T) {
	r := &rig{window: newWindow(t)}
	r.Terminal = must(open(r.tty, r.tty, r.tty, quickTiming))
	defer r.Close()
	modes := must(unix.IoctlGetTermios(r.relay.pty.slaveFD, getTermios))
	modes.Lflag &^= unix.ICANON | unix.ECHO
	_ = unix.IoctlSetTermios(r.relay.pty.slaveFD, setTermios, modes)
	r.press(strings.Repeat("x", maxHeld))
	r.answer(r.ask(t.Context(), deletion()), "1\r", flow.AllowOnce)
}

func TestKeysPressedBeforeASlowTerminalShowsThePromptDoNotCount(t *testing.T) {
	r := newRig(t)
	r.slow.Lock()
	r.print("\x1b[c\x1b[6n") // its reply must not pass for the one that we wait for
	r.receives("\x1b[6n")
	asked := r.ask(t.Context(), deletion())
	r.shows("Keys are ignored")
	time.Sleep(3 * quickTiming.quiet)
	r.press("1\r")
	r.slow.Unlock()
	r.answer(asked, "\r", flow.Deny)
	r.hearsOnly("\x1b[?62;1;6;22c\x1b[1;1R")
}

func TestATerminalThatAnswersNoQueriesCanStillAnswerAPrompt(t *testing.T) {
	r := newRig(t)
	r.slow.Lock()
	defer r.slow.Unlock()
	r.relay.call(func() { r.relay.timing.fence = quickTiming.quiet })
	r.answer(r.ask(t.Context(), deletion()), "1\r", flow.AllowOnce)
	if err := r.Close(); err != nil {
		t.Error(err)
	}
}

func TestPromptsTakeTurns(t *testing.T) {
	r := newRig(t)
	first := r.ask(t.Context(), deletion())
	r.shows("prompt p7")
	next := deletion()
	next.ID = "p8"
	second := r.ask(t.Context(), next)
	ctx, cancel := context.WithCancel(t.Context())
	third := r.ask(ctx, deletion())
	cancel()
	if got := <-third; got != (outcome{flow.NoAnswer, context.Canceled}) {
		t.Errorf("a waiting prompt that was withdrawn gave %v", got)
	}
	r.answer(first, "1\r", flow.AllowOnce)
	r.shows("prompt p8", "> 4. Deny")
	r.answer(second, "3\r", flow.AllowRun)
}

func TestAWithdrawnPromptGoesAway(t *testing.T) {
	r := newRig(t)
	r.print("working")
	r.shows("working")
	ctx, cancel := context.WithCancel(t.Context())
	asked := r.ask(ctx, deletion())
	r.shows(armedHint)
	cancel()
	if got := <-asked; got != (outcome{flow.NoAnswer, context.Canceled}) {
		t.Errorf("Ask = %v", got)
	}
	r.shows("working")
	r.hearsOnly("")
}

func TestTheEnterThatComesTooLateDoesNotReachTheAgent(t *testing.T) {
	r := newRig(t)
	r.print("working")
	ctx, cancel := context.WithCancel(t.Context())
	r.ask(ctx, deletion())
	r.shows(armedHint)
	r.press("1")
	r.shows("> 1.")
	r.relay.call(func() { r.relay.timing.quiet = time.Hour })
	cancel()
	r.shows("working")
	r.press("\r\x1b[0n")
	eventually(t, "the reply alone", func() bool { return r.heard.String() == "\x1b[0n" }, r.heard.String)
}

func TestTheScreenComesBackAsIfNothingHadHappened(t *testing.T) {
	const (
		frame = "\x1b[2;3H\x1b[1;31mred 日本\x1b[m\x1b[4;1H\x1b[44m\x1b[Kbar\x1b[m\x1b[6;5H\x1b]8;;https://a.example\alink\x1b]8;;\a"
		after = "q\r\n\n\n\n\n\n\n\nqq\x1b[1;20Hhome\x1b[m\x1b(B\x0f\x1b[?6l\x1b[9;60HEND"
	)
	for name, output := range map[string][2]string{
		"ordinary":            {"", ""},
		"concealed":           {"\x1b[8;30;40m", ""},
		"line drawing":        {"\x1b(0", ""},
		"shifted":             {"\x1b)0\x0e", ""},
		"scroll region":       {"\x1b[3;6r\x1b[4;2H", ""},
		"origin":              {"\x1b[3;6r\x1b[?6h\x1b[2;2H", ""},
		"half a sequence":     {"\x1b[3", "2m"},
		"half a character":    {"\xe6\x97", "\xa5"},
		"unterminated string": {"\x1b]0;tit", "le\a"},
	} {
		for screen, enter := range map[string]string{"main": "", "alternate": "\x1b[?1049h"} {
			t.Run(name+" on the "+screen+" screen", func(t *testing.T) {
				t.Parallel()
				before := "$ agent\r\n" + enter + frame + output[0]
				r := newRig(t)
				r.print(before)
				r.shows("link")
				asked := r.ask(t.Context(), deletion())
				r.shows(armedHint)
				calm := newRig(t)
				calm.ask(t.Context(), deletion())
				calm.shows(armedHint)
				if got, want := r.question(), calm.question(); got != want {
					t.Errorf("the prompt is\n%q\nwant\n%q", got, want)
				}
				r.print(output[1] + after)
				r.answer(asked, "1\r", flow.AllowOnce)

				direct := newWindow(t)
				must(direct.Write([]byte(before + output[1] + after)))
				eventually(t, direct.picture(), func() bool { return r.picture() == direct.picture() }, r.picture)
				r.print("\x1b[?1049l")
				r.shows("$ agent")
			})
		}
	}
}

// question is the prompt's picture without the line that has the time.
func (r *rig) question() string {
	_, rest, _ := strings.Cut(r.picture(), "\n")
	question, _, _ := strings.Cut(rest, armedHint)
	return question
}

func TestAScreenWithNoModelIsRedrawnByTheAgent(t *testing.T) {
	r := newRig(t)
	r.print("\x1b[?1049hfull screen")
	r.shows("full screen")
	r.relay.call(func() {
		r.relay.output.state.screen.send(nil) // the emulator panics
		r.relay.repaint(r.relay.output.state.uncover())
		if size := must(unix.IoctlGetWinsize(r.relay.pty.slaveFD, unix.TIOCGWINSZ)); size.Col != 79 {
			t.Errorf("the agent has %d columns, want a false resize", size.Col)
		}
	})
	r.hasSize(80, 24)
}

func (r *rig) hasSize(columns, rows int) {
	r.t.Helper()
	size := func() string { s := must(pty.GetsizeFull(r.Child().TTY)); return fmt.Sprint(s.Cols, s.Rows) }
	eventually(r.t, "the new size", func() bool { return size() == fmt.Sprint(columns, rows) }, size)
}

func TestResizingReachesTheAgentButNotDuringAPrompt(t *testing.T) {
	r := newRig(t)
	r.hasSize(80, 24)
	r.resize(100, 30)
	_ = unix.Kill(os.Getpid(), unix.SIGWINCH)
	r.hasSize(100, 30)

	asked := r.ask(t.Context(), deletion())
	r.shows(armedHint)
	r.resize(64, 20)
	_ = unix.Kill(os.Getpid(), unix.SIGWINCH)
	r.shows("│ kube.example:6443")
	r.hasSize(100, 30)
	r.answer(asked, "\r", flow.Deny)
	r.hasSize(64, 20)
}

func TestCloseCleansUpAfterACrash(t *testing.T) {
	w := newWindow(t)
	found := w.modes()
	terminal := must(Open(w.tty, w.tty, w.tty))
	w.slow.Lock()
	must(terminal.Child().Stdout.WriteString("last words\x1b[?1049h\x1b[?1003h\x1b[8m\x1b(0\x1b[c\x1b[6n\x1b]10;?\a\x1b]0;unfinished"))
	closed := make(chan error)
	go func() { closed <- terminal.Close() }()
	w.receives("\x1b[?1003l")
	w.slow.Unlock()
	if err := errors.Join(<-closed, terminal.Close()); err != nil {
		t.Fatal(err)
	}
	if w.modes() != found {
		t.Errorf("modes are %+v, want %+v", w.modes(), found)
	}
	w.press("ls\r")
	line := make([]byte, 100)
	if got := string(line[:must(w.tty.Read(line))]); got != "ls\n" {
		t.Errorf("the shell read %q", got)
	}
	w.shows("last wordsls")
}

func TestCloseAddsNothingToAPlainCommand(t *testing.T) {
	w := newWindow(t)
	terminal := must(Open(w.tty, w.tty, w.tty))
	must(terminal.Child().Stdout.WriteString("\x1b[32mok\x1b[m\n"))
	_ = terminal.Close()
	must(w.tty.WriteString("$"))
	w.receives("$")
	if got := w.received.String(); got != "\x1b[32mok\x1b[m\r\n$" {
		t.Errorf("the terminal got %q", got)
	}
}

func TestClosingOrHangingUpEndsAPrompt(t *testing.T) {
	for name, end := range map[string]func(*rig) error{
		"close":   func(r *rig) error { return r.Close() },
		"hang up": func(r *rig) error { return r.master.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			asked := r.ask(t.Context(), deletion())
			r.shows(armedHint)
			if err := end(r); err != nil {
				t.Fatal(err)
			}
			if got := <-asked; got != (outcome{flow.NoAnswer, ErrNobody}) || r.Interactive() {
				t.Errorf("Ask = %v, Interactive = %v", got, r.Interactive())
			}
			if _, err := r.Child().Stdout.WriteString("x"); err == nil {
				t.Error("the agent's terminal is still there")
			}
		})
	}
}

func BenchmarkRelay(b *testing.B) {
	chunk := []byte(strings.Repeat("\x1b[2K\x1b[38;5;174m✳\x1b[39m a line of ordinary output from an agent\r\n", 500))
	for name, enter := range map[string]string{"main": "", "alternate": "\x1b[?1049h"} {
		b.Run(name, func(b *testing.B) {
			master, tty, _ := pty.Open()
			defer master.Close()
			defer tty.Close()
			go func() { _, _ = io.Copy(io.Discard, master) }()
			terminal := must(Open(tty, tty, tty))
			defer terminal.Close()
			must(terminal.Child().Stdout.WriteString(enter))
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				must(terminal.Child().Stdout.Write(chunk))
			}
		})
	}
}

// BenchmarkEcho is a key's way to the agent's terminal and back.
func BenchmarkEcho(b *testing.B) {
	master, tty, _ := pty.Open()
	defer master.Close()
	defer tty.Close()
	defer must(Open(tty, tty, tty)).Close()
	for b.Loop() {
		must(master.WriteString("x\x15"))
		must(io.ReadFull(master, make([]byte, len("x\b \b"))))
	}
}
