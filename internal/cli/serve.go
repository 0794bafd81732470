package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"drawbar/internal/export"
	"drawbar/internal/flow"
	"drawbar/internal/metrics"
	"drawbar/internal/statefile"
	"drawbar/internal/trace"
)

const defaultListen = "127.0.0.1:8877"

func (a *app) serveCommand() *cobra.Command {
	var listen, metricsAt, plan string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the proxy alone, for an agent in a VM or a container",
		Long: "Run the proxy alone, for an agent in a VM or a container.\n\n" +
			"`drawbar env` prints what its clients need. Beyond loopback they must give a token,\nwhich is made on first use. `drawbar approvals` answers its questions.",
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return a.serve(c, listen, metricsAt, plan) },
	}
	command.Flags().StringVar(&listen, "listen", defaultListen, "listen on `ADDR`")
	command.Flags().StringVar(&metricsAt, "metrics", "", "serve Prometheus metrics on `ADDR`, at /metrics")
	planFlag(command, &plan)
	return command
}

func (a *app) serve(c *cobra.Command, listen, metricsAt, plan string) error {
	ctx, stop := signal.NotifyContext(c.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	in, err := a.openInstall("", "")
	if err != nil {
		return err
	}
	if err := in.followPlan(plan); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	at, err := flow.ParseTarget(listener.Addr().String(), false)
	if err != nil {
		return err
	}
	if company := in.companyProxyURL(); company != nil {
		if next, err := flow.TargetOf(company); err == nil && next.Port == at.Port && (next.Loopback() || next.Host == at.Host) {
			return errors.New("HTTPS_PROXY names this very proxy\nhint: start it from a shell in which `drawbar env` has not been applied")
		}
	}
	var scrapes net.Listener
	var counts *metrics.Metrics
	if metricsAt != "" {
		if scrapes, err = net.Listen("tcp", metricsAt); err != nil {
			return fmt.Errorf("--metrics: %w", err)
		}
		defer scrapes.Close()
		counts = metrics.New(version(), serviceNames())
	}
	token, err := serveToken(in.dirs.State, at)
	if err != nil {
		return err
	}
	if err := statefile.Write(lastListenFile(in.dirs.State), []byte(at.Addr())); err != nil {
		return err
	}

	f, err := a.startFirewall(in, firewallOptions{
		started: trace.RunStarted{Mode: "serve"}, screen: a.announce, token: token,
		watch: func(event trace.Event) {
			if counts != nil {
				counts.Add(event)
			}
			if line, ok := trace.LogLine(event); ok {
				fmt.Fprintln(a.stderr, line)
			}
		},
	})
	if err != nil {
		return err
	}
	go f.warmUp()
	a.say("drawbar: ", "listening on "+at.Addr()+" as run "+f.recorder.runID)
	if token != "" {
		a.say("drawbar: ", "clients must give the token that `drawbar env` prints")
	}
	f.reloadLive(reloading{applied: func(*install) {}, tell: func(context.Context, string, string) {}}) // the log is on stderr
	failed := make(chan error, 2)
	if counts != nil {
		a.say("drawbar: ", "metrics are at http://"+scrapes.Addr().String()+"/metrics")
		go func() { failed <- counts.Serve(scrapes, a.metricSources(f)) }()
	}
	go func() { failed <- f.proxy.ServeProxy(listener) }()
	select {
	case <-ctx.Done():
		return f.stop(0)
	case err := <-failed:
		return errors.Join(err, f.stop(exitError))
	}
}

func (a *app) metricSources(f *firewall) metrics.Sources {
	sources := metrics.Sources{Waiting: func() int { return len(f.broker.Pending()) }, Record: f.recorder.store.Err}
	if f.leaveExport != nil {
		queue := a.exportQueue(f.install)
		sources.Export = func(ctx context.Context) (export.Status, error) { return queue.Status(ctx, f.recorder.store) }
	}
	return sources
}

func serviceNames() (names []string) {
	for _, service := range services() {
		names = append(names, service.Name())
	}
	return names
}

// lastListenFile holds where `serve` last listened, which `env` takes as its default.
func lastListenFile(stateDir string) string { return filepath.Join(stateDir, "serve-address") }

// serveToken returns the password of a proxy at the given address: "" on loopback.
func serveToken(stateDir string, at flow.Target) (string, error) {
	if at.Loopback() {
		return "", nil
	}
	path := filepath.Join(stateDir, "serve-token")
	stored, err := statefile.ReadOrCreate(path, func() ([]byte, error) { return []byte(rand.Text() + "\n"), nil })
	if err != nil {
		return "", fmt.Errorf("read the proxy's token: %w", err)
	}
	token := strings.TrimSpace(string(stored))
	if token == "" {
		return "", fmt.Errorf("the proxy's token in %s is empty\nhint: delete that file to get a new one", path)
	}
	return token, nil
}
