package gitssh

import (
	"context"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/platform"
)

// fixed outranks the user's config, since ssh keeps the first value that it is given.
var fixed = strings.Fields(`-T -a -x -k
	-oBatchMode=yes -oLogLevel=ERROR -oServerAliveInterval=30
	-oStrictHostKeyChecking=yes -oUpdateHostKeys=no -oVerifyHostKeyDNS=no -oNoHostAuthenticationForLocalhost=no
	-oClearAllForwardings=yes -oTunnel=no -oPermitLocalCommand=no -oRemoteCommand=none
	-oControlMaster=no -oControlPath=none -oCanonicalizeHostname=no -oSendEnv=GIT_PROTOCOL`)

// A program is the user's ssh.
type program struct {
	host  host.Host
	relay []string
	env   func() []string
}

func newProgram(h host.Host, relay []string) *program {
	return &program{host: h, relay: relay, env: sync.OnceValue(func() []string {
		env := slices.DeleteFunc(slices.Clone(h.Env), func(variable string) bool {
			return strings.HasPrefix(variable, "GIT_PROTOCOL=") || h.CheckCommand(variable) != nil
		})
		return append(env, "PATH="+strings.Join(slices.DeleteFunc(h.Path(), h.InProject), string(filepath.ListSeparator)))
	})}
}

func find(h host.Host, name string) (string, error) {
	for _, dir := range h.Path() {
		if path := filepath.Join(dir, name); host.IsProgram(path) && !h.InProject(path) {
			return path, nil
		}
	}
	return "", onHost("there is no %s on the host's PATH", name)
}

// Program returns the ssh that a bridge would run, or why it would not. It runs nothing.
func Program(h host.Host) (path string, err error) {
	if err := checkConfig(h); err != nil {
		return "", onHost("the user's SSH config is not used: %w", err)
	}
	return find(h, "ssh")
}

// command has no terminal, so that nothing that it starts can prompt on the agent's screen.
func (p *program) command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	path, err := Program(p.host)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, slices.Concat(fixed, args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", slices.Clip(p.env()), goodbyeLimit
	platform.Detach(cmd)
	return cmd, nil
}

const settingsLimit = 10 * time.Second

// settings returns what `ssh -G` prints.
func (p *program) settings(ctx context.Context, env []string, args ...string) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, settingsLimit)
	defer cancel()
	cmd, err := p.command(ctx, append([]string{"-G"}, args...)...)
	if err != nil {
		return nil, err
	}
	var said tail
	cmd.Env, cmd.Stderr = append(cmd.Env, env...), &said
	listing, err := cmd.Output()
	if err != nil {
		return nil, onHost("ssh cannot read its config on the host (%w): %s", err, strings.Join(strings.Fields(said.String()), " "))
	}
	settings := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		settings[key] = value
	}
	return settings, nil
}

// locate returns where the user's config sends a name. Nothing has allowed that name yet, so it
// must not leave: ssh looks up no name that is behind a proxy, and `Match exec` gets a shell that runs nothing.
// If ssh cannot be run, the name stands for itself, and the log-in will say why.
func (p *program) locate(ctx context.Context, c call) (flow.Target, error) {
	name, port := c.Host, strconv.Itoa(int(c.Port))
	if c.Port == 0 {
		port = strconv.Itoa(sshPort)
	}
	never, err := find(p.host, "false")
	if err != nil {
		return flow.Target{}, err
	}
	if settings, err := p.settings(ctx, []string{"SHELL=" + never}, append([]string{"-oProxyCommand=false"}, c.destination()...)...); err == nil {
		name, port = settings["hostname"], settings["port"]
	}
	return flow.ParseTarget(net.JoinHostPort(name, port), false)
}
