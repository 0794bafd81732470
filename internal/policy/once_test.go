package policy

import (
	"strings"
	"testing"
	"time"

	"drawbar/internal/flow"
)

func TestOneYesCoversTheIdenticalRequestsThatWereWaitingUpToALimit(t *testing.T) {
	for waiting, want := range map[int]int{3: 3, 500: maxMerged} {
		r, push := newRun(t), call(flow.Write, "push", "a/b")
		r.answerFor(waiting, push, flow.AllowOnce)
		for range want {
			r.expect(push, "allow")
		}
		r.expect(push, "ask guardrail")
	}
}

func TestALateYesWaitsForExactlyTheRequestThatWasShown(t *testing.T) {
	r, push := newRun(t), call(flow.Write, "push", "a/b")
	otherDetail, otherBody := call(flow.Write, "push", "a/b"), push
	otherDetail.Operations[0].Detail, otherBody.Content = "another commit", flow.DigestOf("other")
	r.answerFor(0, push, flow.AllowOnce)
	r.expect(otherDetail, "ask guardrail")
	r.expect(otherBody, "ask guardrail")
	r.now = noon.Add(ticketLength - time.Second)
	r.expect(push, "allow")

	r.answerFor(0, push, flow.AllowOnce)
	r.now = r.now.Add(ticketLength)
	r.expect(push, "ask guardrail")

	r.answerFor(0, push, flow.AllowOnce)
	r.state.Hit("a.md")
	r.expect(push, "ask guardrail")
}

func TestAFailedRequestMayBeRetriedAFewTimes(t *testing.T) {
	r, push := newRun(t), call(flow.Write, "push", "a/b")
	r.answerFor(1, push, flow.AllowOnce)
	attempts := 0
	for decision, once := r.send(push); decision.Outcome == Allow && attempts < 100; decision, once = r.send(push) {
		attempts++
		r.state.Retry(once, r.now)
	}
	if attempts != 1+maxRetries {
		t.Errorf("%d attempts passed", attempts)
	}
}

func TestAStrangerCannotEarnMoreRequestsByFailing(t *testing.T) {
	r, host := newRun(t), flow.Facts{Target: at("new.example")}
	r.answerFor(1, host, flow.AllowOnce)
	_, once := r.send(host)
	r.state.Retry(once, r.now)
	r.expect(host, "ask network")
}

func part(effect flow.Effect, summary, series string, last bool) flow.Facts {
	facts := call(effect, summary, "shop")
	facts.Operations[0].Series, facts.Operations[0].Last = series, last
	return facts
}

func TestOneYesCoversASeriesUntilItsLastRequest(t *testing.T) {
	r, first := newRun(t), part(flow.Write, "part 1", "the upload of a", false)
	if detail := r.expect(first, "ask guardrail").Needs[0].Question.Detail; !strings.Contains(detail, "the rest of the upload of a") {
		t.Errorf("the question says %q", detail)
	}
	r.answer(first, flow.AllowOnce)
	r.expect(part(flow.Write, "part 2", "the upload of a", false), "allow")
	r.expect(part(flow.Write, "part 1", "the upload of b", false), "ask guardrail")
	r.expect(part(flow.Destructive, "wipe", "the upload of a", false), "ask guardrail")
	r.expect(part(flow.Write, "complete", "the upload of a", true), "allow")
	r.expect(part(flow.Write, "part 3", "the upload of a", false), "ask guardrail")
}

func TestASeriesEndsWhenIdleButNotDuringALongRequest(t *testing.T) {
	r, next := newRun(t), part(flow.Write, "part 2", "the upload", false)
	r.answerFor(1, part(flow.Write, "part 1", "the upload", false), flow.AllowOnce)
	_, long := r.send(part(flow.Write, "part 1", "the upload", false))
	r.now = noon.Add(10 * time.Minute)
	r.expect(next, "allow")
	long.Finish(r.now)
	r.now = r.now.Add(seriesIdle)
	r.expect(next, "ask guardrail")

	r.answer(next, flow.AllowOnce) // and never finished
	r.now = r.now.Add(seriesLength)
	r.expect(next, "ask guardrail")
}

func TestOneNoCoversASeries(t *testing.T) {
	r := newRun(t)
	r.answer(part(flow.Write, "part 1", "the upload", false), flow.Deny)
	r.expect(part(flow.Write, "part 2", "the upload", false), "deny denied")
	r.expect(call(flow.Write, "something else", "shop"), "ask guardrail")
}

func TestGrantsAreListedUntilRevokedOrRunOut(t *testing.T) {
	r, push, host := newRun(t), call(flow.Write, "push", "a/b"), flow.Facts{Target: at("new.example")}
	r.answer(push, flow.AllowRun)
	r.answer(host, flow.AllowQuarter)
	grants := r.state.Grants(r.now)
	if len(grants) != 2 || grants[0].Covers != "writes to a/b at api.forge.example" || !grants[0].Until.IsZero() {
		t.Fatalf("got %+v", grants)
	}
	if _, ok := r.state.Revoke(grants[0].ID); !ok {
		t.Error("the grant was not found")
	}
	r.expect(push, "ask guardrail")
	r.expect(host, "allow")
	if left := r.state.Grants(noon.Add(grantLength)); len(left) > 0 {
		t.Errorf("left %+v", left)
	}
}
