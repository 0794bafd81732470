// Package cli is Drawbar's commands, and the one place where its parts are wired together.
package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"drawbar/internal/config"
	"drawbar/internal/plain"
	"drawbar/internal/platform"
	"drawbar/internal/protect"
	"drawbar/internal/sandbox"
	"drawbar/internal/terminal"
)

// The exit statuses of Drawbar's own. `run` keeps to env(1)'s, which commands rarely use.
const (
	exitFinding       = 1
	exitError         = 2
	exitRefused       = 77 // EX_NOPERM of sysexits(3)
	exitNotStarted    = 125
	exitNotExecutable = 126
	exitNotFound      = 127
)

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	defer runtime.KeepAlive(ballast())
	sandbox.Init()
	terminal.Init()
	a := &app{env: platform.Environ(), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := a.commands().Execute()
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*exit](err)
	if !ok {
		a.say("error: ", err.Error())
		return exitError
	}
	if exit.err != nil {
		a.say("error: ", exit.err.Error())
	}
	return exit.status
}

// An exit ends the program with a status, after printing err if there is one.
type exit struct {
	status int
	err    error
}

func (e *exit) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }

// An app is what a command may know of the host.
type app struct {
	env                   []string
	stdin, stdout, stderr *os.File
	configFile            string                 // from --config
	systemFile            string                 // in place of the system-wide settings, for a stage
	narrow                func(*config.Settings) // takes from the settings what is not for this command; may be nil
}

// Commands returns the tree of commands, for the man pages and completions.
func Commands() *cobra.Command { return new(app).commands() }

func (a *app) commands() *cobra.Command {
	root := &cobra.Command{
		Use:           "drawbar",
		Short:         "A firewall for AI coding agents",
		Example:       "  drawbar run -- claude",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.configFile, "config", "", "read the settings from `FILE`")
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w\nhint: see `%s --help`", err, c.CommandPath())
	})
	root.AddCommand(
		a.runCommand(), a.serveCommand(), a.caCommand(), a.envCommand(), a.approvalsCommand(), a.grantsCommand(),
		a.explainCommand(), a.scanCommand(), a.logCommand(), a.traceCommand(), a.doctorCommand(), a.demoCommand(),
		a.exportCommand(), a.consoleCommand(),
		a.modelsCommand(), a.mcpCommand(), a.insideCommand(), a.gitSSHCommand(), a.gitSSHRelayCommand(),
	)
	return root
}

var release string // set by the linker in a release build

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(unknown)"
}

func (a *app) getenv(name string) string {
	for _, entry := range slices.Backward(a.env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// say writes a message that may hold outside text to stderr.
func (a *app) say(prefix, message string) {
	fmt.Fprintln(a.stderr, prefix+strings.Join(plain.Lines(message), "\n"))
}

// settingsSource says which settings apply to workspace, which may be "".
func (a *app) settingsSource(workspace string) (config.Dirs, config.Source, error) {
	dirs, err := config.FindDirs(a.getenv)
	source := config.Source{File: dirs.File(), System: a.systemFile, Workspace: workspace, Home: a.getenv("HOME")}
	if a.configFile != "" {
		source.File, source.Required = a.configFile, true
	}
	return dirs, source, err
}

// workspace returns the project that holds the working directory, and that directory.
func (a *app) workspace() (workspace, dir string, err error) {
	if dir, err = syscall.Getwd(); err != nil { // without symbolic links, unlike $PWD
		return "", "", fmt.Errorf("find the working directory: %w", err)
	}
	workspace, err = protect.WorkspaceOf(dir, a.getenv("HOME"))
	return workspace, dir, err
}

// stateDir is for the commands that must work while the settings are broken.
func (a *app) stateDir() (string, error) {
	dirs, err := config.FindDirs(a.getenv)
	return dirs.State, err
}
