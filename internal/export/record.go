package export

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"

	"drawbar/internal/trace"
)

const lossName = "drawbar.export_loss"

// fields lists all that leaves the machine of each kind of event, so that a new field or kind stays
// here until someone has thought about it. Bodies, a lead's passage, a call's arguments and the
// command line, which may hold a prompt, are absent.
var fields = map[trace.Kind]string{
	trace.KindRunStarted: "mode",
	trace.KindRunEnded:   "exit_status",
	trace.KindSpanRead:   "surface source call_id digest size",
	trace.KindDecision: "outcome cause reason message host service effect operation source call_id asked answer " +
		"approved_by approved_via denied_by denied_via",
	trace.KindRequestDone: "method host path service effect model_api status refused stopped bytes_sent bytes_received duration_ns " +
		"input_tokens output_tokens decoys error reason approved_by approved_via",
	trace.KindNotice:           "topic message",
	trace.KindToolCalled:       "tool call_id labels destinations reason approved_by approved_via",
	trace.KindTainted:          "label source",
	trace.KindApprovalRequired: "prompt_id title operation tool",
	trace.KindLead:             "role value source labels call_id",
	trace.KindPackageFetched:   "ecosystem name version host published",
}

func exportedKinds() []trace.Kind { return append(slices.Sorted(maps.Keys(fields)), trace.KindFinding) }

// recordsOf returns what the collector is to get for an event, which may be nothing.
func (e *Exporter) recordsOf(ctx context.Context, event trace.Event, workspace string, runOver bool) ([]log.Record, error) {
	switch p := event.Payload.(type) {
	case trace.Finding:
		if !p.Flagged {
			return nil, nil
		}
		did, err := e.actionOn(ctx, event, runOver)
		if err != nil {
			return nil, err
		}
		return []log.Record{detection(event, event, workspace, did)}, nil
	case trace.Notice:
		if p.Topic == "debug" { // the detectors' opinion of text that they did not flag
			return nil, nil
		}
	case trace.Decision:
		found, err := e.overturned(ctx, event, p, runOver)
		if err != nil {
			return nil, err
		}
		if found.ID != 0 {
			return []log.Record{plainRecord(event, workspace), detection(event, found, workspace, allowed)}, nil
		}
	}
	return []log.Record{plainRecord(event, workspace)}, nil
}

func plainRecord(event trace.Event, workspace string) log.Record {
	kind := event.Payload.Kind()
	record := newRecord("drawbar."+string(kind), event, workspace)
	record.AddAttributes(pick(event.Payload, fields[kind])...)
	if line, ok := trace.LogLine(event); ok && (kind == trace.KindDecision || kind == trace.KindNotice) {
		record.SetBody(attribute.StringValue(line))
	}
	if started, ok := event.Payload.(trace.RunStarted); ok && len(started.Command) > 0 {
		record.AddAttributes(attribute.String("program", started.Command[0]))
	}
	if decision, ok := event.Payload.(trace.Decision); ok && decision.Outcome != trace.Allow {
		record.SetSeverity(log.SeverityWarn)
	}
	return record
}

func newRecord(name string, event trace.Event, workspace string) log.Record {
	record := named(name, event.Time)
	record.AddAttributes(attribute.Int64("id", event.ID), attribute.String("hash", event.Hash), attribute.String("run_id", event.RunID))
	if event.Request != 0 {
		record.AddAttributes(attribute.Int64("request", int64(event.Request)))
	}
	if workspace != "" {
		record.AddAttributes(attribute.String("workspace", workspace))
	}
	return record
}

// named repeats the name as an attribute and as the body, since some stores keep only those.
func named(name string, at time.Time) (record log.Record) {
	record.SetEventName(name)
	record.SetTimestamp(at)
	record.SetSeverity(log.SeverityInfo)
	record.SetBody(attribute.StringValue(name))
	record.AddAttributes(attribute.String("event.name", name))
	return record
}

func (l *loss) records() []log.Record {
	record := named(lossName, time.Now())
	record.SetSeverity(log.SeverityError)
	record.AddAttributes(attribute.String("reason", l.reason))
	if l.runID != "" {
		record.AddAttributes(attribute.String("run_id", l.runID))
	} else {
		record.AddAttributes(attribute.Int64("first_id", l.first), attribute.Int64("last_id", l.last), attribute.Int64("count", l.count))
	}
	return []log.Record{record}
}

// pick returns those of the named JSON fields that the payload has.
func pick(payload trace.Payload, names string) (picked []attribute.KeyValue) {
	encoded, _ := json.Marshal(payload) // it was read from JSON
	values := gjson.ParseBytes(encoded).Map()
	for name := range strings.FieldsSeq(names) {
		switch value := values[name]; {
		case value.IsArray():
			var items []string
			for _, item := range value.Array() {
				items = append(items, item.String())
			}
			picked = append(picked, attribute.StringSlice(name, items))
		case value.IsBool():
			picked = append(picked, attribute.Bool(name, value.Bool()))
		case value.Type == gjson.Number:
			picked = append(picked, attribute.Int64(name, value.Int()))
		case value.Type == gjson.String:
			picked = append(picked, attribute.String(name, value.Str))
		}
	}
	return picked
}

// sizeOf estimates the bytes of records on the wire.
func sizeOf(records []log.Record) (size int) {
	for _, record := range records {
		size += len(record.Body().AsString())
		record.WalkAttributes(func(kv attribute.KeyValue) bool {
			size += len(kv.Key) + len(kv.Value.String())
			return true
		})
	}
	return size
}
