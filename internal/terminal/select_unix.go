//go:build unix

package terminal

import (
	"time"

	"golang.org/x/sys/unix"
)

// pollBySelect is poll(2) for POLLIN and POLLOUT. A hang-up shows as POLLIN.
func pollBySelect(fds []unix.PollFd, timeout int) (ready int, err error) {
	var in, out unix.FdSet
	sets, count := map[int16]*unix.FdSet{unix.POLLIN: &in, unix.POLLOUT: &out}, 0
	for _, fd := range fds {
		count = max(count, int(fd.Fd)+1)
		for event, set := range sets {
			if fd.Events&event != 0 {
				set.Set(int(fd.Fd))
			}
		}
	}
	var limit *unix.Timeval
	if timeout >= 0 {
		limit = new(unix.NsecToTimeval(int64(time.Duration(timeout) * time.Millisecond)))
	}
	if _, err := unix.Select(count, &in, &out, nil, limit); err != nil {
		return 0, err
	}
	for i := range fds {
		fds[i].Revents = 0
		for event, set := range sets {
			if set.IsSet(int(fds[i].Fd)) {
				fds[i].Revents |= event
			}
		}
		if fds[i].Revents != 0 {
			ready++
		}
	}
	return ready, nil
}
