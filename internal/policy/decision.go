package policy

import (
	"net/http"
	"slices"

	"drawbar/internal/flow"
	"drawbar/internal/plan"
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
	// Chosen holds what people have said of the flagged spans, by their findings' Index.
	Chosen map[int]Choice
	// AnyAddress says that the user named the host, so it may be a private address.
	AnyAddress bool
	// Granted says that the outcome rests on a standing grant.
	Granted bool
	// By is whose yes the outcome rests on, if anyone's.
	By flow.Person
	// AllowedOnce lists the needs that a person's single answer meets; see [State.Spend].
	AllowedOnce []Need
	// Provisional says that a scan that is still out could change the outcome.
	Provisional bool
	// Remove names the tools to take out of a request to a model.
	Remove []string
	// Step is the step of the plan that a call counts as, if any.
	Step *plan.Step
	// Passed says that the call has already been allowed, in the model's reply.
	Passed bool

	position plan.Position // after Step
	call     *flow.Call    // to leave a pass for, or to take the pass of
	vetted   vetting
}

// Cause is the layer that objects to a request.
type Cause string

// The causes.
const (
	Credential  Cause = "credential"
	Unreadable  Cause = "unreadable"
	Network     Cause = "network"
	Guardrail   Cause = "guardrail"
	Detection   Cause = "detection"
	Tool        Cause = "tool"
	Flow        Cause = "flow"
	SupplyChain Cause = "supply_chain"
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
	By      flow.Person // whose no it is, if anyone's
}

// Routine reports whether the refusal is one that agents meet in every run, and take in their stride.
func (r Reason) Routine() bool {
	return r.Code == CodeUpgrade || r.Code == codeTelemetry || r.Code == codeUnsupported
}

// A Need is something that only a person can allow.
type Need struct {
	Cause    Cause
	Question flow.Question
	// Finding is the span in question, if Cause is Detection.
	Finding flow.Finding

	exact   key  // this very thing: what a no is about
	ticket  key  // this very question, about this very body: what a single yes is about
	series  key  // the user action that it is part of, if that takes several requests
	last    bool // of its series
	broad   key  // what a standing yes covers
	subject string
	hint    string

	covers  []key  // the packages that the question lists
	problem string // what is wrong with the subject, if it is a package

	outward   bool  // it is the third fact of the Rule of Two
	peril     peril // what the person is told of that
	removable bool  // a no takes the tool away, and lets the request go on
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
	if n.Cause == SupplyChain {
		return supplyReason(code, n.subject, n.subject+" "+n.problem+"; "+why, n.hint)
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

// Asks reports whether a question has this cause.
func (d Decision) Asks(cause Cause) bool {
	return !d.needsOnly(func(n Need) bool { return n.Cause != cause })
}

// Questions returns what a person is asked.
func (d Decision) Questions() []flow.Question {
	questions := make([]flow.Question, len(d.Needs))
	for i, need := range d.Needs {
		questions[i] = need.Question
	}
	return questions
}

// SameQuestions reports whether a person would see no difference between two prompts.
func (d Decision) SameQuestions(other Decision) bool {
	return slices.EqualFunc(d.Needs, other.Needs, func(a, b Need) bool { return a.exact == b.exact && a.ticket == b.ticket })
}

// SameTopics reports whether the answer to one prompt is likely to settle the other,
// which should therefore wait for it.
func (d Decision) SameTopics(other Decision) bool {
	return slices.EqualFunc(d.Needs, other.Needs, func(a, b Need) bool {
		if a.Cause == SupplyChain {
			return a.broad == b.broad
		}
		if a.Cause != Guardrail {
			return a.exact == b.exact
		}
		return a.ticket == b.ticket || a.series != key{} && a.series == b.series
	})
}
