package policy

import (
	"cmp"
	"net/http"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// A step is a reply of the model's with tool calls in it. All counts start again when the user says something new.
const (
	maxInARow   = 4  // steps that meet the same refusal
	maxInAll    = 25 // the same, with other steps between them
	maxStops    = 2  // turns ended for that, before the model is paused
	pauseLength = time.Minute
	maxRepeats  = 1024
	codeLoop    = "loop"
)

// repeats notices an agent that keeps trying what it has been refused.
type repeats struct {
	step   int
	counts map[flow.Digest]repeat
	stuck  string // the refused action, once it has been tried too often
	stops  int
	paused time.Time // until when
}

type repeat struct{ lastStep, inARow, inAll int }

// Step notes that the model has begun to call tools in a new reply.
func (s *State) Step() { s.repeats.step++ }

// Prompted notes that the user has said something new.
func (s *State) Prompted() { s.repeats = repeats{step: s.repeats.step} }

// Refused counts a refusal. A client's own retries within one step count once.
func (s *State) Refused(reason Reason, now time.Time) {
	r := &s.repeats
	if reason.Code == codeLoop {
		if r.stuck != "" {
			r.stuck, r.counts, r.stops = "", nil, r.stops+1
		}
		if r.stops == maxStops {
			r.stops, r.paused = 0, now.Add(pauseLength)
		}
		return
	}
	if reason.Routine() {
		return
	}
	if r.counts == nil || len(r.counts) == maxRepeats {
		r.counts = map[flow.Digest]repeat{}
	}
	// The code is left out: a refusal that was a time-out may be a remembered no the next time.
	id := flow.DigestOf(string(reason.Cause) + "\n" + reason.Subject)
	count, seen := r.counts[id]
	if seen && count.lastStep == r.step {
		return
	}
	if count.lastStep != r.step-1 {
		count.inARow = 0
	}
	count = repeat{lastStep: r.step, inARow: count.inARow + 1, inAll: count.inAll + 1}
	if r.counts[id] = count; count.inARow >= maxInARow || count.inAll >= maxInAll {
		r.stuck = plain.Clip(cmp.Or(reason.Subject, reason.Message), maxSource)
	}
}

func (j *judgement) loop() {
	r := &j.state.repeats
	var message string
	switch {
	case j.facts.Call != nil && !j.facts.MCP.Message && r.stuck != "":
		message = "the agent keeps trying something that was refused (" + r.stuck + ")"
	case j.facts.ModelAPI != "" && j.now.Before(r.paused):
		message = "the agent keeps trying something that was refused, so the model is paused for a minute or until a new prompt"
	default:
		return
	}
	j.Reasons = append([]Reason{{
		Cause: Flow, Code: codeLoop, Status: http.StatusForbidden, Message: message + "; blocked by Drawbar Guardrails",
	}}, j.Reasons...)
}
