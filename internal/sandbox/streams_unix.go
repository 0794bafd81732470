//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const noFile = -1

// streams are the descriptors that a command starts with.
//
// A descriptor gives more than its bytes: a file can be opened again for
// writing through /proc/self/fd, a folder leads to the host's root, a socket
// belongs to the host's network, and a terminal open for output can be read.
// So all but pipes and the command's own TTY stay outside, behind a pipe.
type streams struct {
	files  []*os.File
	fds    []int // of files
	places [3]int
	tty    int
	relays []relay
}

type relay struct {
	file, outer, inner *os.File // the caller's file, and the ends of the pipe
	input              bool
}

func openStreams(cmd Command) (*streams, error) {
	s := &streams{tty: noFile}
	if cmd.TTY != nil {
		s.tty = s.pass(cmd.TTY)
	}
	for i, file := range []*os.File{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		var err error
		switch {
		case file == nil || sameFile(file, cmd.TTY):
			s.places[i] = s.tty
		case i == 2 && sameFile(file, cmd.Stdout): // one pipe keeps the order of lines
			s.places[i] = s.places[1]
		case isPipe(file):
			s.places[i] = s.pass(file)
		case isNull(file), i == 0 && term.IsTerminal(int(file.Fd())):
			s.places[i] = noFile
		default:
			s.places[i], err = s.relay(file, i == 0)
		}
		if err != nil {
			s.discard()
			return nil, err
		}
	}
	return s, nil
}

func (s *streams) pass(file *os.File) int {
	s.files, s.fds = append(s.files, file), append(s.fds, int(file.Fd()))
	return len(s.fds) - 1
}

func (s *streams) relay(file *os.File, input bool) (int, error) {
	outer, inner, err := os.Pipe()
	if err != nil {
		return noFile, err
	}
	if input {
		outer, inner = inner, outer
	}
	s.relays = append(s.relays, relay{file, outer, inner, input})
	return s.pass(inner), nil
}

// copy starts the relays. Those for output join outputs. An error on the
// outer side reaches the command as a closed pipe.
func (s *streams) copy(outputs *errgroup.Group) {
	for _, r := range s.relays {
		_ = r.inner.Close()
		if r.input {
			go func() {
				defer r.outer.Close()
				_, _ = io.Copy(r.outer, r.file)
			}()
			continue
		}
		outputs.Go(func() error {
			defer r.outer.Close()
			// A reader or terminal that has gone away loses nothing.
			if _, err := io.Copy(r.file, r.outer); err != nil && !errors.Is(err, unix.EPIPE) && !errors.Is(err, unix.EIO) {
				return fmt.Errorf("copy the command's output: %w", err)
			}
			return nil
		})
	}
}

// endWithin stops waiting for more output after grace.
func (s *streams) endWithin(grace time.Duration) {
	for _, r := range s.relays {
		_ = r.outer.SetReadDeadline(time.Now().Add(grace)) // it may be closed already
	}
}

func (s *streams) discard() {
	for _, r := range s.relays {
		_ = r.inner.Close()
		_ = r.outer.Close()
	}
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().Type() == fs.ModeNamedPipe
}

// isNull matters because programs such as ripgrep take a pipe to mean that input is coming.
func isNull(file *os.File) bool {
	info, err := file.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(info, null)
}
