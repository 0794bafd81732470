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
	for _, finding := range decision.Withhold {
		if g.sight(x, finding.Span).scan.withheld.CompareAndSwap(false, true) {
			withheld := x.decision(trace.Withhold, policy.Detection, "detected")
			withheld.Source, withheld.Approval = finding.Span.Source, trace.Approval{}
			if x.answer == flow.Withhold {
				withheld.DeniedBy, withheld.DeniedVia = x.by.Name, x.by.Via
			}
			g.Recorder.Record(x.id, withheld)
		}
	}

	var allowed []trace.Decision
	for _, need := range x.approved {
		if need.Cause == policy.Network || need.Cause == policy.Flow || need.Cause == policy.SupplyChain || need.Cause == policy.Tool && x.answer != flow.Deny {
			event := x.decision(trace.Allow, need.Cause, "approved")
			if event.Operation, _, _ = strings.Cut(x.facts.Line, "?"); need.Cause == policy.SupplyChain && x.facts.Supply.Package != nil {
				event.Operation = g.hide(need.Question.Operation)
			}
			allowed = append(allowed, event)
		} else if need.Cause == policy.Detection && x.answer != flow.Withhold {
			event := x.decision(trace.Allow, need.Cause, "approved")
			event.Source = need.Finding.Span.Source
			allowed = append(allowed, event)
		}
	}
	for _, op := range x.facts.Operations {
		if op.Effect != flow.Read {
			event := x.decision(trace.Allow, policy.Guardrail, approvalCode(x, decision))
			event.Operation, event.Effect = op.Summary, op.Effect.String()
			allowed = append(allowed, event)
		}
	}
	x.approved = nil
	if len(allowed) > 0 || len(x.facts.Carried) > 0 {
		g.recordLeads(x)
	}
	if act := x.outwardAct(); act != "" {
		g.recordOutward(x, act)
		if len(allowed) == 0 && x.request.Method != http.MethodGet && x.request.Method != http.MethodHead {
			// No service describes it, but it is a write all the same.
			event := x.decision(trace.Allow, policy.Network, x.reason)
			event.Operation, _, _ = strings.Cut(x.facts.Line, "?")
			allowed = append(allowed, event)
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

func (g *Gate) recordRefusal(x *exchange, reasons []policy.Reason) {
	defer g.countRefusals(x, reasons)
	if x.reason = reasons[0].Code; !reasons[0].Routine() {
		g.recordLeads(x)
	}
	for _, reason := range reasons {
		if reason.Routine() {
			continue
		}
		event := x.decision(trace.Deny, reason.Cause, reason.Code)
		event.Message, event.Hint, event.Source = g.hide(reason.Message), reason.Hint, reason.Span.Source
		by := reason.By
		if x.answer == flow.Deny {
			by = x.by
		}
		event.Approval, event.DeniedBy, event.DeniedVia = trace.Approval{}, by.Name, by.Via
		switch reason.Cause {
		case policy.Guardrail:
			event.Operation, event.Effect = reason.Subject, flow.Worst(x.facts.Operations).String()
		case policy.Tool, policy.Flow:
			event.Operation = reason.Subject
		case policy.SupplyChain:
			event.Operation = g.hide(reason.Subject)
		}
		g.Recorder.Record(x.id, event)
	}
}

func (x *exchange) decision(outcome trace.Outcome, cause policy.Cause, code string) trace.Decision {
	event := trace.Decision{
		Outcome: outcome, Cause: trace.Cause(cause), Reason: code, Service: x.facts.Service,
		Call: x.callID(), Asked: x.asked, Answer: x.answer, Approval: x.approval(),
	}
	if x.spool != nil {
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
