package terminal

import "golang.org/x/sys/unix"

const (
	getTermios      = unix.TIOCGETA
	setTermios      = unix.TIOCSETA
	setTermiosFlush = unix.TIOCSETAF
)

// On macOS, poll(2) calls /dev/tty invalid.
func poll(fds []unix.PollFd, timeout int) (int, error) { return pollBySelect(fds, timeout) }
