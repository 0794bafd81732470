package gitssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/upstream"
)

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
