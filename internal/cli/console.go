package cli

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"drawbar/internal/config"
	"drawbar/internal/console"
	"drawbar/internal/discover"
	"drawbar/internal/notify"
	"drawbar/internal/platform"
	"drawbar/internal/policy"
	"drawbar/internal/statefile"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
)

type consoleFlags struct {
	port             uint16
	noOpen, noNotify bool
}

func (a *app) consoleCommand() *cobra.Command {
	var flags consoleFlags
	command := &cobra.Command{
		Use: "console", Short: "Answer prompts and look into runs, in a browser", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return a.serveConsole(c.Context(), flags) },
	}
	command.Flags().Uint16Var(&flags.port, "port", 0, "listen on this `PORT` of 127.0.0.1 (default: any that is free)")
	command.Flags().BoolVar(&flags.noOpen, "no-open", false, "print the link, but open no browser")
	command.Flags().BoolVar(&flags.noNotify, "no-notify", false, "show no desktop notifications")
	return command
}

// serveConsole starts while the settings are broken too, since prompts must still be answered.
func (a *app) serveConsole(ctx context.Context, flags consoleFlags) (err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dirs, source, err := a.settingsSource("")
	if err != nil {
		return err
	}
	record, err := trace.Open(dirs.State)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, record.Close()) }()
	listener, err := upstream.ReservedIn(dirs.State).Listen(flags.port)
	if err != nil {
		return fmt.Errorf("start the console: %w", err)
	}
	defer listener.Close()

	options := console.Options{StateDir: dirs.State, Record: record, Settings: source, Guarded: a.guardedIn(dirs), Models: a.consoleModels}
	if !flags.noNotify {
		options.Notify = a.notifier()
	}
	server, err := console.New(listener, options)
	if err != nil {
		return err
	}
	a.say("", "The console is at this link. Whoever has it can answer for you, until you stop it with Ctrl-C.")
	fmt.Fprintln(a.stdout, server.Link())
	if !flags.noOpen && term.IsTerminal(int(a.stdout.Fd())) {
		launcher := filepath.Join(dirs.State, fmt.Sprintf("console-%d.html", os.Getpid()))
		defer os.Remove(launcher)
		if err := a.openBrowser(server.Link(), launcher); err != nil {
			a.say("note: ", "no browser was opened: "+err.Error())
		}
	}
	return server.Serve(ctx)
}

// openBrowser goes through a private file, because every user can read a command line.
func (a *app) openBrowser(link, launcher string) error {
	opener := map[string][]string{"darwin": {"open"}, "windows": {"rundll32", "url.dll,FileProtocolHandler"}}[runtime.GOOS]
	if opener == nil {
		if a.getenv("DISPLAY") == "" && a.getenv("WAYLAND_DISPLAY") == "" {
			return errors.New("there is no display")
		}
		opener = []string{"xdg-open"}
	}
	page := `<!doctype html><title>Drawbar</title><meta http-equiv="refresh" content="0;url=` + html.EscapeString(link) + `">`
	if err := statefile.Write(launcher, []byte(page)); err != nil {
		return err
	}
	command := exec.CommandContext(context.Background(), opener[0], append(opener[1:], launcher)...)
	command.Env = a.env
	platform.Detach(command) // the browser outlives the console, and Ctrl-C is not meant for it
	if err := command.Start(); err != nil {
		return err
	}
	go func() { _ = command.Wait() }() // the link is printed in any case
	return nil
}

func (a *app) notifier() func(ctx context.Context, title, body string) {
	desktop := notify.Find(a.getenv)
	var told sync.Once
	return func(ctx context.Context, title, body string) {
		if err := desktop.Show(ctx, title, body); err != nil && ctx.Err() == nil {
			told.Do(func() { a.say("note: ", "a prompt waits, but no desktop notification could be shown: "+err.Error()) })
		}
	}
}

// guardedIn finds a workspace's servers as a run would, but starts no log-in.
func (a *app) guardedIn(dirs config.Dirs) func(string, *config.Settings) ([]policy.Endpoint, []string) {
	return func(workspace string, settings *config.Settings) ([]policy.Endpoint, []string) {
		in := &install{dirs: dirs, host: discover.Host{Env: a.env, Home: a.getenv("HOME"), Project: workspace}}
		in.findLogins(settings)
		in = in.with(settings)
		return in.rules.Endpoints, in.hostless()
	}
}

func (a *app) consoleModels() (console.Models, error) {
	store, in, err := a.openModels()
	if err != nil {
		return console.Models{}, err
	}
	detect := in.settings.Detect
	state, _ := tierState(store, detect)
	return console.Models{Store: store, Settings: detect, Client: in.ownClient(), Tier: state}, nil
}
