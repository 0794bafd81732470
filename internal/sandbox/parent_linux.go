package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Sandbox is a set of walls and at most one command. Its methods may be called concurrently.
type Sandbox struct {
	init       *exec.Cmd
	initOutput bytes.Buffer // a crash's trace; read only once done is closed
	control    *channel
	calling    sync.Mutex
	answers    chan answer
	stopped    chan struct{}
	started    atomic.Bool
	copying    errgroup.Group
	held       atomic.Pointer[heldPaths]

	done   chan struct{} // closed when no process is left inside
	status int
	err    error
}

type answer struct {
	report
	fds []int
}

func spawn() (*Sandbox, error) {
	if !initCalled {
		return nil, errors.New("the program did not call sandbox.Init")
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "control")
	defer theirs.Close()
	control, err := newChannel(os.NewFile(uintptr(pair[0]), "control"))
	if err != nil {
		return nil, err
	}
	s := &Sandbox{
		control: control,
		answers: make(chan answer, 1),
		stopped: make(chan struct{}, 1),
		done:    make(chan struct{}),
	}
	s.init = &exec.Cmd{
		Path:       "/proc/self/exe",
		Args:       []string{initName},
		Env:        []string{"GOGC=off", "GOMEMLIMIT=32MiB"}, // its work is done before it needs a collection
		Dir:        "/",
		Stderr:     &s.initOutput,
		ExtraFiles: []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{
			Setsid: true,
			Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET |
				unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
			// An ordinary user keeps only ambient capabilities across exec.
			AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_SYS_RESOURCE},
		},
	}
	if err := s.init.Start(); err != nil {
		_ = control.conn.Close()
		return nil, err
	}
	go s.follow()
	return s, nil
}

// follow hands out pid 1's reports until the command or pid 1 ends.
func (s *Sandbox) follow() {
	var r report
	for !r.Exited {
		r = report{}
		fds, err := s.control.receive(&r)
		if err != nil {
			break
		}
		if r.Stopped {
			select {
			case s.stopped <- struct{}{}:
			default:
			}
		} else if !r.Exited {
			s.answers <- answer{r, fds}
		}
	}
	// The kernel lets us reap pid 1 only after it has killed all the rest.
	_ = s.init.Process.Kill()
	err := s.init.Wait()
	_ = s.control.conn.Close()
	s.status = r.Status
	if !r.Exited {
		s.status = 128 + int(unix.SIGKILL)
		if trace := strings.TrimSpace(s.initOutput.String()); trace != "" {
			cause, _, _ := strings.Cut(trace, "\n")
			s.err = fmt.Errorf("the sandbox's first process failed: %q: %w", cause, err)
		}
	}
	if held := s.held.Load(); held != nil {
		s.err = errors.Join(s.err, held.release())
	}
	close(s.done)
}

// call returns the descriptors that came with the answer.
func (s *Sandbox) call(req request, fds ...int) ([]int, error) {
	s.calling.Lock()
	defer s.calling.Unlock()
	if err := s.control.send(req, fds...); err != nil {
		return nil, fmt.Errorf("%w: %w", errEnded, err)
	}
	select {
	case a := <-s.answers:
		return a.fds, a.err()
	case <-s.done:
	}
	select {
	case a := <-s.answers: // a short command ends right after its answer
		return a.fds, a.err()
	default:
		return nil, errors.Join(errEnded, s.err)
	}
}

// Start runs the command. After a failure it may be called again.
func (s *Sandbox) Start(cmd Command) error {
	if len(cmd.Args) == 0 {
		return fmt.Errorf("start: no command given: %w", ErrNotFound)
	}
	streams, err := openStreams(cmd)
	if err != nil {
		return fmt.Errorf("start %q: %w", cmd.Args[0], err)
	}
	_, err = s.call(request{Start: &launch{Args: cmd.Args, Env: cmd.Env, Streams: streams.places, TTY: streams.tty}}, streams.fds...)
	if err != nil {
		streams.discard()
		return fmt.Errorf("start %q: %w", cmd.Args[0], err)
	}
	streams.copy(&s.copying)
	s.started.Store(true)
	return nil
}

// Signal signals the command. The signals that a terminal sends go to its whole process group.
func (s *Sandbox) Signal(sig os.Signal) error {
	number, ok := sig.(syscall.Signal)
	if !ok || number == 0 {
		return fmt.Errorf("signal the command: %v is not a signal", sig)
	}
	if _, err := s.call(request{Signal: number}); err != nil {
		return fmt.Errorf("signal the command: %w", err)
	}
	return nil
}

// Stopped delivers a value when the command has been stopped, as by Ctrl-Z.
func (s *Sandbox) Stopped() <-chan struct{} { return s.stopped }

// Continue resumes a stopped command.
func (s *Sandbox) Continue() error { return s.Signal(unix.SIGCONT) }

// Wait returns the command's exit status, or 128+n if signal n ended it.
// By then whatever it left running has been killed. The error says that pid 1
// failed, that output was lost, or that a hidden path was replaced.
func (s *Sandbox) Wait() (status int, err error) {
	if !s.started.Load() {
		return 1, errNotStarted
	}
	<-s.done
	return s.status, errors.Join(s.err, s.copying.Wait())
}

// Close kills everything inside and waits until it is gone. The same happens
// if this process dies. Listeners and connections are the caller's to close.
func (s *Sandbox) Close() error {
	if err := s.init.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("close the sandbox: %w", err)
	}
	<-s.done
	return nil
}
