package terminal

import (
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestSelectSeesWhatPollSees(t *testing.T) {
	w := newWindow(t)
	for _, keys := range []string{"", "a line\r"} {
		w.press(keys)
		wait := 0
		if keys != "" {
			wait = -1
		}
		for _, events := range []int16{unix.POLLIN, unix.POLLIN | unix.POLLOUT} {
			want := []unix.PollFd{{Fd: int32(w.tty.Fd()), Events: events}}
			got := slices.Clone(want)
			if n := must(pollBySelect(got, wait)); n != must(unix.Poll(want, wait)) || !slices.Equal(got, want) {
				t.Errorf("after %q: %d ready, %v; want %v", keys, n, got, want)
			}
		}
	}
}
