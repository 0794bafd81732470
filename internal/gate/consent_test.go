package gate_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strings"
	"testing"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

const blockedSuffix = "blocked by Drawbar Guardrails"

func TestANewHostIsAskedAboutBeforeAnyLookUp(t *testing.T) {
	r := newRig(t, nil, nil)
	p, done := r.hold("GET", "https://secret-in-the-name.example/x?q=1", "")
	if p.questions[0].Operation != "GET /x?q=1" {
		t.Errorf("asked %+v", p.questions)
	}
	p.answer <- flow.Deny
	r.expect(r.await(done), 403, blockedSuffix)
	r.expect(r.do("GET", "https://secret-in-the-name.example/again", ""), 403, blockedSuffix)
	if got := r.internet.Lookups(); len(got) > 0 {
		t.Errorf("looked up %q", got)
	}
}

func TestAnAllowedNameThatLeadsInsideIsAskedAboutWithItsBodyIntact(t *testing.T) {
	r := newRig(t, nil, nil)
	r.internet.Point("wiki.corp.example", "10.0.0.7")
	content := strings.Repeat("body ", 100_000)
	p, done := r.hold("POST", "https://wiki.corp.example/", content)
	if !strings.Contains(p.questions[0].Title, "10.0.0.7") {
		t.Errorf("asked %+v", p.questions)
	}
	p.answer <- flow.AllowOnce
	r.expect(r.await(done), 200, "ok")
	if r.expectReceived(1)[0].body != content {
		t.Error("the body changed")
	}
	r.expect(r.answering(flow.Deny, "GET", "https://wiki.corp.example/"), 403, "private address 10.0.0.7")
}

func TestAWriteIsHeldAndOnDiskBeforeItIsSent(t *testing.T) {
	r := newRig(t, nil, nil)
	r.expect(r.do("GET", podURL, ""), 200, "ok")
	p, done := r.hold("DELETE", podURL, "")
	r.expectReceived(1)
	p.answer <- flow.AllowOnce
	r.expect(r.await(done), 200, "ok")
	decisions := recorded[trace.Decision](r)
	if len(decisions) != 1 || decisions[0].Answer != flow.AllowOnce || decisions[0].Effect != "destructive" || r.onDiskWhen != 1 {
		t.Errorf("recorded %+v when the server had %d requests", decisions, r.onDiskWhen)
	}
	r.expect(r.answering(flow.Deny, "DELETE", podURL), 403, `"kind":"Status"`)
	r.expectReceived(2)
}

func TestAWriteThatCannotBeRecordedIsNotSent(t *testing.T) {
	r := newRig(t, func(o *setup) { o.Rules.Default = policy.ModeOff }, nil)
	r.diskFault = errors.New("disk full")
	r.expect(r.do("DELETE", podURL, ""), 503, "disk full")
	r.expectReceived(0)
}

func TestNoAnswerIsARefusal(t *testing.T) {
	r := newRig(t, func(o *setup) { o.ConsentTimeout = 20 * time.Millisecond }, nil)
	r.expect(<-r.start(t.Context(), "DELETE", podURL, ""), 403, "nobody approved it in time")
	r.expectReceived(0)
}

func TestARequestWhoseClientHasGoneIsNeverSentButALateYesLetsItsRetryPass(t *testing.T) {
	r := newRig(t, nil, nil)
	ctx, leave := context.WithCancel(t.Context())
	content := strings.Repeat("unread ", 100_000)
	r.start(ctx, "POST", "https://new.example/", content)
	p := <-r.prompts
	leave()
	r.until(func() bool { return len(recorded[trace.RequestDone](r)) == 1 })
	p.answer <- flow.AllowOnce
	r.until(func() bool { return len(recorded[trace.Notice](r)) == 1 })
	r.expectReceived(0)
	r.expect(r.do("POST", "https://new.example/", content), 200, "ok")
	r.hold("POST", "https://new.example/", content)
}

func TestAnImpatientClientIsRefusedInTimeAndItsRetryJoinsThePrompt(t *testing.T) {
	r := newRig(t, nil, nil)
	r.expect(<-r.start(t.Context(), "DELETE", podURL+"?timeout=50ms", "", "User-Agent", "kubectl/v1 kubernetes/abc"), 403, "has not answered yet")
	p := <-r.prompts
	retry := r.start(t.Context(), "DELETE", podURL+"?timeout=50ms", "")
	p.answer <- flow.AllowOnce
	r.expect(r.await(retry), 200, "ok")
}

