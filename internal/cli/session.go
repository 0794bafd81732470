package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"time"

	"drawbar/internal/config"
	"drawbar/internal/flow"
	"drawbar/internal/platform"
	"drawbar/internal/protect"
	"drawbar/internal/sandbox"
	"drawbar/internal/terminal"
)

const noticeLength = 15 * time.Second

// A session is a command in its sandbox, on the user's terminal.
type session struct {
	*app
	walls                walls
	terminal             *terminal.Terminal // set before the proxy has any listener
	started, interactive bool
}

func (s *session) ask(ctx context.Context, prompt flow.Prompt) flow.Answer {
	if !s.terminal.Interactive() {
		s.announce(ctx, prompt)
	}
	// In the background this waits for `fg`. With no terminal at all it fails, and `approvals` remains.
	answer, _ := s.terminal.Ask(ctx, prompt)
	return answer
}

// tell shows a message where a prompt would be, since nothing may be written over the agent's screen.
func (s *session) tell(ctx context.Context, title, message string) {
	if !s.terminal.Interactive() {
		s.say("drawbar: ", title+": "+message)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, noticeLength)
	defer cancel()
	first, rest, _ := strings.Cut(message, "\n")
	notice := flow.Prompt{
		ID: "settings", Questions: []flow.Question{{Title: title, Operation: first, Detail: rest}},
		Choices: []flow.Choice{{Answer: flow.Deny, Label: "Dismiss"}},
	}
	notice.Deadline, _ = ctx.Deadline()
	_, _ = s.terminal.Ask(ctx, notice) // the summary repeats it
}

func (s *session) run(f *firewall, j job, plan *protect.Plan) (status int, err error) {
	if err := f.settings.Floor.CheckSandbox(config.Sandbox{Publish: j.publish, HostPorts: j.hostPorts}); err != nil {
		return exitNotStarted, err
	}
	spec, env, err := s.furnish(f, j, plan, s.walls.site())
	if err != nil {
		return exitNotStarted, err
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, platform.CommandSignals...)
	defer signal.Stop(signals)
	defer f.vault.Finish() // while a second Ctrl-C cannot cut a refresh short

	if s.terminal, err = terminal.Open(s.stdin, s.stdout, s.stderr); err != nil {
		return exitNotStarted, err
	}
	defer func() { err = errors.Join(err, s.terminal.Close()) }()
	defer s.walls.close() // before the terminal, on which the command may still be
	box, err := s.walls.build(f, j, spec)
	if err != nil {
		return exitNotStarted, err
	}
	if settingsOutOfReach(f, spec) {
		f.reloadLive(reloading{applied: s.walls.follow, tell: s.tell})
	}

	streams := s.terminal.Child()
	err = box.Start(sandbox.Command{
		Args: j.args, Env: s.walls.environ(env),
		Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr, TTY: streams.TTY,
	})
	switch {
	case errors.Is(err, sandbox.ErrNotFound):
		return exitNotFound, err
	case errors.Is(err, sandbox.ErrNotExecutable):
		return exitNotExecutable, err
	case err != nil:
		return exitNotStarted, err
	}
	go f.warmUp()
	s.started, s.interactive = true, s.terminal.Interactive()
	return s.supervise(box, signals)
}

// supervise stands in for the command towards the user's shell until it ends.
func (s *session) supervise(box box, signals <-chan os.Signal) (int, error) {
	ended := make(chan exit, 1)
	go func() {
		status, err := box.Wait()
		if err != nil && status <= 0 {
			status = exitNotStarted
		}
		ended <- exit{status, err}
	}()
	// Passing something on fails only when the command has ended, which the next turn sees.
	for {
		select {
		case end := <-ended:
			return end.status, end.err
		case received := <-signals:
			_ = box.Signal(received)
		case <-box.Stopped():
			go func() { // it waits for an open prompt, and signals must not
				_ = s.terminal.Suspend()
				_ = box.Continue()
			}()
		}
	}
}
