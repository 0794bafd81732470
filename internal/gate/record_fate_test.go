package gate_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/service/kube"
	"drawbar/internal/trace"
)

// twice is a service in which each request does two things.
type twice struct{ kube.Service }

func (s twice) Inspect(r *flow.Request) []flow.Operation {
	return slices.Repeat(s.Service.Inspect(r), 2)
}

func TestAWriteThatCannotBeRecordedIsLaterRecordedAsRefused(t *testing.T) {
	r := newRig(t, func(o *setup) { o.Services = []flow.Service{twice{}} }, nil)
	r.diskFault = errors.New("disk full")
	r.expect(r.answering(flow.AllowRun, "DELETE", podURL), 503, "disk full")
	if done := r.summaries(1)[0]; !done.Refused || done.Reason != "failed" || done.Approval != (trace.Approval{}) {
		t.Errorf("recorded %+v", done)
	}
	if allowed, acts := recorded[trace.Decision](r), recorded[trace.Tainted](r); len(allowed)+len(acts) > 0 {
		t.Errorf("recorded %+v and %+v", allowed, acts)
	}
	r.diskFault = nil
	r.expect(r.do("DELETE", podURL, ""), 200, "ok")
	if allowed, acts := recorded[trace.Decision](r), recorded[trace.Tainted](r); len(allowed) != 2 || len(acts) != 1 {
		t.Errorf("with room again, recorded %+v and %+v", allowed, acts)
	}
}

func TestACallThatCannotBeRecordedIsNotLaterRecordedAsAllowed(t *testing.T) {
	c := newChat(t, nil)
	c.readBoth()
	c.diskFault = errors.New("disk full")
	p, done := c.asks("send_email", toEve)
	p.answer <- flow.AllowOnce
	c.expect(c.await(done), 200, "disk full")
	if allowed := recorded[trace.Decision](c.rig); len(allowed) > 0 {
		t.Errorf("recorded %+v", allowed)
	}
}

func TestAWriteThatBrokeOnItsWayStillSaysWhoLetItGo(t *testing.T) {
	r := newRig(t, nil, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.expect(r.answering(flow.AllowOnce, "DELETE", podURL), 502, "")
	if done := r.summaries(1)[0]; done.Refused || done.Reason != "approved" || done.Approval != byAna || done.Error == "" {
		t.Errorf("recorded %+v", done)
	}
}

func TestALateAnswerAboutFlaggedTextIsRecordedOnceWithItsPerson(t *testing.T) {
	for answer, want := range map[flow.Answer]trace.Outcome{flow.AllowRun: trace.Allow, flow.Withhold: trace.Withhold} {
		r := newRig(t, onDetection(policy.DetectAsk), nil)
		ctx, leave := context.WithCancel(t.Context())
		r.start(ctx, "POST", modelURL, conversation(poison))
		p := <-r.prompts
		leave()
		r.summaries(1)
		p.answer <- answer
		r.until(func() bool { return len(recorded[trace.Notice](r)) == 1 })
		r.expect(r.do("POST", modelURL, conversation(poison)), 200, "ok")
		r.expect(r.do("POST", modelURL, conversation(poison, "clean")), 200, "ok")
		got := recorded[trace.Decision](r)[1:] // after the refusal of the first try
		if len(got) != 1 || got[0].Outcome != want || got[0].Source != "f0.md" || got[0].Answer != answer || got[0].By+got[0].DeniedBy != "ana" {
			t.Errorf("%s: recorded %+v", answer, got)
		}
	}
}

// numbered notes which requests have a decision about flagged text.
type numbered struct {
	*rig
	decided sync.Map
}

func (n *numbered) Record(request uint64, payload trace.Payload) {
	if d, ok := payload.(trace.Decision); ok && d.Cause == trace.CauseDetection {
		n.decided.Store(request, d.Outcome)
	}
	n.rig.Record(request, payload)
}

func TestTheRequestThatHasAFindingTellsItsFateThoughAnotherOvertakesIt(t *testing.T) {
	var stalled atomic.Bool
	found, overtaken, events := make(chan struct{}), make(chan struct{}), new(numbered)
	r := newRig(t, func(o *setup) {
		o.Rules.OnDetection = policy.DetectWithhold
		events.rig, o.Recorder = o.Recorder.(*rig), events
		o.Trusted = func(string) bool {
			if !stalled.Swap(true) {
				close(found)
				<-overtaken
			}
			return false
		}
	}, nil)
	first := r.start(t.Context(), "POST", modelURL, conversation(poison))
	<-found
	r.expect(r.do("POST", modelURL, conversation(poison)), 200, "ok")
	close(overtaken)
	r.expect(r.await(first), 200, "ok")
	if outcome, _ := events.decided.Load(uint64(1)); outcome != trace.Withhold {
		t.Errorf("the first request's outcome is %v", outcome)
	}
}
