package gitssh

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"drawbar/internal/plain"
)

const (
	sshFailed = 255 // ssh's own exit status; any other is the remote command's
	maxSaid   = 500
)

// A failure says why ssh did not get an answer.
type failure struct {
	error
	onHost   bool // the person can mend it
	impostor bool // the server may not be the one that was meant
}

func (f *failure) Unwrap() error { return f.error }

func onHost(format string, args ...any) *failure {
	return &failure{error: fmt.Errorf(format, args...), onHost: true}
}

// explain reads OpenSSH's messages, which it does not translate. The session has ended.
func (s *session) explain() *failure {
	said := s.stderr.String()
	brief := plain.Clip(strings.Join(strings.Fields(said), " "), maxSaid)
	try := "`ssh -T " + strings.Join(s.call.destination(), " ") + "`"
	exit, _ := errors.AsType[*exec.ExitError](s.status)
	switch has := func(text string) bool { return strings.Contains(said, text) }; {
	case exit == nil || exit.ExitCode() != sshFailed:
		return &failure{error: fmt.Errorf("%s ended on the server: %s", s.program, cmp.Or(brief, "it gave no reason"))}
	case has("host key is known for"):
		return onHost("its SSH host key is not in the user's known_hosts. On the host, the user must run %s once, "+
			"and accept the key if its fingerprint is the one that the server's owner publishes", try)
	case has("Host key verification failed"):
		changed := onHost("its SSH host key has changed or is revoked, so this may be another server. On the host, the user must run %s, "+
			"which names the entry in known_hosts, and remove that only if the server's owner confirms the new key", try)
		changed.impostor = true
		return changed
	case has("Permission denied ("), has("Too many authentication failures"):
		return onHost("it accepts none of the SSH keys that the user's ssh can use without a question. A key with a passphrase "+
			"must be in ssh-agent: on the host, the user must run `ssh-add`, start Drawbar where SSH_AUTH_SOCK is set, and check with %s", try)
	}
	return onHost("ssh failed: %s. On the host, the user can check with %s", cmp.Or(strings.TrimSuffix(brief, "."), "it gave no reason"), try)
}

func (s *session) tooSlow() *failure {
	return onHost("ssh did not log in in time. If the key is a hardware key, or its agent asks first, the user must confirm on the host")
}
