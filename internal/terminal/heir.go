//go:build unix

package terminal

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"drawbar/internal/platform"
)

const heirName = "drawbar-terminal"

// An heir is a process that puts the terminal back if we are killed. It has a session of
// its own, so a signal to our job misses it, and job control does not stop its changes.
type heir struct {
	process *exec.Cmd
	wills   *gob.Encoder
	pipe    *os.File
	last    will
}

// A will says how to undo what is on the terminal now.
type will struct {
	Held       bool
	Saved, Raw unix.Termios
	Sequence   string
}

var initCalled bool

// Init must be called at the start of main and of TestMain. In an heir it does not return.
func Init() {
	initCalled = true
	if len(os.Args) == 1 && os.Args[0] == heirName {
		inherit()
		syscall.Exit(0)
	}
}

// inherit waits for the wills to end, and carries out the last.
func inherit() {
	var last will
	for wills := gob.NewDecoder(os.Stdin); ; {
		var next will
		if wills.Decode(&next) != nil {
			break
		}
		last = next
	}
	d := &device{in: 3, out: 4, raw: last.Raw, changing: func() {}}
	if last.Held {
		d.saved = &last.Saved
	}
	_ = d.release(false) // which leaves the modes to a shell that has set its own
	d.writeString(last.Sequence)
}

// startHeir returns nil in a program that has not called Init, and would take the heir for a user.
// It takes the user's own files: on macOS, a /dev/tty that is open means nothing in another session.
func startHeir(keys, display *os.File) (*heir, error) {
	if !initCalled {
		return nil, nil
	}
	h := &heir{process: &exec.Cmd{
		Path: platform.Self(), Args: []string{heirName}, Env: []string{}, Dir: "/",
		ExtraFiles: []*os.File{keys, display}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	if err := h.start(); err != nil {
		return nil, fmt.Errorf("start the process that restores the terminal: %w", err)
	}
	return h, nil
}

func (h *heir) start() error {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	h.process.Stdin, h.pipe, h.wills = theirs, ours, gob.NewEncoder(ours)
	if err = h.process.Start(); err != nil {
		_ = ours.Close()
	}
	return err
}

func (h *heir) dismiss() {
	if h != nil {
		_, _, _ = h.process.Process.Kill(), h.process.Wait(), h.pipe.Close()
	}
}

func (r *relay) updateWill() {
	if r.heir == nil {
		return
	}
	var w will
	if r.device.held() {
		w = will{Held: true, Saved: *r.device.saved, Raw: r.device.raw}
	}
	if state := &r.output.state; r.dialog != nil {
		w.Sequence = st + resetPen + promptModesOff + when(state.alt == 0, "\x1b[?1049l") + when(state.alt != 0, state.leave())
	} else if !r.left {
		w.Sequence = state.leave()
	}
	if w != r.heir.last {
		r.heir.last = w
		_ = r.heir.wills.Encode(w) // without an heir, only the clean-up after a kill is lost
	}
}
