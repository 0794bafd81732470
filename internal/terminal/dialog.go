package terminal

import (
	"time"

	"drawbar/internal/flow"
)

// timing is how long a prompt waits for things. Tests shorten it.
type timing struct {
	quiet  time.Duration // without input, before keys count
	settle time.Duration // after Enter: a paste would go on, a person does not
	fence  time.Duration // for the terminal to say that the prompt is on screen
}

var humanTiming = timing{quiet: 750 * time.Millisecond, settle: 60 * time.Millisecond, fence: 2 * time.Second}

// A dialog is one prompt's state. It has no clock and does no I/O.
type dialog struct {
	prompt flow.Prompt
	timing timing
	view   view

	selected  int
	armed     bool
	confirmed bool
	lastInput time.Time
	touched   bool // the person has pressed something
}

func newDialog(p flow.Prompt, t timing, now time.Time) *dialog {
	d := &dialog{prompt: p, timing: t}
	d.disarm(now)
	return d
}

func (d *dialog) refusal() int { return len(d.prompt.Choices) - 1 }

func (d *dialog) disarm(now time.Time) {
	d.selected, d.armed, d.confirmed, d.lastInput = d.refusal(), false, false, now
}

func (d *dialog) press(k key, now time.Time) {
	d.touched = d.touched || k != keyNothing && k != keyReply
	switch {
	case k == keyNothing || d.view.scroll(k):
	case !d.armed || k == keyStray || k == keyReply:
		// A reply disarms too: more may follow, and some terminals echo part of the query.
		d.disarm(now)
	case k == keyRefuse:
		d.selected, d.confirmed, d.lastInput = d.refusal(), true, now
	case k == keyEnter:
		d.confirmed, d.lastInput = true, now
	case d.confirmed:
		d.disarm(now)
	case d.view.cramped:
		// What cannot be read can only be refused.
	case k == keyUp:
		d.selected = max(d.selected-1, 0)
	case k == keyDown:
		d.selected = min(d.selected+1, d.refusal())
	case int(k-'1') <= d.refusal():
		d.selected = int(k - '1')
	default:
		d.disarm(now)
	}
}

// advance lets time pass, and returns the answer once there is one.
func (d *dialog) advance(now time.Time) (answer flow.Answer, done bool) {
	if due := d.due(); due.IsZero() || now.Before(due) {
		return flow.NoAnswer, false
	}
	if d.armed = true; d.confirmed {
		return d.prompt.Choices[d.selected].Answer, true
	}
	return flow.NoAnswer, false
}

// due returns when advance has work to do, or the zero time if it waits for a key.
func (d *dialog) due() time.Time {
	switch {
	case !d.armed:
		return d.lastInput.Add(d.timing.quiet)
	case d.confirmed:
		return d.lastInput.Add(d.timing.settle)
	}
	return time.Time{}
}
