package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"drawbar/internal/guest"
	"drawbar/internal/mcp"
)

const (
	// proxyVariable tells a client of `serve` that its proxy is ours. HTTPS_PROXY may name a company's.
	proxyVariable = "DRAWBAR_PROXY"
	greetTimeout  = 20 * time.Second
)

// A launch is a stdio server to start.
type launch struct {
	server    mcp.Server
	args      []string
	given     []string // the variables and credentials that the user gives it
	workspace string
}

func (a *app) mcpCommand() *cobra.Command {
	var l launch
	var name string
	command := &cobra.Command{
		Use:   "mcp [flags] -- SERVER [ARG...]",
		Short: "Put the gate between an MCP client and a stdio server",
		Long: "Put the gate between an MCP client and a stdio server.\n\n" +
			"Inside `drawbar run`, or for a client of `serve`, that run judges each message.\n" +
			"Anywhere else the server gets a sandbox of its own, and `drawbar approvals` answers its questions.",
		Example: "  drawbar mcp --name files -- npx -y @modelcontextprotocol/server-filesystem .",
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("mcp needs a server's command\nhint: drawbar mcp -- npx -y @modelcontextprotocol/server-memory")
			}
			l.args, l.server = args, mcp.Launched(name, args)
			if err := l.server.Check(); err != nil {
				return err
			}
			if i := slices.IndexFunc(l.given, func(name string) bool { return strings.Contains(name, "=") }); i >= 0 {
				name, _, _ := strings.Cut(l.given[i], "=")
				return fmt.Errorf("--env takes a name, with no value\nhint: set %s in the environment, and give --env %[1]s", name)
			}
			status, err := a.mcp(c.Context(), l)
			return &exit{status, err}
		},
	}
	command.Flags().SetInterspersed(false)
	command.Flags().StringVar(&name, "name", "", "the server's `NAME` in the settings (default: that of its program or package)")
	command.Flags().StringArrayVar(&l.given, "env", nil, "give the server the variable or credential `NAME` (may be repeated)")
	command.Flags().StringVar(&l.workspace, "workspace", ".", "the `FOLDER` that the server may write, if it gets a sandbox of its own")
	return command
}

func (a *app) mcp(ctx context.Context, l launch) (int, error) {
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	// Clients strip a server's environment, so the sandbox is known by a file. There, every name leads to the proxy.
	if _, err := os.Stat(insideTrustStore); err != nil {
		if a.getenv(proxyVariable) == "" {
			return a.guardServer(l)
		}
		proxy, err := url.Parse(a.getenv(proxyVariable))
		if err != nil || proxy.Host == "" {
			return exitNotStarted, errors.New(proxyVariable + " is not a URL\nhint: set it as `drawbar env` prints it")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	greeting, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	judge, err := mcp.Remote(greeting, transport, l.server)
	if err != nil {
		return exitNotStarted, fmt.Errorf("the server was not started: %w", err)
	}
	return a.bridgeServer(l, judge)
}

// bridgeServer runs the server where we are, and has another process judge its messages.
func (a *app) bridgeServer(l launch, judge mcp.Judge) (int, error) {
	// The agent's environment holds decoys, which work at the proxy as the credentials would.
	passed := append([]string{"NO_PROXY", "no_proxy"}, l.given...)
	if runtime.GOOS == "darwin" { // under Seatbelt, /tmp is closed
		passed = append(passed, "TMPDIR")
	}
	for _, entry := range guest.ProxyEnv("", "", "", insideTrustStore) {
		name, _, _ := strings.Cut(entry, "=")
		passed = append(passed, name)
	}
	server := exec.Command(l.args[0], l.args[1:]...) //nolint:noctx // it ends with its input, or by a signal
	server.Env, server.Stderr = guest.Environ(a.env, passed), a.stderr
	input, err := server.StdinPipe()
	if err != nil {
		return exitNotStarted, err
	}
	output, err := server.StdoutPipe()
	if err != nil {
		return exitNotStarted, err
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := server.Start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitNotFound, err
	} else if err != nil {
		return exitNotExecutable, err
	}
	go func() {
		for received := range signals {
			_ = server.Process.Signal(received) // fails only once it has ended
		}
	}()

	if err = a.bridge(mcp.Peer{From: output, To: input}, judge); err != nil {
		_ = server.Process.Kill()
	}
	_ = server.Wait() // its state says how it ended
	status := server.ProcessState.ExitCode()
	if how, ok := server.ProcessState.Sys().(syscall.WaitStatus); ok && how.Signaled() {
		status = 128 + int(how.Signal())
	}
	if err != nil {
		status = exitError
	}
	return status, err
}

func (a *app) bridge(server mcp.Peer, judge mcp.Judge) error {
	return mcp.Bridge(mcp.Peer{From: a.stdin, To: a.stdout}, server, judge, func(note string) { a.say("drawbar: ", note) })
}
