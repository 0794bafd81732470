//go:build unix

package terminal

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"

	"golang.org/x/sys/unix"

	"drawbar/internal/flow"
)

// A Terminal is the user's terminal, if there is one. It is safe for concurrent use.
type Terminal struct {
	child Streams
	relay *relay        // nil if no stream is a terminal
	turn  chan struct{} // held for a prompt or a suspension
	close func() error
}

// Open starts relaying between the given streams and those of [Terminal.Child].
// Until Close, write nothing to a stream that is a terminal while Interactive is true.
func Open(stdin, stdout, stderr *os.File) (*Terminal, error) {
	return open(stdin, stdout, stderr, humanTiming)
}

func open(stdin, stdout, stderr *os.File, timing timing) (*Terminal, error) {
	t := &Terminal{child: Streams{stdin, stdout, stderr, nil}, turn: make(chan struct{}, 1)}
	var in, out, errOut *os.File
	if isTerminal(stdin) {
		in = stdin
	}
	if isTerminal(stdout) {
		out = stdout
	}
	if isTerminal(stderr) {
		errOut = stderr
	}
	display := cmp.Or(out, errOut, in)
	if display == nil {
		return t, nil
	}
	device, err := openDevice(cmp.Or(in, display), display)
	if err != nil {
		return nil, err
	}
	piped := isPipe(stdout) || isPipe(stderr)
	t.relay = &relay{device: device, timing: timing, shared: piped || in == nil, colour: os.Getenv("NO_COLOR") == ""}
	t.relay.canAsk = device.readable && !piped && os.Getenv("TERM") != "dumb"
	t.relay.output.tmux = os.Getenv("TMUX") != ""
	if t.relay.heir, err = startHeir(cmp.Or(in, display), display); err == nil {
		err = t.relay.start()
	}
	if err != nil {
		t.relay.heir.dismiss()
		device.close()
		return nil, err
	}
	t.close = sync.OnceValue(t.relay.stop)
	t.child.TTY = t.relay.pty.slave
	for _, stream := range []**os.File{&t.child.Stdin, &t.child.Stdout, &t.child.Stderr} {
		if isTerminal(*stream) {
			*stream = t.child.TTY
		}
	}
	return t, nil
}

// Child returns the command's streams: pipes and files as they are, and our
// pseudo-terminal in place of the real one.
func (t *Terminal) Child() Streams { return t.child }

// Interactive reports whether a person can be asked now. In the background they
// cannot. Nor can they if the command writes to a pipe: what comes out of the
// other end could reach the screen and overwrite the prompt.
func (t *Terminal) Interactive() bool {
	return t.relay != nil && t.relay.canAsk && t.relay.foreground()
}

// Ask shows p and returns the answer chosen. Concurrent calls take turns, and
// one made in the background waits for the foreground. When ctx ends, the prompt
// goes away and the error is ctx's. p.Deadline is only displayed.
func (t *Terminal) Ask(ctx context.Context, p flow.Prompt) (flow.Answer, error) {
	if t.relay == nil || !t.relay.canAsk {
		return flow.NoAnswer, ErrNobody
	}
	if len(p.Choices) == 0 {
		return flow.NoAnswer, fmt.Errorf("show prompt %q: it has no choices", p.ID)
	}
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return flow.NoAnswer, ctx.Err()
	}
	q := &question{prompt: p, over: ctx.Done(), answer: make(chan flow.Answer, 1)}
	t.relay.post(func() { t.relay.waiting = q })
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-t.relay.done:
		return flow.NoAnswer, ErrNobody
	case <-ctx.Done():
		t.relay.post(func() {})
		return flow.NoAnswer, ctx.Err()
	}
}

// Suspend is for when the command has stopped. It lets a prompt finish, gives
// the terminal back, stops this process, and returns once that is continued;
// the caller then continues the command. Where there is no shell to continue
// us it returns at once, as the kernel ignores Ctrl-Z there.
func (t *Terminal) Suspend() error {
	t.turn <- struct{}{}
	defer func() { <-t.turn }()
	if session, err := unix.Getsid(0); err == nil && session == unix.Getpgrp() {
		return nil
	}
	target := os.Getpid()
	if r := t.relay; r != nil {
		var err error
		r.call(func() {
			// A raw terminal has sent Ctrl-Z to nobody, and the shell waits for the whole job.
			if _, notOurs := foregroundGroup(r.device.in); r.device.held() && notOurs == nil {
				target = 0
			}
			err = r.pause()
		})
		defer r.call(r.unpause)
		if err != nil {
			return err
		}
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	// Not SIGTSTP: once any package has asked for it, Go never again lets it stop the process.
	if err := unix.Kill(target, unix.SIGSTOP); err != nil {
		return fmt.Errorf("suspend: %w", err)
	}
	<-continued
	return nil
}

// Close shows the command's last output and leaves the terminal as it was
// found, whatever the command left on. A prompt still up ends with [ErrNobody].
func (t *Terminal) Close() error {
	if t.relay == nil {
		return nil
	}
	return t.close()
}
