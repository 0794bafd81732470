package gate

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

// recordPass records why an allowed request was more than routine. A write, and
// anything that a person has just allowed, is on disk before it is sent.
func (g *Gate) recordPass(x *exchange, decision policy.Decision) error {
	x.notePass(decision)
	g.recordWithheld(x, decision)
	allowed, spans := g.allowedSpans(x, decision)
	allowed = slices.Concat(allowed, g.approvals(x), x.changes(decision))
	x.approved, x.found = nil, nil
	if len(allowed) > 0 || len(x.facts.Carried) > 0 {
		g.recordLeads(x)
	}
	act := x.outwardAct()
	if act != "" && len(allowed) == 0 && x.request.Method != http.MethodGet && x.request.Method != http.MethodHead {
		allowed = append(allowed, x.allowance(policy.Network, x.reason)) // no service describes it, but it is a write all the same
	}
	if err := g.recordNow(x, allowed...); err != nil {
		return err
	}
	for _, id := range spans {
		g.scans.firstReport(id)
	}
	if act != "" {
		g.recordOutward(x, act)
	}
	return nil
}

// recordNow returns once the events are on disk. It queues none until the disk has taken the
// first: what is queued is written later, even if x is then refused.
func (g *Gate) recordNow(x *exchange, events ...trace.Payload) error {
	for i, event := range events {
		if i > 0 && i < len(events)-1 {
			g.Recorder.Record(x.id, event)
		} else if err := g.Recorder.RecordNow(x.id, event); err != nil {
			return err
		}
	}
	return nil
}

// recordWithheld records each span the first time that it is kept from the model. The request
// that has the finding tells its fate in any case, since that is where export looks for it.
func (g *Gate) recordWithheld(x *exchange, decision policy.Decision) {
	for _, finding := range decision.Withhold {
		if g.scans.of(x.idOf(finding.Span)).withheld.Swap(true) && !slices.Contains(x.found, finding.Index) {
			continue
		}
		event := x.decision(trace.Withhold, policy.Detection, "detected")
		event.Source, event.Approval = finding.Span.Source, trace.Approval{}
		if choice, ok := decision.Chosen[finding.Index]; ok {
			event.Asked, event.Answer, event.DeniedBy, event.DeniedVia = true, choice.Answer, choice.By.Name, choice.By.Via
		}
		g.Recorder.Record(x.id, event)
	}
}

// allowedSpans is the same for the spans that a person has let the model read. The
// answer may have been to an earlier try, whose client had left.
func (g *Gate) allowedSpans(x *exchange, decision policy.Decision) (events []trace.Payload, spans []reportID) {
	for _, finding := range x.facts.Findings {
		choice, id := decision.Chosen[finding.Index], reportID{digest: finding.Span.Digest, allowedIn: finding.Span.Source}
		if choice.Response != policy.DetectLog || g.scans.hasReported(id) && !slices.Contains(x.found, finding.Index) {
			continue
		}
		event := x.decision(trace.Allow, policy.Detection, "approved")
		event.Source, event.Asked, event.Answer = finding.Span.Source, true, choice.Answer
		event.Approval = trace.Approval{By: choice.By.Name, Via: choice.By.Via}
		events, spans = append(events, event), append(spans, id)
	}
	return events, spans
}

// approvals describes what else a person has just allowed. A guardrail's yes is among the changes.
func (g *Gate) approvals(x *exchange) (events []trace.Payload) {
	for _, need := range x.approved {
		event := x.allowance(need.Cause, "approved")
		switch cause := need.Cause; {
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
func (x *exchange) changes(decision policy.Decision) (events []trace.Payload) {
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
