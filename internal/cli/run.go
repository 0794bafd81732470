package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"drawbar/internal/flow"
	"drawbar/internal/protect"
	"drawbar/internal/sandbox"
	"drawbar/internal/terminal"
	"drawbar/internal/trace"
)

// A job is a command to run in the sandbox.
type job struct {
	args      []string
	dir       string
	publish   []uint16
	hostPorts []uint16
	readOnly  []string // host paths that it needs, besides its toolchains
	noSummary bool
}

func (a *app) runCommand() *cobra.Command {
	var publish, hostPorts ports
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command in a sandbox whose only way out is the proxy",
		Long: "Run a command in a sandbox whose only way out is the proxy.\n\n" +
			"The exit status is the command's; 125 if Drawbar could not start it,\n126 if it is not executable, and 127 if it was not found.",
		Example: "  drawbar run -- claude\n  drawbar run --publish 3000 --host-port 5432 -- codex",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("run needs a command\nhint: drawbar run -- claude")
			}
			dir, err := syscall.Getwd() // without symbolic links, unlike $PWD
			if err != nil {
				return &exit{exitNotStarted, fmt.Errorf("find the working directory: %w", err)}
			}
			status, err := a.run(job{args: args, dir: dir, publish: publish, hostPorts: hostPorts})
			return &exit{status, err}
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().Var(&publish, "publish", "let this machine reach `PORT` in the sandbox (may be repeated)")
	command.Flags().Var(&hostPorts, "host-port", "let the sandbox reach this machine's `PORT`, uninspected (may be repeated)")
	return command
}

// run returns the status to exit with, and any error to print first.
func (a *app) run(j job) (int, error) {
	workspace, err := protect.WorkspaceOf(j.dir, a.getenv("HOME"))
	if err != nil {
		return exitNotStarted, err
	}
	in, err := a.openInstall(workspace)
	if err != nil {
		return exitNotStarted, err
	}
	plan, err := protect.Survey(workspace)
	if err != nil {
		return exitNotStarted, err
	}

	var summary trace.Summary
	session := &session{app: a}
	f, err := a.startFirewall(in, firewallOptions{
		started: trace.RunStarted{Mode: "run", Command: j.args, Workspace: workspace},
		screen:  session.ask, watch: summary.Add,
	})
	if err != nil {
		return exitNotStarted, err
	}
	status, err := session.run(f, j, workspace, plan)
	changes := f.recordChanges(plan)
	err = errors.Join(err, f.stop(status))
	if session.started && !j.noSummary {
		fmt.Fprint(a.stderr, summary.String())
	}
	for _, change := range changes {
		a.say("drawbar: ", change)
	}
	return status, err
}

// recordChanges returns every change to a file that runs on the host. They are kept
// out of the summary, which lists only the first few of anything.
func (f *firewall) recordChanges(plan *protect.Plan) []string {
	changes, err := plan.Changes()
	var lines []string
	for _, change := range changes {
		lines = append(lines, "review this before you use the project outside the sandbox: "+change.String())
	}
	if err != nil {
		lines = append(lines, "could not check all the project's files that run on the host: "+err.Error())
	}
	for _, line := range lines {
		f.recorder.store.Record(f.recorder.event(0, trace.Notice{Topic: "sandbox", Message: line}))
	}
	return lines
}

// A session is a command in its sandbox, on the user's terminal.
type session struct {
	*app
	terminal *terminal.Terminal // set before the proxy has any listener
	started  bool
}

func (s *session) ask(ctx context.Context, prompt flow.Prompt) flow.Answer {
	if !s.terminal.Interactive() {
		s.announce(ctx, prompt)
	}
	// In the background this waits for `fg`. With no terminal at all it fails, and `approvals` remains.
	answer, _ := s.terminal.Ask(ctx, prompt)
	return answer
}

func (s *session) run(f *firewall, j job, workspace string, plan *protect.Plan) (status int, err error) {
	spec, env, err := s.furnish(f, j, workspace, plan)
	if err != nil {
		return exitNotStarted, err
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTSTP,
		syscall.SIGUSR1, syscall.SIGUSR2)
	defer signal.Stop(signals)

	if s.terminal, err = terminal.Open(s.stdin, s.stdout, s.stderr); err != nil {
		return exitNotStarted, err
	}
	defer func() { err = errors.Join(err, s.terminal.Close()) }()
	box, err := sandbox.New(spec)
	if err != nil {
		return exitNotStarted, err
	}
	defer box.Close()
	network, err := connect(f, box, j)
	if err != nil {
		return exitNotStarted, err
	}
	defer network.close()

	streams := s.terminal.Child()
	err = box.Start(sandbox.Command{
		Args: j.args, Env: network.environ(env),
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
	s.started = true
	return s.supervise(box, signals)
}

// supervise stands in for the command towards the user's shell until it ends.
func (s *session) supervise(box *sandbox.Sandbox, signals <-chan os.Signal) (int, error) {
	ended := make(chan exit, 1)
	go func() {
		status, err := box.Wait()
		if err != nil {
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
