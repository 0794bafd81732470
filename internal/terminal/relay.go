//go:build unix

package terminal

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const maxHeld = 1 << 20 // in each direction; past it the writer has to wait

// A relay moves bytes between the real terminal and the agent's. One goroutine
// does all of it, so no key or byte of output can slip past a change of state.
type relay struct {
	device *device
	pty    *pair
	heir   *heir
	timing timing
	colour bool
	canAsk bool
	shared bool // other programs of the pipeline may want the terminal

	mu     sync.Mutex // guards tasks and closed
	tasks  []func()
	closed bool
	wake   [2]*os.File
	done   chan struct{}
	err    error

	// The rest is the goroutine's own.
	input    input
	output   output
	buffer   []byte
	held     []byte
	window   unix.Winsize
	nudged   time.Time // when to end a false resize
	paused   bool
	left     bool // the agent's state is off the terminal
	finished bool
	prompting
}

func (r *relay) start() (err error) {
	if r.pty, err = openPair(r.device); err != nil {
		return err
	}
	if r.wake[0], r.wake[1], err = os.Pipe(); err != nil {
		r.pty.close()
		return fmt.Errorf("start the terminal relay: %w", err)
	}
	r.device.changing = r.updateWill
	r.buffer, r.done = make([]byte, readSize), make(chan struct{})
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, unix.SIGWINCH, unix.SIGCONT)
	r.syncSize()
	r.syncOwner()
	go r.run()
	go func() {
		defer signal.Stop(signals)
		for {
			select {
			case s := <-signals:
				if s == unix.SIGCONT {
					r.post(r.continued)
				}
				r.post(r.syncSize)
			case <-r.done:
				return
			}
		}
	}()
	return nil
}

// post has the relay's goroutine run task, unless it has ended.
func (r *relay) post(task func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tasks = append(r.tasks, task); len(r.tasks) == 1 && !r.closed {
		_, _ = r.wake[1].Write([]byte{0})
	}
}

// call is post, and waits.
func (r *relay) call(task func()) {
	ran := make(chan struct{})
	r.post(func() { task(); close(ran) })
	select {
	case <-ran:
	case <-r.done:
	}
}

func (r *relay) foreground() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.closed && r.device.foreground()
}

func (r *relay) stop() error {
	r.post(func() { r.finished = true })
	<-r.done
	_ = r.pty.slave.Close()
	return r.err
}

func (r *relay) run() {
	defer close(r.done)
	wake := int32(r.wake[0].Fd())
	for !r.finished {
		r.step(wake)
	}
	r.err = r.finish()
	r.heir.dismiss()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.output.state.screen.stop()
	r.device.close()
	_, _, _ = unix.Close(r.pty.master), r.wake[0].Close(), r.wake[1].Close()
}

// step waits for something to do, and does it.
func (r *relay) step(wake int32) {
	now := time.Now()
	r.syncOwner()
	r.advancePrompt(now)
	if !r.nudged.IsZero() && now.After(r.nudged) {
		r.nudged = time.Time{}
		r.pty.resize(r.window)
	}
	r.showHeld()
	r.updateWill()

	fds := []unix.PollFd{{Fd: wake, Events: unix.POLLIN}, {Fd: int32(r.device.in)}, {Fd: int32(r.pty.master)}}
	keys, agent := &fds[1], &fds[2]
	if r.reading() && (len(r.input.forAgent) < maxHeld || r.dialog != nil) {
		keys.Events = unix.POLLIN
	}
	if len(r.held) < maxHeld {
		agent.Events = unix.POLLIN
	}
	if len(r.input.forAgent) > 0 {
		agent.Events |= unix.POLLOUT
	}
	if _, err := poll(fds, r.timeout(now)); err != nil {
		return
	}

	if keys.Revents&(unix.POLLHUP|unix.POLLERR|unix.POLLNVAL) != 0 {
		r.finished = true // and so we hang up in turn
		return
	}
	if keys.Revents != 0 && r.reading() {
		r.readKeys()
	} else {
		r.input.expire(time.Now())
	}
	if len(r.input.forAgent) > 0 {
		r.input.forAgent = r.pty.write(r.input.forAgent)
	}
	if agent.Revents&unix.POLLIN != 0 {
		data, _ := r.pty.read(r.buffer)
		r.held = append(r.held, data...)
	}
	if fds[0].Revents != 0 {
		r.runTasks()
	}
}

// timeout is in milliseconds, and negative for none.
func (r *relay) timeout(now time.Time) int {
	const tick = 50 * time.Millisecond
	due := []time.Time{r.input.due(), r.nudged}
	if r.dialog != nil {
		due = append(due, now.Add(4*tick))
		if r.steady(now) {
			due = append(due, r.dialog.due())
		}
	}
	// Nothing tells us of a move to the foreground, or of a change of modes.
	if r.shared || !r.device.held() || r.input.press != nil && r.dialog == nil {
		due = append(due, now.Add(tick))
	}
	wait := -1
	for _, at := range due {
		if ms := int(max(at.Sub(now), 0).Milliseconds()) + 1; !at.IsZero() && (wait < 0 || ms < wait) {
			wait = ms
		}
	}
	return wait
}

func (r *relay) runTasks() {
	r.mu.Lock()
	_, _ = r.wake[0].Read(make([]byte, 1))
	tasks := r.tasks
	r.tasks = nil
	r.mu.Unlock()
	for _, task := range tasks {
		task()
	}
}

func (r *relay) readKeys() {
	n, err := unix.Read(r.device.in, r.buffer)
	switch {
	case errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR):
	case err != nil, n == 0 && !term.IsTerminal(r.device.in): // select(2) shows a hang-up so
		r.finished = true
	case !r.device.held():
		r.input.forAgent = append(r.input.forAgent, r.pty.typeLine(r.buffer[:n])...)
	default:
		full := len(r.input.forAgent)
		r.input.feed(r.buffer[:n], time.Now())
		if full >= maxHeld { // an agent that reads nothing must not jam the prompt
			r.input.forAgent = r.input.forAgent[:full]
		}
	}
}

// showHeld writes the agent's output, unless the screen is another's.
func (r *relay) showHeld() {
	if len(r.held) == 0 || r.dialog != nil || r.left && !r.finished {
		return
	}
	// The kernel would have stopped a full-screen program in the background.
	if !r.device.held() && !r.finished && !r.device.foreground() && !cooked(r.pty.slaveFD) {
		return
	}
	r.output.listening = r.device.held()
	r.device.write(r.output.filter(r.held))
	r.held = r.held[:0]
	r.input.agentDA, r.output.askedDA = r.input.agentDA+r.output.askedDA, 0
}

// drain shows what the agent has written by now. It is bounded, in case a
// process that the agent left behind goes on writing.
func (r *relay) drain() {
	for limit := len(r.held) + maxHeld; len(r.held) < limit; {
		data, more := r.pty.read(r.buffer)
		if r.held = append(r.held, data...); !more {
			break
		}
	}
	r.showHeld()
}
