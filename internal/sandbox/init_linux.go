package sandbox

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	initName  = "drawbar-sandbox"
	controlFD = 3
)

// initNamespaces does not return in the process that [New] starts.
func initNamespaces() {
	if len(os.Args) != 1 || os.Args[0] != initName || os.Getpid() != 1 {
		return
	}
	// Keeps the main thread from being the one that gives up its privileges.
	runtime.LockOSThread()
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	syscall.Exit(1)
}

// A supervisor is the sandbox's pid 1. It keeps its capabilities, so that it
// can renew guards, and takes orders from the parent alone.
type supervisor struct {
	control   *channel
	dir       string
	terminals int // a detached mount of the host's /dev/pts
	command   atomic.Int64
	reporting sync.Mutex // an answer goes out before any news that its request caused
}

// serve returns when the parent has gone, which ends every process inside.
func serve() error {
	// Shuts ptrace and /proc/1 to everyone inside.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("forbid tracing: %w", err)
	}
	control, err := newChannel(os.NewFile(controlFD, "control"))
	if err != nil {
		return err
	}
	s := &supervisor{control: control}
	s.catchSignals()
	for {
		var req request
		fds, err := control.receive(&req)
		if err != nil {
			return err
		}
		if err := s.answer(req, fds); err != nil {
			return err
		}
	}
}

func (s *supervisor) answer(req request, fds []int) error {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	out, err := s.handle(req, fds)
	closeAll(fds)
	defer closeAll(out)
	return s.control.send(reportOf(err), out...)
}

func (s *supervisor) handle(req request, fds []int) ([]int, error) {
	switch {
	case req.Build != nil:
		return nil, s.build(req.Build)
	case req.Socket != nil:
		fd, err := unix.Socket(req.Socket.Family, req.Socket.Type|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		return []int{fd}, nil
	case req.Start != nil:
		return nil, s.start(req.Start, fds)
	default:
		return nil, s.signal(req.Signal)
	}
}

func (s *supervisor) build(plan *layout) error {
	// Drawbar may have inherited descriptors from its own caller.
	if err := unix.CloseRange(controlFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close inherited descriptors: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bring up loopback: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("part from the host's mounts: %w", err)
	}
	// Without it, only the name of the terminal is lost.
	s.terminals, _ = clonePath("/dev/pts", 0)
	s.dir = plan.Dir
	return buildRoot(plan)
}

// catchSignals keeps signals from inside from ending pid 1. Ignoring them
// instead would pass on to the command.
func (s *supervisor) catchSignals() {
	signal.Notify(make(chan os.Signal, 1))
	// The kernel tells only the session's leader that the terminal has gone.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, unix.SIGHUP)
	go func() {
		for range hangups {
			_ = s.signal(unix.SIGHUP)
			_ = s.signal(unix.SIGCONT)
		}
	}()
}

func (s *supervisor) signal(sig syscall.Signal) error {
	pid := int(s.command.Load())
	if pid == 0 {
		return errNotStarted
	}
	switch sig {
	case unix.SIGINT, unix.SIGQUIT, unix.SIGTSTP, unix.SIGCONT, unix.SIGHUP, unix.SIGWINCH:
		if group, err := unix.Getpgid(pid); err == nil && group > 1 {
			pid = -group
		}
	}
	return unix.Kill(pid, sig)
}

// reap collects every orphan, and reports on the command.
func (s *supervisor) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED, nil)
		if errors.Is(err, unix.EINTR) || err == nil && int64(pid) != s.command.Load() {
			continue
		}
		if err != nil {
			panic(fmt.Errorf("wait for the command: %w", err))
		}
		r := report{Stopped: status.Stopped(), Exited: !status.Stopped(), Status: status.ExitStatus()}
		if status.Signaled() {
			r.Status = 128 + int(status.Signal())
		}
		s.reporting.Lock()
		err = s.control.send(r)
		s.reporting.Unlock()
		if err != nil || r.Exited {
			return
		}
	}
}
