package export

import (
	"context"
	"errors"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"

	"drawbar/internal/classifier"
	"drawbar/internal/flow"
	"drawbar/internal/judge"
	"drawbar/internal/trace"
)

const detectionName = "prompt_injection.detection"

// An action is what became of a flagged span.
type action string

const (
	logged   action = "logged"   // the model read it, and nobody was asked
	withheld action = "withheld" // the request went without it
	blocked  action = "blocked"  // the request did not go
	allowed  action = "allowed"  // a person let the model read it
)

// errUnsettled says that the record does not yet tell a finding's action, as while a person is asked.
var errUnsettled = errors.New("the finding's request is not decided")

// nearby is within how many ids of a finding its action is sought first, so that a long run is seldom read whole.
const nearby = 5000

// actionOn reads a finding's action from the other events of its request.
func (e *Exporter) actionOn(ctx context.Context, found trace.Event, runOver bool) (action, error) {
	near := trace.Filter{
		RunID: found.RunID, Request: found.Request, Kinds: []trace.Kind{trace.KindSpanRead, trace.KindDecision, trace.KindRequestDone},
	}
	far := near
	near.After, near.Before = max(found.ID-nearby, 0), found.ID+nearby
	if !runOver { // this is asked again every second
		far.After = near.Before - 1
	}
	for _, filter := range []trace.Filter{near, far} {
		for event, err := range e.Store.Events(ctx, filter) {
			if isDamage(err) { // the cursor reports it
				break
			} else if err != nil {
				return "", err
			}
			if told := actionIn(event.Payload, found.Payload.(trace.Finding)); told != "" {
				return told, nil
			}
		}
	}
	if runOver { // and nothing says that the span was sent
		return blocked, nil
	}
	return "", errUnsettled
}

func actionIn(payload trace.Payload, finding trace.Finding) action {
	switch p := payload.(type) {
	case trace.SpanRead:
		if p.Digest == finding.Digest {
			return logged
		}
	case trace.Decision:
		switch {
		case p.Cause != trace.CauseDetection:
		case p.Outcome != trace.Allow && p.Outcome != trace.Withhold: // for whichever span
			return blocked
		case p.Source != finding.Source:
		case p.Outcome == trace.Allow:
			return allowed
		default:
			return withheld
		}
	case trace.RequestDone:
		if p.Refused {
			return blocked
		}
	}
	return ""
}

// overturned returns the finding, reported as blocked with an earlier request, that a person has now
// allowed. A span has one finding, however often the agent tries to send it.
func (e *Exporter) overturned(ctx context.Context, event trace.Event, decision trace.Decision, runOver bool) (latest trace.Event, err error) {
	if decision.Cause != trace.CauseDetection || decision.Outcome != trace.Allow {
		return trace.Event{}, nil
	}
	for found, err := range e.Store.Events(ctx, trace.Filter{RunID: event.RunID, Kinds: []trace.Kind{trace.KindFinding}, Before: event.ID}) {
		if err != nil && !isDamage(err) {
			return trace.Event{}, err
		}
		if finding, ok := found.Payload.(trace.Finding); ok && finding.Flagged && finding.Source == decision.Source {
			latest = found
		}
	}
	if latest.ID == 0 || latest.Request == event.Request {
		return trace.Event{}, nil
	}
	if before, err := e.actionOn(ctx, latest, runOver); before != blocked {
		return trace.Event{}, err
	}
	return latest, nil
}

// detection tells of a finding, on the occasion of event.
func detection(event, found trace.Event, workspace string, did action) log.Record {
	finding := found.Payload.(trace.Finding)
	record := newRecord(detectionName, event, workspace)
	record.SetSeverity(log.SeverityWarn)
	line, _ := trace.LogLine(found)
	record.SetBody(attribute.StringValue(line))
	var signals []string
	for _, signal := range finding.Signals {
		signals = append(signals, signal.Name)
	}
	detector := flow.Finding{Span: flow.Span{Surface: finding.Surface}}.Detector()
	record.AddAttributes(
		attribute.String("detector", strings.ReplaceAll(detector, " ", "_")),
		attribute.String("method", methodOf(finding)),
		attribute.String("action", string(did)),
		attribute.String("host", finding.Host),
		attribute.String("source", finding.Source),
		attribute.Float64("score", finding.Score),
		attribute.StringSlice("signals", signals),
		attribute.String("passage", finding.Preview),
	)
	record.AddAttributes(pick(finding, "surface call_id digest decoded")...)
	return record
}

// methodOf names the tier of the most telling signal that flags.
func methodOf(finding trace.Finding) string {
	i := slices.IndexFunc(finding.Signals, func(s trace.Signal) bool { return s.Severity == flow.High })
	if i >= 0 && (finding.Signals[i].Name == classifier.SignalName || finding.Signals[i].Name == judge.Signal) {
		return finding.Signals[i].Name
	}
	return "patterns"
}
