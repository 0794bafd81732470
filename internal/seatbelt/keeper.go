//go:build unix

package seatbelt

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// KeeperName is a keeper's argv[0]. Its arguments are a folder to remove at the end, and the launcher's command line.
const KeeperName = "drawbar-keeper"

// A keeper's descriptors, after the command's three streams.
const (
	// LifelineFD is a socket to Drawbar. A byte from there is a signal for the
	// command, one to there says that it has stopped, and its end ends everything.
	LifelineFD = 3
	// The next is handed on as the launcher's [ProbeFD].
	handedFD = 4
	// TerminalFD is the controlling terminal, or the null device.
	TerminalFD = 5

	ProbeFD = 3
)

const (
	lookEvery    = 500 * time.Millisecond
	statusKilled = 128 + int(syscall.SIGKILL)
	statusFailed = 125
)

// Keep runs the launcher and returns the command's status. A keeper leads the command's session
// from outside the walls, so the command cannot stop it, and it outlives a Drawbar that is killed.
func Keep(folder string, launcher []string) int {
	if session, err := unix.Getsid(0); err != nil || session != os.Getpid() {
		fmt.Fprintln(os.Stderr, "drawbar: a keeper needs a session of its own")
		return statusFailed
	}
	defer os.RemoveAll(folder)
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM)
	command, err := launch(launcher)
	if err != nil {
		fmt.Fprintf(os.Stderr, "drawbar: start %q: %v\n", launcher[0], err)
		return statusFailed
	}
	inside := &family{leader: os.Getpid()}
	defer inside.kill()

	lifeline, ended := os.NewFile(LifelineFD, "lifeline"), make(chan int, 2)
	go func() { ended <- await(command, lifeline) }()
	go func() {
		for order := make([]byte, 1); ; signals <- syscall.Signal(order[0]) {
			if _, err := lifeline.Read(order); err != nil {
				ended <- statusKilled
				return
			}
		}
	}()
	for looks := time.Tick(lookEvery); ; {
		select {
		case status := <-ended:
			return status
		case sig := <-signals:
			passOn(command, sig.(syscall.Signal))
		case <-looks:
			inside.update(processes())
		}
	}
}

// launch gives the command a group of its own. The leader's is orphaned, and Ctrl-Z does nothing there.
func launch(args []string) (pid int, err error) {
	inherited, err := os.Open("/dev/fd") // Drawbar may have some from its own caller
	if err != nil {
		return 0, err
	}
	defer inherited.Close()
	names, err := inherited.Readdirnames(0)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	defer syscall.Close(handedFD)
	_, noTerminal := unix.IoctlGetInt(TerminalFD, unix.TIOCGPGRP)
	return syscall.ForkExec(args[0], args, &syscall.ProcAttr{
		Env: []string{}, Files: []uintptr{0, 1, 2, ProbeFD: handedFD},
		Sys: &syscall.SysProcAttr{Setpgid: true, Foreground: noTerminal == nil, Ctty: TerminalFD},
	})
}

func await(command int, lifeline *os.File) int {
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(command, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return statusFailed
		case status.Exited():
			return status.ExitStatus()
		case status.Signaled():
			return 128 + int(status.Signal())
		default: // not status.Stopped, which on macOS is false after SIGSTOP
			_, _ = lifeline.Write([]byte{0})
		}
	}
}

// passOn sends the signals that a terminal would to the command's whole group.
func passOn(command int, sig syscall.Signal) {
	switch sig {
	case syscall.SIGHUP: // a stopped command must hear of it too
		_, _ = syscall.Kill(-command, sig), syscall.Kill(-command, syscall.SIGCONT)
	case syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGWINCH:
		_ = syscall.Kill(-command, sig)
	default:
		_ = syscall.Kill(command, sig)
	}
}
