package terminal

import "golang.org/x/sys/unix"

const (
	getTermios      = unix.TCGETS
	setTermios      = unix.TCSETS
	setTermiosFlush = unix.TCSETSF
)

func poll(fds []unix.PollFd, timeout int) (int, error) { return unix.Poll(fds, timeout) }
