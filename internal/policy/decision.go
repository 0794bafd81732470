package policy

import (
	"net/http"
	"slices"

	"drawbar/internal/flow"
)

// Outcome is what becomes of a request. The zero value refuses.
type Outcome int

// Deny outranks Ask, which outranks Allow.
const (
	Deny Outcome = iota
	Ask
	Allow
)

// A Decision is everything that policy has to say about one request.
type Decision struct {
	Outcome  Outcome
	Reasons  []Reason       // for Deny, the most telling first
	Needs    []Need         // for Ask
	Withhold []flow.Finding // spans to replace before the request is sent
	// AnyAddress says that the user named the host, so it may be a private address.
	AnyAddress bool
	// Granted says that the outcome rests on a standing grant.
	Granted bool
}

// Cause is the layer that objects to a request.
type Cause string

// The causes.
const (
	Credential Cause = "credential"
	Unreadable Cause = "unreadable"
	Network    Cause = "network"
	Guardrail  Cause = "guardrail"
	Detection  Cause = "detection"
)

// A Reason is one ground for a refusal.
type Reason struct {
	Cause   Cause
	Code    string // stable, for programs
	Status  int
	Message string // for the agent
	Hint    string // how to loosen the rule; for the person only
	Subject string // the operation, or the source of the span
	Span    flow.Span
}

// A Need is something that only a person can allow.
type Need struct {
	Cause    Cause
	Question flow.Question
	// Finding is the span in question, if Cause is Detection.
	Finding flow.Finding

	exact   key // this very thing: what a single yes or a no is about
	broad   key // what a standing yes covers
	subject string
	hint    string
}

func (d *Decision) deny(reason Reason) { d.Reasons = append(d.Reasons, reason) }

// blocked words a refusal by a guardrail or a network rule.
func blocked(cause Cause, code, subject, why, hint string) Reason {
	return Reason{
		Cause: cause, Code: code, Status: http.StatusForbidden, Subject: subject, Hint: hint,
		Message: subject + ": " + why + "; blocked by Drawbar Guardrails",
	}
}

// refusal words the need as not met.
func (n Need) refusal(code, why string) Reason {
	if n.Cause == Detection {
		return detected(n.Finding, code)
	}
	return blocked(n.Cause, code, n.subject, why, n.hint)
}

// Unanswered returns the refusal for a decision whose questions got no answer.
func (d Decision) Unanswered(code, why string) Decision {
	var refused Decision
	for _, need := range d.Needs {
		refused.deny(need.refusal(code, why))
	}
	return refused
}

// Questions returns what a person is asked.
func (d Decision) Questions() []flow.Question {
	questions := make([]flow.Question, len(d.Needs))
	for i, need := range d.Needs {
		questions[i] = need.Question
	}
	return questions
}

// AsksTheSame reports whether two decisions need a yes to the same things.
func (d Decision) AsksTheSame(other Decision) bool {
	return slices.EqualFunc(d.Needs, other.Needs, func(a, b Need) bool { return a.exact == b.exact })
}