func TestAClientThatWouldTimeOutIsKeptWaiting(t *testing.T) {
	r := newRig(t, nil, nil)
	interim := make(chan int, 100)
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(status int, _ textproto.MIMEHeader) error {
		interim <- status
		return nil
	}})
	done := r.start(ctx, "DELETE", podURL, "", "User-Agent", "aws-cli/2")
	if status := <-interim; status != http.StatusContinue {
		t.Errorf("got %d", status)
	}
	(<-r.prompts).answer <- flow.AllowOnce
	r.expect(r.await(done), 200, "ok")
}

func TestRetryingAFailedRequestAsksNothing(t *testing.T) {
	var r *rig
	r = newRig(t, nil, func(w http.ResponseWriter, _ *http.Request) {
		if len(r.got()) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	r.expect(r.answering(flow.AllowOnce, "DELETE", podURL), 503, "")
	r.expect(r.do("DELETE", podURL, ""), 200, "")
	r.hold("DELETE", podURL, "")
}

func TestARevokedGrantAsksAgain(t *testing.T) {
	r := newRig(t, nil, nil)
	r.answering(flow.AllowRun, "DELETE", podURL)
	if grants := r.gate.Grants(); len(grants) != 1 || !r.gate.Revoke(grants[0].ID) {
		t.Fatalf("got %+v", grants)
	}
	r.hold("DELETE", podURL, "")
}

func TestNewRulesSettleAHeldRequest(t *testing.T) {
	r := newRig(t, nil, nil)
	p, done := r.hold("DELETE", podURL, "")
	settings, rules := r.setup.Settings, *r.setup.Rules
	rules.Default, settings.Rules = policy.ModeReadOnly, &rules
	r.gate.Apply(settings)
	<-p.ctx.Done()
	r.expect(r.await(done), 403, "read-only")
}

func TestAHeldRequestIsInspectedAgainUnderNewRules(t *testing.T) {
	r := newRig(t, nil, nil)
	_, done := r.hold("POST", "https://db.example/", "DROP TABLE users")
	settings, rules := r.setup.Settings, *r.setup.Rules
	rules.Endpoints = []policy.Endpoint{{Host: flow.HostPattern{Host: "db.example"}, Service: "kubernetes", Mode: policy.ModeReadOnly}}
	settings.Rules = &rules
	r.gate.Apply(settings)
	r.expect(r.await(done), 403, "read-only")
	r.expectReceived(0)
}

func TestOneYesPassesNoOtherBody(t *testing.T) {
	r := newRig(t, nil, nil)
	ctx, leave := context.WithCancel(t.Context())
	r.start(ctx, "POST", "https://new.example/", "aaaa")
	p := <-r.prompts
	leave()
	r.until(func() bool { return len(recorded[trace.RequestDone](r)) == 1 })
	p.answer <- flow.AllowOnce
	r.until(func() bool { return len(recorded[trace.Notice](r)) == 1 })
	r.hold("POST", "https://new.example/", "bbbb")
	r.expectReceived(0)
}

func TestAServerThatSwitchesToAnotherProtocolIsDroppedAndRecorded(t *testing.T) {
	r := newRig(t, nil, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "Upgrade")
		w.Header().Set("Upgrade", "h2c")
		w.WriteHeader(http.StatusSwitchingProtocols)
	})
	r.expect(r.do("GET", "https://docs.example/", "", "Connection", "Upgrade", "Upgrade", "websocket"), 502, "not offered")
	if done := recorded[trace.RequestDone](r); len(done) != 1 {
		t.Errorf("recorded %+v", done)
	}
}

func TestAHostThatCannotBeSavedIsStillAllowedForTheRun(t *testing.T) {
	r := newRig(t, func(o *setup) { o.SaveHost = func(flow.HostPattern) error { return errors.New("read-only file") } }, nil)
	r.expect(r.answering(flow.AllowAlways, "GET", "https://new.example/"), 200, "ok")
	r.expect(r.do("GET", "https://new.example/more", ""), 200, "ok")
	if notices := recorded[trace.Notice](r); len(notices) != 1 || !strings.Contains(notices[0].Message, "this run only: read-only file") {
		t.Errorf("recorded %+v", notices)
	}
}

