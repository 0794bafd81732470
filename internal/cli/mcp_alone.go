package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/config"
	"drawbar/internal/mcp"
	"drawbar/internal/protect"
)

// guardServer runs the server in a sandbox of its own. The bridge stays outside, with the client.
func (a *app) guardServer(l launch) (int, error) {
	dir, err := filepath.Abs(l.workspace)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return exitNotStarted, fmt.Errorf("find the server's workspace: %w", err)
	}
	workspace, err := protect.WorkspaceOf(dir, a.getenv("HOME"))
	if err != nil {
		why, _, _ := strings.Cut(err.Error(), "\n")
		return exitNotStarted, errors.New(why + "\nhint: name a folder for the server with --workspace")
	}
	serverIn, toServer, err := os.Pipe()
	if err != nil {
		return exitNotStarted, err
	}
	defer serverIn.Close()
	defer toServer.Close()
	fromServer, serverOut, err := os.Pipe()
	if err != nil {
		return exitNotStarted, err
	}
	defer serverOut.Close()
	defer fromServer.Close()

	inner := *a
	inner.stdin, inner.stdout = serverIn, serverOut
	inner.narrow = func(settings *config.Settings) {
		settings.Sandbox.Env = slices.DeleteFunc(slices.Clone(l.given), func(name string) bool {
			return settings.Floor.CheckSandbox(config.Sandbox{Env: []string{name}}) != nil
		})
		settings.CredentialsOnly, settings.CredentialsExcept = append([]string{}, l.given...), nil
	}
	return inner.run(job{
		args: l.args, workspace: workspace, dir: dir, readOnly: scriptsIn(l.args), noSummary: true,
		home: "mcp:" + filepath.Join(workspace, l.server.Name),
		beside: func(f *firewall) (wait func() error) {
			ended := make(chan error, 1)
			go func() {
				judge, err := f.gate.Guard(l.server)
				if err == nil {
					err = a.bridge(mcp.Peer{From: fromServer, To: toServer}, judge)
				}
				_, _ = toServer.Close(), fromServer.Close() // after an error, this ends the server
				ended <- err
			}()
			return func() error {
				_, _ = serverIn.Close(), serverOut.Close()
				return <-ended
			}
		},
	})
}

// scriptsIn returns the files that a command names, with the packages that a script among them needs.
func scriptsIn(args []string) (paths []string) {
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(arg) {
			continue
		}
		if above, _, ok := strings.Cut(filepath.Clean(arg), "/node_modules/"); ok {
			arg = above + "/node_modules"
		}
		paths = append(paths, filepath.Clean(arg))
	}
	return paths
}
