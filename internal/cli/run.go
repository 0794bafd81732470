package cli

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"drawbar/internal/gate"
	"drawbar/internal/protect"
	"drawbar/internal/trace"
)

// A job is a command to run in the sandbox.
type job struct {
	args           []string
	workspace, dir string
	plan           string // the file of --plan
	publish        []uint16
	hostPorts      []uint16
	readOnly       []string // host paths that it needs, besides its toolchains
	noSummary      bool
	home           string // names its private HOME, if that is not the workspace's
	// beside starts work that needs the firewall. Wait is called once the command has ended.
	beside func(*firewall) (wait func() error)
}

func (a *app) runCommand() *cobra.Command {
	var publish, hostPorts ports
	var plan string
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command in a sandbox whose only way out is the proxy",
		Long: "Run a command in a sandbox whose only way out is the proxy.\n\n" +
			"The exit status is the command's; 77 in place of 0 if a refusal ended the agent's turn;\n125 if Drawbar could not start it,\n126 if it is not executable, and 127 if it was not found.",
		Example: "  drawbar run -- claude\n  drawbar run --publish 3000 --host-port 5432 -- codex",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("run needs a command\nhint: drawbar run -- claude")
			}
			workspace, dir, err := a.workspace()
			if err != nil {
				return &exit{exitNotStarted, err}
			}
			status, err := a.run(job{args: args, workspace: workspace, dir: dir, plan: plan, publish: publish, hostPorts: hostPorts})
			return &exit{status, err}
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().Var(&publish, "publish", "let this machine reach `PORT` in the sandbox (may be repeated)")
	command.Flags().Var(&hostPorts, "host-port", "let the sandbox reach this machine's `PORT`, uninspected (may be repeated)")
	planFlag(command, &plan)
	return command
}

// run returns the status to exit with, and any error to print first.
func (a *app) run(j job) (int, error) {
	walls, err := openWalls()
	if err != nil {
		return exitNotStarted, err
	}
	defer walls.close()
	survey := sync.OnceValues(func() (*protect.Plan, error) { return protect.Survey(j.workspace) })
	go func() { _, _ = survey() }() // while the credentials are found
	in, err := a.openInstall(j.workspace, j.dir)
	if err == nil {
		err = in.followPlan(j.plan)
	}
	if err != nil {
		return exitNotStarted, err
	}
	plan, err := survey()
	if err != nil {
		return exitNotStarted, err
	}

	var summary trace.Summary
	var lastRefused, anyStopped atomic.Bool // of the requests to a model
	session := &session{app: a, walls: walls}
	var f *firewall
	f, err = a.startFirewall(in, firewallOptions{
		started: trace.RunStarted{Mode: "run", Command: j.args, Workspace: j.workspace},
		screen:  session.ask,
		token:   walls.site().token,
		watch: func(event trace.Event) {
			if notice, ok := event.Payload.(trace.Notice); ok && notice.Topic == "debug" {
				if !session.terminal.Interactive() {
					a.say("[debug] ", notice.Message)
				}
				return
			}
			summary.Add(event)
			if done, ok := event.Payload.(trace.RequestDone); ok && done.ModelAPI != "" {
				lastRefused.Store(done.Refused || done.Stopped)
				anyStopped.CompareAndSwap(false, done.Stopped)
			} else if notice, ok := event.Payload.(trace.Notice); ok && notice.Topic == gate.TopicTheft {
				go session.tell(f.running, "Credential theft stopped", notice.Message)
			}
		},
	})
	if err != nil {
		return exitNotStarted, err
	}
	wait := func() error { return nil }
	if j.beside != nil {
		wait = j.beside(f)
	}
	status, err := session.run(f, j, plan)
	if failure := wait(); failure != nil {
		status, err = exitError, errors.Join(err, failure)
	}
	// A person at the terminal has seen an earlier refusal and gone on. A script has not.
	if status == 0 && (lastRefused.Load() || anyStopped.Load() && !session.interactive) {
		status = exitRefused
	}
	changes := f.recordChanges(plan)
	err = errors.Join(err, f.stop(status))
	if session.started && !j.noSummary {
		fmt.Fprint(a.stderr, summary.String())
		if session.interactive {
			a.offerModel(in)
		}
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