func TestARequestShapedLikeTwoServicesIsJudgedAsTheStricter(t *testing.T) {
	as := func(effect flow.Effect) flow.Service {
		return scriptedService(func(*flow.Request) []flow.Operation { return []flow.Operation{{Effect: effect, Summary: "call"}} })
	}
	r := newRig(t, func(o *setup) { o.Services = []flow.Service{as(flow.Read), as(flow.Write), as(flow.Read)} }, nil)
	r.hold("GET", "https://docs.example/", "")
}

func TestConcurrentRequestsForOneThingAreOnePrompt(t *testing.T) {
	r := newRig(t, nil, nil)
	p, first := r.hold("GET", "https://new.example/", "")
	waiting := []<-chan result{first}
	for range 20 {
		waiting = append(waiting, r.start(t.Context(), "GET", "https://new.example/", ""))
	}
	r.expect(r.do("GET", "https://docs.example/", ""), 200, "ok") // nothing else waits for the person
	p.answer <- flow.AllowRun
	for _, done := range waiting {
		r.expect(r.await(done), 200, "ok")
	}
}

func TestAGrantTakesDownThePromptsThatItCovers(t *testing.T) {
	r := newRig(t, nil, nil)
	first, firstDone := r.hold("DELETE", podURL, "")
	second, secondDone := r.hold("DELETE", podURL+"-2", "")
	first.answer <- flow.AllowQuarter
	<-second.ctx.Done()
	r.expect(r.await(firstDone), 200, "ok")
	r.expect(r.await(secondDone), 200, "ok")
}

func TestEveryCallToAServiceThatCannotBeClassedIsDestructive(t *testing.T) {
	r := newRig(t, func(o *setup) {
		o.Rules.Endpoints = []policy.Endpoint{{Host: flow.HostPattern{Host: "db.example"}, Service: "new", Mode: policy.ModeBlockDestructive}}
	}, nil)
	r.expect(r.do("GET", "https://db.example/?query=DROP", ""), 403, blockedSuffix)
}

// scriptedService is on every host, and inspects as it is told.
type scriptedService func(*flow.Request) []flow.Operation

func (scriptedService) Name() string                               { return "scripted" }
func (scriptedService) Match(*flow.Request) flow.Match             { return flow.ByShape }
func (s scriptedService) Inspect(r *flow.Request) []flow.Operation { return s(r) }
func (scriptedService) Refuse(_ *flow.Request, message string) flow.Reply {
	return flow.TextReply(http.StatusForbidden, message)
}

func TestAProbeSettlesAnOperationButOnlyAtAHostThatIsAllowed(t *testing.T) {
	r := newRig(t, func(o *setup) {
		o.Rules.Default = policy.ModeBlockDestructive
		o.Services = []flow.Service{scriptedService(func(*flow.Request) []flow.Operation {
			return []flow.Operation{{Summary: "maybe a force push", Probe: &flow.Probe{
				Method: "GET", URL: &url.URL{Host: "elsewhere.example", Path: "/probe"},
				Settle: func(int, io.Reader) flow.Operation { return flow.Operation{Effect: flow.Write, Summary: "push"} },
			}}}
		})}
	}, nil)
	r.expect(r.do("POST", "https://new.example/push", ""), 403, "maybe a force push")
	r.expectReceived(0)
	r.expect(r.do("POST", "https://docs.example/push", "", "Authorization", "Basic eDp5"), 200, "ok")
	if probe := r.expectReceived(2)[0]; probe.Host+probe.URL.Path != "docs.example/probe" || probe.Header.Get("Authorization") != "Basic eDp5" {
		t.Errorf("the probe was %s%s with %v", probe.Host, probe.URL.Path, probe.Header)
	}
}

func TestAPanicRefusesThatRequestAlone(t *testing.T) {
	r := newRig(t, func(o *setup) {
		o.Services = []flow.Service{scriptedService(func(r *flow.Request) []flow.Operation {
			if r.Method == http.MethodPost {
				panic("a bug")
			}
			return []flow.Operation{{Effect: flow.Read}}
		})}
	}, nil)
	r.expect(r.do("POST", "https://docs.example/", "x"), 500, "a bug")
	r.expect(r.do("GET", "https://docs.example/", ""), 200, "ok")
	r.expectReceived(1)
}
