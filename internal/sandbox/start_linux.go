package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// start runs the command in pid 1's session, in a process group of its own.
// As a session's leader it would be in an orphaned group, where Ctrl-Z does nothing.
func (s *supervisor) start(l *launch, fds []int) error {
	if s.command.Load() != 0 {
		return errors.New("the sandbox already has a command")
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	attr := &syscall.ProcAttr{Env: l.Env, Sys: &syscall.SysProcAttr{Setpgid: true}}
	for _, place := range l.Streams {
		if place == noFile {
			attr.Files = append(attr.Files, null.Fd())
		} else {
			attr.Files = append(attr.Files, uintptr(fds[place]))
		}
	}
	if l.TTY != noFile {
		if err := unix.IoctlSetInt(fds[l.TTY], unix.TIOCSCTTY, 0); err != nil {
			return fmt.Errorf("take the terminal: %w", err)
		}
		attr.Sys.Foreground, attr.Sys.Ctty = true, fds[l.TTY]
	}
	if err := s.nameTerminal(attr.Sys); err != nil {
		return fmt.Errorf("name the terminal: %w", err)
	}
	if err := os.Chdir(s.dir); err != nil {
		return err
	}
	result := make(chan error)
	go func() {
		// Privileges belong to a thread. This one is never unlocked, so it ends with the goroutine.
		runtime.LockOSThread()
		result <- s.launchConfined(l.Args, attr)
	}()
	return <-result
}

// nameTerminal shows the terminal as /dev/console, where ttyname(3) finds it,
// and lets go of the host's other terminals.
func (s *supervisor) nameTerminal(sys *syscall.SysProcAttr) error {
	terminals := s.terminals
	if terminals == noFile {
		return nil
	}
	s.terminals = noFile
	defer unix.Close(terminals)
	if !sys.Foreground {
		return nil
	}
	name, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", sys.Ctty))
	if err != nil {
		return err
	}
	// Only an attached mount can be cloned. Nothing runs inside yet to see it.
	if err := unix.MoveMount(terminals, "", unix.AT_FDCWD, "/dev/pts", unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return err
	}
	var want, got unix.Stat_t
	if unix.Fstat(sys.Ctty, &want) == nil && unix.Stat(name, &got) == nil && want.Dev == got.Dev && want.Ino == got.Ino {
		err = errors.Join(os.WriteFile("/dev/console", nil, 0o600), unix.Mount(name, "/dev/console", "", unix.MS_BIND, ""))
	}
	return errors.Join(err, unix.Unmount("/dev/pts", unix.MNT_DETACH))
}

func (s *supervisor) launchConfined(args []string, attr *syscall.ProcAttr) error {
	if err := dropPrivileges(); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	if err := filterSyscalls(); err != nil {
		return fmt.Errorf("load the seccomp filter: %w", err)
	}
	program, err := lookPath(args[0], attr.Env)
	if err != nil {
		return err
	}
	pid, err := syscall.ForkExec(program, args, attr)
	if err != nil {
		return execError(program, err)
	}
	s.command.Store(int64(pid))
	go s.reap()
	return nil
}
