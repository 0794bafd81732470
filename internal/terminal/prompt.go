//go:build unix

package terminal

import (
	"time"

	"drawbar/internal/flow"
)

// A question is a call of Ask.
type question struct {
	prompt flow.Prompt
	over   <-chan struct{}
	answer chan flow.Answer
}

func (q *question) withdrawn() bool {
	select {
	case <-q.over:
		return true
	default:
		return false
	}
}

// prompting is the relay's part in a prompt.
type prompting struct {
	waiting    *question
	asking     *question
	dialog     *dialog
	fenceUntil time.Time
	silent     bool // a fence has gone unanswered
	muteUntil  time.Time
}

func (r *relay) advancePrompt(now time.Time) {
	if r.dialog != nil && r.asking.withdrawn() {
		touched := r.dialog.touched && r.dialog.armed
		r.endPrompt()
		if touched { // the Enter that is on its way must not answer a question of the agent's
			r.input.press, r.muteUntil = func(key) {}, now.Add(r.timing.quiet)
		}
	}
	if r.waiting != nil && r.waiting.withdrawn() {
		r.waiting = nil
	}
	if r.dialog == nil && r.waiting != nil && r.device.held() {
		r.startPrompt()
	}
	if r.dialog == nil {
		if now.After(r.muteUntil) {
			r.input.press = nil
		}
		r.expireFences(now)
		return
	}
	if r.steady(now) {
		if answer, done := r.dialog.advance(now); done {
			q := r.asking
			r.endPrompt()
			q.answer <- answer
			return
		}
	}
	if r.device.held() {
		r.device.writeString(r.dialog.draw(now))
	}
}

// steady reports whether the prompt is on screen and no input is half read. The
// agent can queue up output so that a slow terminal shows the prompt late, and
// keys pressed until then were meant for something else.
func (r *relay) steady(now time.Time) bool {
	return r.device.held() && r.input.due().IsZero() && (len(r.input.fences) == 0 || now.After(r.fenceUntil))
}

func (r *relay) startPrompt() {
	r.showHeld()
	d := newDialog(r.waiting.prompt, r.timing, time.Now())
	d.view.colour = r.colour
	r.asking, r.waiting, r.dialog = r.waiting, nil, d
	r.input.press = func(k key) { d.press(k, time.Now()) }
	r.syncSize()
	r.device.writeString(r.output.state.cover() + d.draw(time.Now()) + r.input.fence())
	r.output.asked = true // the mouse is reported

	now := time.Now()
	d.disarm(now)
	r.fenceUntil = now.Add(r.patience())
}

func (r *relay) expireFences(now time.Time) {
	if len(r.input.fences) > 0 && now.After(r.fenceUntil) {
		r.input.fences, r.silent = nil, true
	}
}

// patience is how long to wait for a fence, given what the terminal did with earlier ones.
func (r *relay) patience() time.Duration {
	switch {
	case r.input.answersDA:
		return 5 * r.timing.fence
	case r.silent:
		return r.timing.fence / 10
	}
	return r.timing.fence
}

func (r *relay) endPrompt() {
	if r.dialog == nil {
		return
	}
	r.asking, r.dialog, r.input.press = nil, nil, nil
	r.expireFences(time.Now())
	r.repaint(r.output.state.uncover())
	r.showHeld() // it was drawn for the old size
	r.syncSize()
}
