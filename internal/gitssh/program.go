package gitssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/upstream"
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

func (p *program) find(name string) (string, error) {
	for _, dir := range p.host.Path() {
		if path := filepath.Join(dir, name); host.IsProgram(path) && !p.host.InProject(path) {
			return path, nil
		}
	}
	return "", onHost("there is no %s on the host's PATH", name)
}

// command has no terminal, so that nothing that it starts can prompt on the agent's screen.
func (p *program) command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	path, err := p.find("ssh")
	if err != nil {
		return nil, err
	}
	if err := checkConfig(p.host); err != nil {
		return nil, onHost("the user's SSH config is not used: %w", err)
	}
	cmd := exec.CommandContext(ctx, path, slices.Concat(fixed, args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", slices.Clip(p.env()), goodbyeLimit
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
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
	never, err := p.find("false")
	if err != nil {
		return flow.Target{}, err
	}
	if settings, err := p.settings(ctx, []string{"SHELL=" + never}, append([]string{"-oProxyCommand=false"}, c.destination()...)...); err == nil {
		name, port = settings["hostname"], settings["port"]
	}
	return flow.ParseTarget(net.JoinHostPort(name, port), false)
}

type dialFunc func(context.Context) (net.Conn, error)

// A login is what one session is for.
type login struct {
	call     call
	address  flow.Target // as the gate was told; the session goes nowhere else
	program  string
	version2 bool // asked for; once the server has spoken, in use
	dial     dialFunc
}

// start returns a session that lasts no longer than life. Only the log-in is bound by ctx.
func (p *program) start(life, ctx context.Context, l login) (*session, error) {
	args := append([]string{"-oHostName=" + l.address.Host, "-oPort=" + strconv.Itoa(int(l.address.Port))}, l.call.destination()...)
	settings, err := p.settings(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	if err := checkSettings(p.host, settings); err != nil {
		return nil, onHost("the user's SSH config is not used: %w", err)
	}
	life, kill := context.WithCancel(life)
	s := &session{login: l, kill: kill}
	if err := p.launch(life, ctx, s, args, settings["proxyjump"] == "" && settings["proxycommand"] == ""); err != nil {
		kill()
		return nil, err
	}
	return s, nil
}

// launch connects for ssh, so that the address that was judged is the one that is used. A jump
// host or a proxy command of the user's resolves the name out of our sight, as a company proxy does.
func (p *program) launch(life, ctx context.Context, s *session, args []string, direct bool) error {
	if direct {
		conn, err := s.dial(ctx)
		if _, private := errors.AsType[*upstream.PrivateAddressError](err); private {
			return err
		} else if err != nil {
			return &failure{error: fmt.Errorf("connect for SSH: %w", err)}
		}
		socket, remove, err := lend(life, conn)
		if err != nil {
			return err
		}
		defer remove()
		relay := strings.ReplaceAll(shellLine(append(slices.Clip(p.relay), socket)), "%", "%%")
		args = append([]string{"-oProxyUseFdpass=no", "-oProxyCommand=" + relay}, args...)
	}
	cmd, err := p.command(life, append(args, s.call.commandLine(s.program))...)
	if err != nil {
		return err
	}
	if s.version2 {
		cmd.Env = append(cmd.Env, "GIT_PROTOCOL=version=2")
	}
	return s.run(ctx, cmd)
}
