//go:build unix

package terminal

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A device is the user's real terminal.
type device struct {
	in, out  int
	readable bool
	saved    *unix.Termios // what to put back, while we hold it raw
	raw      unix.Termios
	changing func() // called before each change to the terminal
}

// openDevice takes descriptors of its own, and leaves the flags of those that
// it shares with the user's shell alone.
func openDevice(keys, display *os.File) (*device, error) {
	in, err := reopen(keys)
	if err != nil {
		return nil, err
	}
	out, err := reopen(display)
	if err != nil {
		_ = unix.Close(in)
		return nil, err
	}
	flags, err := unix.FcntlInt(uintptr(in), unix.F_GETFL, 0)
	return &device{in: in, out: out, readable: err == nil && flags&unix.O_ACCMODE != unix.O_WRONLY, changing: func() {}}, nil
}

// reopen prefers /dev/tty, which can be both read and written however f was
// opened, and need not block when another reader gets to the keys first.
func reopen(f *os.File) (fd int, err error) {
	control(f, func(original int) {
		if _, err = foregroundGroup(original); err == nil {
			fd, err = unix.Open("/dev/tty", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		}
		if err != nil {
			fd, err = unix.FcntlInt(uintptr(original), unix.F_DUPFD_CLOEXEC, 0)
		}
	})
	if err != nil {
		return -1, fmt.Errorf("open terminal %q: %w", f.Name(), err)
	}
	return fd, nil
}

// control calls do if f is open. Unlike Fd, it does not make f blocking.
func control(f *os.File, do func(fd int)) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { do(int(fd)) })
	}
}

func isTerminal(f *os.File) (is bool) {
	control(f, func(fd int) { is = term.IsTerminal(fd) })
	return is
}

func isPipe(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}

// foregroundGroup fails unless fd is our controlling terminal.
func foregroundGroup(fd int) (int, error) { return unix.IoctlGetInt(fd, unix.TIOCGPGRP) }

// foreground is true of a terminal that does not control us: no job control applies to it.
func (d *device) foreground() bool {
	group, err := foregroundGroup(d.in)
	return err != nil || group == unix.Getpgrp()
}

// cooked reports whether fd's terminal edits and echoes lines, as it does
// until a program wants single keys or a password.
func cooked(fd int) bool {
	const both = unix.ICANON | unix.ECHO
	modes, err := unix.IoctlGetTermios(fd, getTermios)
	return err == nil && modes.Lflag&both == both
}

func (d *device) held() bool { return d.saved != nil }

// hold makes the terminal raw. With keepOutput, other programs' lines still end properly.
func (d *device) hold(keepOutput bool) error {
	if !d.held() {
		saved, err := unix.IoctlGetTermios(d.in, getTermios)
		if err != nil {
			return fmt.Errorf("read terminal modes: %w", err)
		}
		d.saved, d.raw = saved, *saved
	}
	d.raw.Iflag &^= unix.IGNBRK | unix.BRKINT | unix.PARMRK | unix.ISTRIP | unix.INLCR | unix.IGNCR | unix.ICRNL | unix.IXON
	d.raw.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.ISIG | unix.IEXTEN
	d.raw.Cc[unix.VMIN], d.raw.Cc[unix.VTIME] = 1, 0
	if !keepOutput {
		d.raw.Oflag &^= unix.OPOST
	}
	d.changing()
	if err := unix.IoctlSetTermios(d.in, setTermios, &d.raw); err != nil {
		d.saved = nil
		return fmt.Errorf("make terminal raw: %w", err)
	}
	return nil
}

// release undoes hold, unless a shell or a pager has taken the terminal since.
func (d *device) release(discardInput bool) error {
	saved := d.saved
	if d.saved = nil; saved == nil || !d.foreground() {
		return nil
	}
	if now, err := unix.IoctlGetTermios(d.in, getTermios); err == nil && now.Lflag != d.raw.Lflag {
		return nil
	}
	request := uint(setTermios)
	if discardInput {
		request = setTermiosFlush
	}
	if err := unix.IoctlSetTermios(d.in, request, saved); err != nil && !errors.Is(err, unix.EIO) { // EIO: hung up
		return fmt.Errorf("restore terminal modes: %w", err)
	}
	return nil
}

// window returns the size as the kernel has it, and as we draw to it.
func (d *device) window() (unix.Winsize, size) {
	w, err := unix.IoctlGetWinsize(d.out, unix.TIOCGWINSZ)
	if err != nil || w.Row == 0 || w.Col == 0 {
		return unix.Winsize{}, size{24, 80}
	}
	return *w, size{int(w.Row), int(w.Col)}
}

// write fails only if the terminal is gone, which the next read reports.
func (d *device) write(data []byte) {
	d.changing()
	for len(data) > 0 {
		n, err := unix.Write(d.out, data)
		switch {
		case err == nil:
			data = data[n:]
		case errors.Is(err, unix.EAGAIN):
			_, _ = poll([]unix.PollFd{{Fd: int32(d.out), Events: unix.POLLOUT}}, -1)
		case !errors.Is(err, unix.EINTR):
			return
		}
	}
}

func (d *device) writeString(s string) { d.write([]byte(s)) }

func (d *device) close() {
	_, _ = unix.Close(d.in), unix.Close(d.out)
}
