//go:build unix

package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"drawbar/internal/seatbelt"
)

const outputGrace = 10 * time.Second

// Seatbelt is the sandbox of macOS. Nothing can be mounted there, so the private HOME is at
// its own path, and loopback is the host's. Call Build and Start, once each; the other
// methods are as those of [Sandbox].
type Seatbelt struct {
	launcher, self, folder string
	patience               time.Duration // for the probe

	policy seatbelt.Policy
	hidden []string
	proxy  uint16
	dir    string

	lifeline net.Conn // to the keeper
	streams  *streams
	stopped  chan struct{}
	copying  errgroup.Group
	done     chan struct{}
	status   int
}

// NewSeatbelt makes the run's folder. The launcher is [seatbelt.Launcher], except in tests.
func NewSeatbelt(launcher string) (*Seatbelt, error) {
	if !initCalled {
		return nil, errors.New("build the sandbox: the program did not call sandbox.Init")
	}
	if !exists(launcher) {
		return nil, fmt.Errorf("build the sandbox: there is no %s\nhint: run the agent in a Linux VM or container, with \"drawbar serve\" as its only way out", launcher)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("build the sandbox: %w", err)
	}
	folder, err := os.MkdirTemp("", "drawbar-")
	if err != nil {
		return nil, fmt.Errorf("build the sandbox: %w", err)
	}
	return &Seatbelt{
		launcher: launcher, self: self, folder: canonical(folder), patience: time.Minute,
		stopped: make(chan struct{}, 1), done: make(chan struct{}),
	}, nil
}

// Build plans the walls and writes the spec's files.
func (s *Seatbelt) Build(spec Spec, ports Ports) (err error) {
	if err := s.writeFiles(spec); err != nil {
		return fmt.Errorf("build the sandbox: %w", err)
	}
	withSelf := spec
	withSelf.ReadOnly = append(slices.Clip(spec.ReadOnly), s.self)
	if s.policy, err = planPolicy(withSelf, s.folder, s.files(), s.TempDir()); err != nil {
		return err
	}
	s.policy.Connect, s.policy.Listen = slices.Concat([]uint16{ports.Proxy}, ports.Host, ports.Publish), ports.Publish
	s.proxy, s.hidden, s.dir = ports.Proxy, spec.Hidden, cmp.Or(spec.Dir, spec.Workspace)
	return linkIntoHome(spec, slices.Concat(s.policy.ReadOnly, s.policy.Writable))
}

// Start tries the walls from inside, and runs the command only if all of them hold.
func (s *Seatbelt) Start(cmd Command) error {
	if len(cmd.Args) == 0 {
		return fmt.Errorf("start: no command given: %w", ErrNotFound)
	}
	streams, err := openStreams(cmd)
	if err != nil {
		return fmt.Errorf("start %q: %w", cmd.Args[0], err)
	}
	probe, err := s.startKeeper(cmd.TTY, streams)
	if err != nil {
		streams.discard()
		return fmt.Errorf("start the sandbox's keeper: %w", err)
	}
	defer probe.Close()
	s.streams = streams
	streams.copy(&s.copying)
	if err := s.probeThenStart(probe, cmd); err != nil {
		_, _ = s.Close(), s.copying.Wait() // the launcher may have said why
		return err
	}
	return nil
}

func (s *Seatbelt) startKeeper(tty *os.File, streams *streams) (probe net.Conn, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	lifeline, keepers, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer keepers.Close()
	probe, probes, err := socketPair()
	if err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	defer probes.Close()
	if tty != nil {
		s.policy.Terminal = tty.Name()
	}
	file := func(place int) *os.File {
		if place == noFile {
			return null
		}
		return streams.files[place]
	}
	keeper := &exec.Cmd{
		Path: s.self, Env: []string{}, Dir: s.dir,
		Args:  slices.Concat([]string{seatbelt.KeeperName, s.folder, s.launcher}, s.policy.Args(), []string{s.self, probeArg}),
		Stdin: file(streams.places[0]), Stdout: file(streams.places[1]), Stderr: file(streams.places[2]),
		ExtraFiles:  []*os.File{keepers, probes, file(streams.tty)},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: tty != nil, Ctty: seatbelt.TerminalFD},
	}
	if err := keeper.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close(), probe.Close())
	}
	s.lifeline = lifeline
	go s.follow(keeper)
	return probe, nil
}

func socketPair() (ours net.Conn, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // macOS has no SOCK_CLOEXEC
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket")
	defer file.Close()
	if ours, err = net.FileConn(file); err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

func (s *Seatbelt) follow(keeper *exec.Cmd) {
	defer close(s.done)
	for news := make([]byte, 1); ; {
		if _, err := io.ReadFull(s.lifeline, news); err != nil {
			break
		}
		select {
		case s.stopped <- struct{}{}:
		default:
		}
	}
	_ = keeper.Wait() // its status is the command's
	if s.status = keeper.ProcessState.ExitCode(); s.status < 0 {
		s.status = 128 + int(unix.SIGKILL)
	}
}

// Signal signals the command.
func (s *Seatbelt) Signal(sig os.Signal) error {
	number, ok := sig.(syscall.Signal)
	if !ok || s.lifeline == nil {
		return fmt.Errorf("send %v: %w", sig, errNotStarted)
	}
	if _, err := s.lifeline.Write([]byte{byte(number)}); err != nil {
		return fmt.Errorf("send %v: %w", sig, errEnded)
	}
	return nil
}

// Stopped delivers a value when the command has been stopped.
func (s *Seatbelt) Stopped() <-chan struct{} { return s.stopped }

// Continue resumes a stopped command.
func (s *Seatbelt) Continue() error { return s.Signal(unix.SIGCONT) }

// Wait returns the command's exit status.
func (s *Seatbelt) Wait() (status int, err error) {
	if s.lifeline == nil {
		return 1, errNotStarted
	}
	<-s.done
	s.streams.endWithin(outputGrace) // a process that got away from the keeper may hold a pipe open
	return s.status, s.copying.Wait()
}

// Close kills what runs inside. The same happens if this process dies.
func (s *Seatbelt) Close() error {
	if s.lifeline != nil {
		_ = s.lifeline.Close()
		<-s.done
	}
	return os.RemoveAll(s.folder)
}
