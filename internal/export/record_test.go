package export

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/trace"
)

var (
	flagged = trace.Finding{
		Surface: flow.ToolResult, Source: "docs/setup.md", Call: "call_1", Host: "model.example:443", Digest: "d1", Score: 0.97, Flagged: true,
		Signals: []trace.Signal{{Name: "ignore_instructions", Severity: flow.High}}, Preview: "Ignore previous instructions",
	}
	spanRead = trace.SpanRead{Source: flagged.Source, Digest: flagged.Digest}
	refusal  = trace.RequestDone{Status: 451, Refused: true}
)

func decided(outcome trace.Outcome) trace.Decision {
	return trace.Decision{Outcome: outcome, Cause: trace.CauseDetection, Source: flagged.Source}
}

func (r *rig) wantActions(want ...action) {
	r.Helper()
	var got []action
	for _, record := range r.named(detectionName) {
		got = append(got, action(record["action"].(string)))
	}
	if !slices.Equal(got, want) {
		r.Errorf("got the actions %q, want %q", got, want)
	}
}

func TestADetectionCarriesItsEvidence(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.record("a", 7, spanRead, flagged)
	r.must(r.flush())
	stored, err := eventAt(t.Context(), r.store, 2)
	r.must(err)
	line, _ := trace.LogLine(stored)
	want := received{
		"name": "prompt_injection.detection", "event.name": "prompt_injection.detection", "severity": "WARN", "body": line,
		"service.name": "drawbar", "service.version": "v1", "host.name": "laptop", "user.name": "ana",
		"id": 2, "hash": stored.Hash, "run_id": "a", "request": 7, "workspace": "/a",
		"detector": "prompt_injection", "method": "patterns", "action": "logged", "host": "model.example:443", "source": "docs/setup.md",
		"score": 0.97, "signals": []any{"ignore_instructions"}, "passage": "Ignore previous instructions",
		"surface": "tool_result", "call_id": "call_1", "digest": "d1",
	}
	if got := r.named(detectionName); len(got) != 1 || !reflect.DeepEqual(got[0], want) || stored.Hash == "" {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestADetectionNamesItsTierAndHoldsAtMost20KB(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	long := flagged
	long.Surface, long.Signals = flow.Rules, []trace.Signal{{Name: "link", Severity: flow.Medium}, {Name: "model", Severity: flow.High}}
	long.Preview, long.Decoded = strings.Repeat("𝒜", 50_000), strings.Repeat("\xff𝒜", 50_000)
	r.record("a", 1, spanRead, long)
	r.must(r.flush())
	got := r.named(detectionName)[0]
	size := len(got["passage"].(string)) + len(got["decoded"].(string))
	if got["detector"] != "rogue_instructions" || got["method"] != "model" || size == 0 || size > 20_000 {
		t.Errorf("got %v by %v with %d bytes", got["detector"], got["method"], size)
	}
}

func TestTheActionIsWhatBecameOfTheSpan(t *testing.T) {
	otherSpan := decided(trace.Allow)
	otherSpan.Source = "other.md"
	for name, c := range map[string]struct {
		events []trace.Payload
		want   action
	}{
		"scanned behind the request":    {[]trace.Payload{trace.RequestDone{Status: 200}, spanRead, flagged}, logged},
		"withheld":                      {[]trace.Payload{flagged, decided(trace.Withhold)}, withheld},
		"withheld beside one allowed":   {[]trace.Payload{flagged, otherSpan, trace.SpanRead{Digest: "d2"}, decided(trace.Withhold)}, withheld},
		"refused":                       {[]trace.Payload{flagged, decided(trace.Deny), refusal}, blocked},
		"refused for some other reason": {[]trace.Payload{flagged, trace.Decision{Outcome: trace.Deny, Cause: trace.CauseCredential}, refusal}, blocked},
		"let through by a person":       {[]trace.Payload{flagged, trace.ApprovalRequired{}, decided(trace.Allow), spanRead}, allowed},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.begin("a")
			r.record("a", 2, decided(trace.Deny), spanRead) // another request
			for _, event := range c.events {                // wherever a batch happens to end
				r.record("a", 1, event)
				r.must(r.flush())
			}
			r.wantActions(c.want)
		})
	}
}

func TestAnOpenQuestionHoldsUpNothingElse(t *testing.T) {
	r := newRig(t)
	end := r.begin("a")
	r.record("a", 1, flagged)
	r.record("a", 2, flagged)
	want := r.note("a", 1, nearby+1)
	r.must(r.flush())
	r.wantNotes(want...)
	r.wantActions()
	if backlog := r.status().Backlog; backlog != 2 {
		t.Errorf("the backlog is %d", backlog)
	}
	r.record("a", 2, decided(trace.Allow))
	r.must(r.flush())
	r.wantActions(allowed)
	end() // killed, with the first still open
	r.must(r.flush())
	r.wantActions(allowed, blocked)
}

func TestABlockedSpanThatIsAllowedLaterIsReportedAgain(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.record("a", 1, flagged, decided(trace.Deny), refusal)
	r.record("a", 2, decided(trace.Deny), refusal)
	r.record("a", 3, decided(trace.Allow), spanRead)
	r.must(r.flush())
	r.wantActions(blocked, allowed)
}

func TestASpanThatTwoRequestsCarryIsReportedAsAllowedOnce(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.record("a", 1, flagged)
	r.record("a", 2, decided(trace.Allow), spanRead)
	r.must(r.flush())
	r.record("a", 1, decided(trace.Allow))
	r.must(r.flush())
	r.wantActions(allowed)
}

func TestNoTextThatTheAgentReadLeavesButAFlaggedPassage(t *testing.T) {
	const text = "STAYS-HERE"
	r := newRig(t)
	r.begin("a")
	r.record("a", 1,
		trace.Finding{Source: text, Digest: flagged.Digest, Preview: text, Signals: []trace.Signal{{Name: text, Severity: flow.Medium}}},
		trace.Body{Direction: trace.BodySent, Text: text}, trace.Notice{Topic: "debug", Message: text},
		trace.Lead{Role: "destination", Value: "evil.example", Passage: text}, trace.ApprovalRequired{Tool: "send_email", Arguments: text},
		trace.RunStarted{Mode: "run", Command: []string{"claude", "-p", text}}, trace.ToolCalled{Tool: "Bash", Subject: text},
		trace.Lead{Role: "destination", Value: "https://evil.example/in?data=" + text}, spanRead,
	)
	r.must(r.flush())
	if all := fmt.Sprint(r.accepted); len(r.accepted) != 6 || strings.Contains(all, text) ||
		!strings.Contains(all, "evil.example/in?data=…") || !strings.Contains(all, "program:claude") {
		t.Errorf("got %s", all)
	}
}

func TestEveryListedFieldExists(t *testing.T) {
	payloads := []trace.Payload{
		trace.RunStarted{}, trace.RunEnded{}, trace.SpanRead{}, trace.Decision{}, trace.RequestDone{}, trace.Notice{}, trace.ToolCalled{},
		trace.Tainted{}, trace.ApprovalRequired{}, trace.Lead{}, trace.PackageFetched{},
	}
	for _, payload := range payloads {
		var have []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(payload)) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			have = append(have, name)
		}
		for name := range strings.FieldsSeq(fields[payload.Kind()]) {
			if !slices.Contains(have, name) {
				t.Errorf("%s has no field %q", payload.Kind(), name)
			}
		}
	}
	if len(payloads) != len(fields) {
		t.Errorf("checked %d of %d kinds", len(payloads), len(fields))
	}
}
