//go:build unix

package terminal

import (
	"time"

	"golang.org/x/sys/unix"
)

const (
	nudgeTime   = 150 * time.Millisecond
	replyLinger = 20 * time.Millisecond // for a terminal that answers out of order
	settleLimit = 10 * time.Second
)

// syncOwner holds the real terminal raw whenever it is ours. In a pipeline that
// is only while a prompt or the agent needs single keys: a pager or a password
// prompt next to us must find it as the shell left it.
func (r *relay) syncOwner() {
	if r.paused {
		return
	}
	asking := r.waiting != nil || r.dialog != nil || r.input.press != nil
	wanted := !r.shared || asking || !cooked(r.pty.slaveFD)
	switch {
	case r.device.held() && !wanted:
		_ = r.release()
	case !r.device.held() && wanted && r.device.readable && r.device.foreground() && (!r.shared || asking || cooked(r.device.in)):
		if r.hold() == nil {
			r.syncSize()
		}
	}
	if r.left && (r.device.foreground() || r.output.state.leave() == "") {
		r.left = false
		r.repaint(r.output.state.resume())
	}
}

// hold keeps line ends working where others write to the terminal too: the rest
// of a pipeline, and the notices that stand in for a prompt.
func (r *relay) hold() error {
	modes, err := unix.IoctlGetTermios(r.pty.slaveFD, getTermios)
	return r.device.hold(!r.canAsk && err == nil && modes.Oflag&unix.OPOST != 0)
}

// reading reports whether the keys are ours to take: all of them, or whole lines.
func (r *relay) reading() bool {
	return r.device.readable && !r.paused && r.device.foreground() && (r.device.held() || cooked(r.device.in))
}

// release gives the terminal back, after taking in the replies still to come,
// which would otherwise be typed into the user's shell.
func (r *relay) release() error {
	owed := r.device.held() && r.device.foreground() && (r.output.asked || len(r.input.fences) > 0)
	if owed {
		r.device.writeString(r.input.fence())
		for limit := time.Now().Add(settleLimit); time.Now().Before(limit); {
			wait := min(r.patience(), time.Until(limit))
			if len(r.input.fences) == 0 {
				wait = replyLinger
			}
			fds := []unix.PollFd{{Fd: int32(r.device.in), Events: unix.POLLIN}}
			if n, err := poll(fds, int(wait.Milliseconds())+1); err == nil && (n == 0 || fds[0].Revents != unix.POLLIN) {
				break
			} else if err == nil {
				r.readKeys()
			}
		}
		r.output.asked, r.input.fences = false, nil
	}
	return r.device.release(owed)
}

// pause hands the terminal to the shell until unpause.
func (r *relay) pause() error {
	r.endPrompt()
	r.drain()
	r.leave()
	r.paused = true
	return r.release()
}

func (r *relay) unpause() {
	r.paused = false
	r.syncSize()
	r.syncOwner()
}

// continued follows any stop, ours or not. The shell will have changed the modes.
func (r *relay) continued() {
	if !r.device.held() {
		return
	}
	if r.device.foreground() {
		_ = r.hold()
	} else {
		_ = r.device.release(false)
	}
	if r.dialog != nil {
		r.dialog.disarm(time.Now())
		r.dialog.view.shown = nil
	}
}

func (r *relay) leave() {
	if !r.left {
		r.device.writeString(r.output.state.leave())
		r.output.asked = r.output.asked || r.output.state.reporting()
	}
	r.left = true
}

func (r *relay) finish() error {
	r.endPrompt()
	wasLeft := r.left
	r.drain()
	r.device.write(r.output.flush())
	if r.left = false; wasLeft { // we cannot have left the alternate screen twice
		r.output.state.alt = 0
	}
	r.leave()
	return r.release()
}

// syncSize passes the size on. During a prompt it waits, or the agent would
// redraw for a screen that it does not have.
func (r *relay) syncSize() {
	window, size := r.device.window()
	if r.dialog != nil {
		r.dialog.resize(size, time.Now())
		return
	}
	if state := &r.output.state; size != state.screen.size {
		state.rows, state.columns, state.top = "", "", 0 // terminals drop their margins
		state.screen.resize(size)
	}
	if window != r.window {
		r.window = window
		r.pty.resize(window)
	}
}

// repaint writes the agent's screen. If we have no copy of it, a brief false
// resize makes the agent draw it: most ignore a SIGWINCH that changes nothing.
func (r *relay) repaint(sequence string, painted bool) {
	r.device.writeString(sequence)
	if narrower := r.window; !painted && narrower.Col > 1 {
		narrower.Col--
		r.pty.resize(narrower)
		r.nudged = time.Now().Add(nudgeTime)
	}
}
