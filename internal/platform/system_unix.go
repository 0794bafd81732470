//go:build unix

package platform

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

var (
	errRefused  = syscall.ECONNREFUSED
	resetErrors = []error{syscall.ECONNRESET, syscall.EPIPE}
)

// CommandSignals are those that a user sends to a command, and that whoever stands in for it passes on.
var CommandSignals = []os.Signal{
	syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGUSR1, syscall.SIGUSR2,
}

// Detach keeps cmd, made by [exec.CommandContext], from the user's terminal.
// When its context ends, so does all that it started.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// AwaitHangUp returns when nobody reads pipe any more.
func AwaitHangUp(pipe *os.File) {
	for watched := []unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLHUP}}; watched[0].Revents == 0; {
		_, _ = unix.Poll(watched, -1) // a signal interrupts it
	}
}
