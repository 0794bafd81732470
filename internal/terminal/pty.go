//go:build unix

package terminal

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A pair is the pseudo-terminal that the agent runs on.
type pair struct {
	master  int // never blocks
	slave   *os.File
	slaveFD int
	echo    []byte // expected back, and already shown by the real terminal
}

func openPair(like *device) (*pair, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	defer master.Close()
	p := &pair{slave: slave, slaveFD: int(slave.Fd())}
	if p.master, err = unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		_ = slave.Close()
		return nil, fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	err = unix.SetNonblock(p.master, true)
	// Otherwise the modes are those of the shell's line editor, or of a pager.
	if modes, unknown := unix.IoctlGetTermios(like.in, getTermios); unknown == nil && like.foreground() && cooked(like.in) {
		err = errors.Join(err, unix.IoctlSetTermios(p.slaveFD, setTermios, modes))
	}
	if err != nil {
		p.close()
		return nil, fmt.Errorf("set up a pseudo-terminal: %w", err)
	}
	return p, nil
}

func (p *pair) resize(to unix.Winsize) {
	_ = unix.IoctlSetWinsize(p.master, unix.TIOCSWINSZ, &to)
}

// read returns the agent's output, or false if none is waiting.
func (p *pair) read(buffer []byte) ([]byte, bool) {
	n, err := unix.Read(p.master, buffer)
	if err != nil || n == 0 {
		return nil, errors.Is(err, unix.EINTR)
	}
	data := buffer[:n]
	if both := min(n, len(p.echo)); bytes.Equal(data[:both], p.echo[:both]) {
		data, p.echo = data[both:], p.echo[both:]
	} else {
		p.echo = nil
	}
	return data, true
}

// write returns what the agent has no room for yet.
func (p *pair) write(data []byte) []byte {
	n, _ := unix.Write(p.master, data)
	return data[max(n, 0):]
}

// typeLine returns the keys that give the agent a line which the real terminal
// has already edited and echoed. A line without an end was ended by Ctrl-D.
func (p *pair) typeLine(line []byte) []byte {
	p.echo = append(p.echo, bytes.ReplaceAll(line, []byte("\n"), []byte("\r\n"))...)
	if modes, err := unix.IoctlGetTermios(p.slaveFD, getTermios); err == nil && !bytes.HasSuffix(line, []byte("\n")) {
		return append(line, modes.Cc[unix.VEOF])
	}
	return line
}

// close hangs up on whatever still runs there.
func (p *pair) close() {
	_, _ = unix.Close(p.master), p.slave.Close()
}
