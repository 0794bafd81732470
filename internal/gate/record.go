package gate

import (
	"cmp"
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

// recordPass records why an allowed request was more than routine. A write, and
// anything that a person has just allowed, is on disk before it is sent.
func (g *Gate) recordPass(x *exchange, decision policy.Decision) error {
	x.notePass(decision)
	g.recordWithheld(x, decision.Withhold)
	allowed := append(g.approvals(x), x.changes(decision)...)
	x.approved = nil
	if len(allowed) > 0 || len(x.facts.Carried) > 0 {
		g.recordLeads(x)
	}
	if act := x.outwardAct(); act != "" {
		g.recordOutward(x, act)
		if len(allowed) == 0 && x.request.Method != http.MethodGet && x.request.Method != http.MethodHead {
			allowed = append(allowed, x.allowance(policy.Network, x.reason)) // no service describes it, but it is a write all the same
		}
	}
	for i, event := range allowed {
		if i == len(allowed)-1 {
			return g.Recorder.RecordNow(x.id, event)
		}
		g.Recorder.Record(x.id, event)
	}
	return nil
}

// recordWithheld records each span the first time that it is kept from the model.
func (g *Gate) recordWithheld(x *exchange, findings []flow.Finding) {
	for _, finding := range findings {
		if g.scans.of(x.idOf(finding.Span)).withheld.Swap(true) {
			continue
		}
		event := x.decision(trace.Withhold, policy.Detection, "detected")
		event.Source, event.Approval = finding.Span.Source, trace.Approval{}
		if x.answer == flow.Withhold {
			event.DeniedBy, event.DeniedVia = x.by.Name, x.by.Via
		}
		g.Recorder.Record(x.id, event)
	}
}

// approvals describes what a person has just allowed. A guardrail's yes is among the changes.
func (g *Gate) approvals(x *exchange) (events []trace.Decision) {
	for _, need := range x.approved {
		event := x.allowance(need.Cause, "approved")
		switch cause := need.Cause; {
		case cause == policy.Detection && x.answer != flow.Withhold:
			event.Operation, event.Source = "", need.Finding.Span.Source
		case cause == policy.SupplyChain && x.facts.Supply.Package != nil:
			event.Operation = g.hide(need.Question.Operation)
		case cause == policy.SupplyChain, cause == policy.Network, cause == policy.Flow, cause == policy.Tool && x.answer != flow.Deny:
		default:
			continue
		}
		events = append(events, event)
	}
	return events
}

// changes describes the request's operations that are not reads.
func (x *exchange) changes(decision policy.Decision) (events []trace.Decision) {
	for _, op := range x.facts.Operations {
		if op.Effect != flow.Read {
			event := x.decision(trace.Allow, policy.Guardrail, approvalCode(x, decision))
			event.Operation, event.Effect = op.Summary, op.Effect.String()
			events = append(events, event)
		}
	}
	return events
}

// allowance describes the request as a whole, without its query.
func (x *exchange) allowance(cause policy.Cause, code string) trace.Decision {
	event := x.decision(trace.Allow, cause, code)
	event.Operation, _, _ = strings.Cut(x.facts.Line, "?")
	return event
}

// notePass keeps, for the record, why x may pass and on whose word.
func (x *exchange) notePass(decision policy.Decision) {
	x.by, x.reason = cmp.Or(x.by, decision.By), approvalCode(x, decision)
	switch facts := &x.facts; {
	case x.reason != "mode" || flow.Worst(facts.Operations) != flow.Read:
	case facts.OwnModel || facts.Standing == flow.ModelProvider:
		x.reason = "model"
	case facts.Standing == flow.RegistryRead:
		x.reason = "registry"
	case facts.Service != "":
		x.reason = "read"
	default:
		x.reason = "allowed"
	}
}

// approval names whoever said yes to x, now or by a grant.
func (x *exchange) approval() trace.Approval {
	if x.answer == flow.Deny { // it went on without the thing in question
		return trace.Approval{}
	}
	return trace.Approval{By: x.by.Name, Via: x.by.Via}
}

func approvalCode(x *exchange, decision policy.Decision) string {
	switch {
	case x.answer != flow.NoAnswer || len(decision.AllowedOnce) > 0:
		return "approved"
	case decision.Granted:
		return "granted"
	}
	return "mode"
}

func (x *exchange) decision(outcome trace.Outcome, cause policy.Cause, code string) trace.Decision {
	event := trace.Decision{
		Outcome: outcome, Cause: trace.Cause(cause), Reason: code, Service: x.facts.Service,
		Call: x.callID(), Asked: x.asked, Answer: x.answer, Approval: x.approval(),
	}
	if x.isRequest() {
		event.Host = x.request.Target.String()
	}
	return event
}

func (x *exchange) callID() string {
	if x.facts.Call == nil {
		return ""
	}
	return x.facts.Call.ID
}
