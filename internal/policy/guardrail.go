package policy

import (
	"cmp"
	"fmt"
	"strings"

	"drawbar/internal/flow"
)

// Mode returns the mode of a service at t.
func (r *Rules) Mode(service string, t flow.Target) Mode {
	endpoint, _ := r.Endpoint(t)
	return cmp.Or(endpoint.Mode, r.Modes[service], r.Default, ModeAsk).AtLeast(r.Floor.mode(service, t))
}

// ServiceMode returns the mode of a service wherever no endpoint sets one.
func (r *Rules) ServiceMode(service string) Mode {
	return cmp.Or(r.Modes[service], r.Default, ModeAsk).AtLeast(r.Floor.ServiceMode(service))
}

// Outcome returns what the mode makes of an effect, before anyone's answer.
func (m Mode) Outcome(effect flow.Effect) Outcome {
	switch {
	case m == ModeOff || effect == flow.Read || m == ModeBlockDestructive && effect == flow.Write:
		return Allow
	case m == ModeBlockDestructive || m == ModeReadOnly || m == ModeAskAndBlock && effect != flow.Write:
		return Deny
	}
	return Ask
}

func (j *judgement) guardrail() {
	if j.facts.Service == "" {
		return
	}
	mode := j.rules.Mode(j.facts.Service, j.facts.Target)
	for _, op := range j.facts.Operations {
		switch outcome := mode.Outcome(op.Effect); {
		case outcome == Ask, outcome == Allow && op.Effect != flow.Read && j.weigh() != calm:
			j.askOperation(op)
		case outcome == Deny && mode == ModeReadOnly:
			j.denyOperation(op, "read_only", j.facts.Service+" is read-only here")
		case outcome == Deny:
			j.denyOperation(op, "destructive", "it is destructive")
		}
	}
}

func (j *judgement) denyOperation(op flow.Operation, code, why string) {
	setting := "guardrails." + j.facts.Service
	if endpoint, _ := j.rules.Endpoint(j.facts.Target); endpoint.Mode != "" {
		setting = "the mode of the [[endpoint]] for " + endpoint.Host.String()
	}
	if op.Unread != nil {
		why += " (" + op.Unread.Error() + ")"
	}
	hint := "set " + setting + ` to "ask" to approve such calls as they come`
	if least := j.rules.Floor.mode(j.facts.Service, j.facts.Target); least.Outcome(op.Effect) == Deny {
		hint = "the system-wide settings refuse such calls; `drawbar doctor` shows them"
	}
	j.deny(blocked(Guardrail, code, op.Summary, why, hint))
}

func (j *judgement) askOperation(op flow.Operation) {
	service, target := j.facts.Service, j.facts.Target
	broad := key{kind: scopeKey, target: target, service: service, effect: op.Effect, detail: op.Scope}
	exact, destructive := broad, broad
	exact.kind, exact.detail = operationKey, op.Summary
	destructive.effect = flow.Destructive

	title, covers, wider := "Write", "writes", []key{destructive}
	if op.Effect == flow.Destructive {
		title, covers, wider = "Destructive call", "writes and destructive calls", nil
	}
	if op.Scope != "" {
		covers += " to " + op.Scope
	}
	detail := op.Detail
	if op.Unread != nil {
		detail = strings.TrimSpace("Not fully inspected: " + op.Unread.Error() + "\n" + detail)
	}
	var series key
	if op.Series != "" {
		series = key{kind: seriesKey, target: target, service: service, detail: op.Scope + "\n" + op.Series}
		if !op.Last {
			detail = strings.TrimSpace("Allowing this once also allows the rest of " + op.Series + ".\n" + detail)
		}
	}
	j.require(Need{
		Cause: Guardrail, exact: exact, broad: broad, series: series, last: op.Last, subject: op.Summary, outward: true,
		Question: flow.Question{
			Title:     fmt.Sprintf("%s to %s at %s", title, service, target),
			Operation: op.Summary,
			Detail:    detail,
			Covers:    covers + " at " + target.String(),
		},
	}, wider...)
}
