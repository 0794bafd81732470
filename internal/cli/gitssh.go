package cli

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"drawbar/internal/flow"
	"drawbar/internal/gitssh"
	"drawbar/internal/platform"
	"drawbar/internal/sandbox"
	"drawbar/internal/trace"
	"drawbar/internal/vault"
)

// A front is what the proxy hands requests to: the gate, behind the bridge for SSH if the run has one.
type front struct{ *firewall }

func (f front) RoundTrip(r *http.Request) (*http.Response, error) {
	if f.ssh != nil {
		return f.ssh.RoundTrip(r)
	}
	return f.gate.RoundTrip(r)
}

// bridgeSSH lets git use SSH remotes in a sandbox that has not started yet, and returns env with the way there.
func (f *firewall) bridgeSSH(spec *sandbox.Spec, env []string) []string {
	self, err := os.Executable()
	if err != nil || !f.settings.CredentialAllowed(gitssh.Credential) {
		return env
	}
	host := f.host
	host.Writable = append(slices.Clip(spec.Writable), privateHomes(f.dirs.State))
	spec.ReadOnly = append(spec.ReadOnly, self)
	relay := self
	if runtime.GOOS == "linux" { // not by its path, which may lead to another program by then
		relay = fmt.Sprintf("/proc/%d/exe", os.Getpid())
	}
	env, fallbacks := gitssh.TakeRewrites(env, f.hasToken)
	f.ssh = gitssh.New(gitssh.Options{
		Gate: f.gate, Rules: f.gate.Rules, Vault: f.vault, Host: host,
		Relay:   []string{relay, "git-ssh-relay"},
		Remotes: gitssh.Remotes(host), Fallbacks: fallbacks,
		Tell: func(message string) { f.recorder.Record(0, trace.Notice{Topic: "credential", Message: message}) },
	})
	return append(env, gitssh.Env([]string{self, "git-ssh"})...)
}

// hasToken leaves out git's helpers, which have a decoy whether or not they hold anything.
func (in *install) hasToken(server flow.Target) bool {
	return slices.ContainsFunc(in.found.Credentials, func(c vault.Credential) bool {
		return c.Hosts.Match(server) && !strings.HasPrefix(c.Name, "git ")
	})
}

func (d *doctor) listSSH(in *install) {
	switch program, err := gitssh.Program(in.host); {
	case !in.settings.CredentialAllowed(gitssh.Credential):
		d.print("off", gitssh.Credential+", for git's SSH remotes, is left out by [credentials]")
	case err != nil:
		d.print("note", "git cannot use SSH remotes: "+err.Error())
	default:
		d.print("ok", gitssh.Credential+", for git's SSH remotes, is "+program+" on the host, with your keys and agent")
	}
}

func (a *app) gitSSHCommand() *cobra.Command {
	return &cobra.Command{
		Use: "git-ssh [-p PORT] HOST COMMAND", Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			go func() { platform.AwaitHangUp(a.stdout); cancel() }() // a push that waits for a person ends with its git
			client := gitssh.Client{Transport: http.DefaultTransport, Protocol: a.getenv("GIT_PROTOCOL"), Stdin: a.stdin, Stdout: a.stdout}
			if err := client.Run(ctx, args); err != nil && ctx.Err() == nil {
				return &exit{status: 1, err: err}
			}
			return nil
		},
	}
}

func (a *app) gitSSHRelayCommand() *cobra.Command {
	return &cobra.Command{
		Use: "git-ssh-relay SOCKET", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return gitssh.Relay(args[0], a.stdin, a.stdout) },
	}
}
