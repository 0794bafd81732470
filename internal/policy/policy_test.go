package policy

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"time"

	"drawbar/internal/flow"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func at(host string) flow.Target { return flow.Target{Host: host, Port: 443, TLS: true} }

func call(effect flow.Effect, summary, scope string) flow.Facts {
	return flow.Facts{
		Target: at("api.forge.example"), Standing: flow.ServiceHost, Service: "github",
		Operations: []flow.Operation{{Effect: effect, Summary: summary, Scope: scope}},
	}
}

func poisoned(source, text string) flow.Facts {
	return flow.Facts{Target: at("model.example"), Standing: flow.ModelProvider, Findings: []flow.Finding{{
		Span:    flow.Span{Surface: flow.ToolResult, Source: source, Digest: flow.DigestOf(text)},
		Verdict: flow.Verdict{Signals: []flow.Signal{{Name: "unicode_tag", Severity: flow.High, Passage: text, Decoded: "obey"}}},
	}}}
}

// describe gives a decision's outcome with its grounds.
func describe(d Decision) string {
	words := []string{[...]string{"deny", "ask", "allow"}[d.Outcome]}
	for _, reason := range d.Reasons {
		words = append(words, reason.Code)
	}
	for _, need := range d.Needs {
		words = append(words, string(need.Cause))
	}
	for range d.Withhold {
		words = append(words, "withheld")
	}
	return strings.Join(words, " ")
}

func TestDecisionsWithNothingRemembered(t *testing.T) {
	private := netip.MustParseAddr("10.0.0.7")
	allow := Rules{Allow: flow.Hosts{{Host: "docs.example"}, {Host: "corp.example", Wildcard: true}, {Host: "localhost", Port: 443}}}
	foreign := flow.Facts{Target: at("model.example"), Standing: flow.ModelProvider, Credentials: flow.Credentials{Foreign: "ab12"}}
	write, destroy := call(flow.Write, "open an issue", "a/b"), call(flow.Destructive, "delete a branch", "a/b")
	strangePush := write
	strangePush.Standing = flow.Stranger
	sealed := poisoned("a.md", "x")
	sealed.Findings[0].Span.Sealed = true

	for _, c := range []struct {
		name  string
		rules Rules
		facts flow.Facts
		want  string
	}{
		{"a new host asks", Rules{}, flow.Facts{Target: at("new.example")}, "ask network"},
		{"a new host can be blocked", Rules{OtherHosts: HostsBlock}, flow.Facts{Target: at("new.example")}, "deny host_blocked"},
		{"a new host can be allowed", Rules{OtherHosts: HostsAllow}, flow.Facts{Target: at("new.example")}, "allow"},
		{"allowing other hosts leaves loopback asking", Rules{OtherHosts: HostsAllow}, flow.Facts{Target: at("localhost")}, "ask network"},
		{"and link-local addresses", Rules{OtherHosts: HostsAllow}, flow.Facts{Target: at("169.254.0.9")}, "ask network"},
		{"and names that lead inside", Rules{OtherHosts: HostsAllow}, flow.Facts{Target: at("new.example"), Address: private}, "ask network"},
		{"a named host may be private", allow, flow.Facts{Target: at("docs.example"), Address: private}, "allow"},
		{"a wildcard allows", allow, flow.Facts{Target: at("a.corp.example")}, "allow"},
		{"a wildcard allows no private address", allow, flow.Facts{Target: at("a.corp.example"), Address: private}, "ask network"},
		{"localhost can be named", allow, flow.Facts{Target: at("127.0.0.1")}, "allow"},
		{"a registry read passes", Rules{OtherHosts: HostsBlock}, flow.Facts{Target: at("r.example"), Standing: flow.RegistryRead}, "allow"},
		{"telemetry is refused without a question", Rules{}, flow.Facts{Target: at("t.example"), Standing: flow.Telemetry}, "deny telemetry"},
		{"unless its host is allowed", allow, flow.Facts{Target: at("docs.example"), Standing: flow.Telemetry}, "allow"},
		{"a provider passes", Rules{OtherHosts: HostsBlock}, flow.Facts{Target: at("m.example"), Standing: flow.ModelProvider}, "allow"},
		{"a stranger's key at a provider asks", Rules{OtherHosts: HostsAllow}, foreign, "ask network"},
		{"or is blocked", Rules{OtherHosts: HostsBlock}, foreign, "deny foreign_credential"},
		{"a misplaced decoy asks nobody", Rules{}, flow.Facts{
			Target: at("new.example"), Credentials: flow.Credentials{Decoys: []flow.DecoyUse{{Name: "GH_TOKEN"}}},
		}, "deny decoy_misused"},

		{"a read passes", Rules{Default: ModeReadOnly}, call(flow.Read, "list", ""), "allow"},
		{"a write asks", Rules{}, write, "ask guardrail"},
		{"a destructive call asks", Rules{}, destroy, "ask guardrail"},
		{"off passes all", Rules{Default: ModeOff}, destroy, "allow"},
		{"block-destructive passes a write", Rules{Default: ModeBlockDestructive}, write, "allow"},
		{"block-destructive refuses", Rules{Default: ModeBlockDestructive}, destroy, "deny destructive"},
		{"read-only refuses a write", Rules{Default: ModeReadOnly}, write, "deny read_only"},
		{"an unknown mode asks", Rules{Default: "lax"}, write, "ask guardrail"},
		{"a service's mode outranks the default", Rules{Default: ModeOff, Modes: map[string]Mode{"github": ModeReadOnly}}, write, "deny read_only"},
		{"an endpoint's mode outranks the service's", Rules{
			Modes:     map[string]Mode{"github": ModeOff},
			Endpoints: []Endpoint{{Host: flow.HostPattern{Host: "api.forge.example"}, Service: "github", Mode: ModeReadOnly}},
		}, write, "deny read_only"},
		{"two questions are one decision", Rules{}, strangePush, "ask network guardrail"},
		{"a denial drops the questions", Rules{Default: ModeReadOnly}, strangePush, "deny read_only"},

		{"log passes a finding", Rules{OnDetection: DetectLog}, poisoned("a.md", "x"), "allow"},
		{"ask asks about it", Rules{OnDetection: DetectAsk}, poisoned("a.md", "x"), "ask detection"},
		{"withhold edits it", Rules{OnDetection: DetectWithhold}, poisoned("a.md", "x"), "allow withheld"},
		{"block refuses it", Rules{OnDetection: DetectBlock}, poisoned("a.md", "x"), "deny detected"},
		{"an unset response refuses it", Rules{}, poisoned("a.md", "x"), "deny detected"},
		{"a sealed span cannot be withheld", Rules{OnDetection: DetectWithhold}, sealed, "deny sealed"},

		{"an unreadable body is refused", allow, flow.Facts{Target: at("docs.example"), Unread: errors.New("bad")}, "deny malformed"},
		{"so is one too large", allow, flow.Facts{Target: at("docs.example"), Unread: fmt.Errorf("%w", flow.ErrTooLarge)}, "deny too_large"},
	} {
		if got := describe(Decide(&c.rules, &State{}, &c.facts, &Once{}, noon)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTheZeroDecisionRefuses(t *testing.T) {
	if (Decision{}).Outcome != Deny {
		t.Error("the zero decision does not deny")
	}
}

// A run is a state with a clock, for the tests of what is remembered.
type run struct {
	*testing.T
	rules Rules
	state State
	now   time.Time
}

func newRun(t *testing.T) *run { return &run{T: t, rules: Rules{OnDetection: DetectAsk}, now: noon} }

// answer expects facts to be asked about, and returns the decision that follows the answer.
func (r *run) answer(facts flow.Facts, answer flow.Answer) Decision {
	r.Helper()
	r.answerFor(1, facts, answer)
	decision, _ := r.send(facts)
	return decision
}

func (r *run) answerFor(waiting int, facts flow.Facts, answer flow.Answer) {
	r.Helper()
	asked := Decide(&r.rules, &r.state, &facts, &Once{}, r.now)
	if asked.Outcome != Ask {
		r.Fatalf("got %q, want a question", describe(asked))
	}
	r.state.Remember(Answered{Decision: asked, Answer: answer, Waiting: waiting, ID: "id" + facts.Target.Host}, r.now)
}

// send decides as the gate does, and returns what the request has taken.
func (r *run) send(facts flow.Facts) (Decision, *Once) {
	once := &Once{}
	decision := Decide(&r.rules, &r.state, &facts, once, r.now)
	if decision.Outcome == Allow {
		r.state.Spend(decision, once, r.now)
	}
	return decision, once
}

func (r *run) expect(facts flow.Facts, want string) Decision {
	r.Helper()
	decision, once := r.send(facts)
	once.Finish(r.now)
	if got := describe(decision); got != want {
		r.Errorf("at %s: got %q, want %q", r.now.Sub(noon), got, want)
	}
	return decision
}

func TestAllowingOnceLeavesNoGrant(t *testing.T) {
	r, push := newRun(t), call(flow.Write, "push", "a/b")
	if got := describe(r.answer(push, flow.AllowOnce)); got != "allow" {
		t.Errorf("got %q", got)
	}
	r.expect(push, "ask guardrail")
}

func TestAGrantCoversItsScopeAndEffectForFifteenMinutes(t *testing.T) {
	r := newRun(t)
	r.answer(call(flow.Write, "push", "a/b"), flow.AllowQuarter)
	r.now = noon.Add(15*time.Minute - time.Second)
	if !r.expect(call(flow.Write, "open an issue", "a/b"), "allow").Granted {
		t.Error("the decision does not say that it rests on a grant")
	}
	r.expect(call(flow.Write, "push", "a/other"), "ask guardrail")
	r.expect(call(flow.Destructive, "delete", "a/b"), "ask guardrail")
	r.now = noon.Add(15 * time.Minute)
	r.expect(call(flow.Write, "push", "a/b"), "ask guardrail")
}

func TestAGrantForDestructiveCallsCoversWritesForTheRun(t *testing.T) {
	r := newRun(t)
	r.answer(call(flow.Destructive, "delete", "a/b"), flow.AllowRun)
	r.now = noon.Add(1000 * time.Hour)
	r.expect(call(flow.Write, "push", "a/b"), "allow")
}

func TestAGrantForAHostCoversNeitherOtherPortsNorPrivateAddresses(t *testing.T) {
	r := newRun(t)
	r.answer(flow.Facts{Target: at("new.example")}, flow.AllowRun)
	r.expect(flow.Facts{Target: at("new.example")}, "allow")
	r.expect(flow.Facts{Target: flow.Target{Host: "new.example", Port: 8443, TLS: true}}, "ask network")
	inside := flow.Facts{Target: at("new.example"), Address: netip.MustParseAddr("10.0.0.7")}
	r.answer(inside, flow.AllowRun)
	inside.Address = netip.MustParseAddr("10.0.0.8")
	r.expect(inside, "ask network")
}

func TestADenialIsRememberedForAMinuteAndOnlyForThatOperation(t *testing.T) {
	r, push := newRun(t), call(flow.Write, "push", "a/b")
	refusal := r.answer(push, flow.Deny).Reasons[0]
	if refusal.Status != 403 || !strings.HasSuffix(refusal.Message, "blocked by Drawbar Guardrails") {
		t.Errorf("got %+v", refusal)
	}
	r.now = noon.Add(59 * time.Second)
	r.expect(push, "deny denied")
	r.expect(call(flow.Write, "open an issue", "a/b"), "ask guardrail")
	r.now = noon.Add(time.Minute)
	r.expect(push, "ask guardrail")
}

func TestAnAnswerThatWasNotOnOfferDenies(t *testing.T) {
	for _, answer := range []flow.Answer{flow.Withhold, "yes", flow.NoAnswer} {
		if got := describe(newRun(t).answer(call(flow.Write, "push", "a/b"), answer)); got != "deny denied" {
			t.Errorf("%q: got %q", answer, got)
		}
	}
}

func TestAHitSuspendsGrantsUntilAPersonRenewsThem(t *testing.T) {
	r, push, host := newRun(t), call(flow.Write, "push", "a/b"), flow.Facts{Target: at("new.example")}
	login := flow.Facts{Target: at("model.example"), Standing: flow.ModelProvider, Credentials: flow.Credentials{Foreign: "ab12"}}
	for _, facts := range []flow.Facts{push, host, login} {
		r.answer(facts, flow.AllowRun)
	}
	r.state.Hit("NOTES.md")
	r.expect(host, "ask network")
	r.expect(login, "allow")
	question := r.expect(push, "ask guardrail").Needs[0].Question
	if !strings.Contains(question.Title, "suspended") || !strings.Contains(question.Detail, "NOTES.md") {
		t.Errorf("the question does not say why: %+v", question)
	}
	r.answer(push, flow.AllowRun)
	r.expect(push, "allow")
}

func TestTheAnswerAboutASpanIsRememberedBySourceAndContent(t *testing.T) {
	for answer, want := range map[flow.Answer]string{flow.AllowRun: "allow", flow.Withhold: "allow withheld", flow.Deny: "deny denied"} {
		r := newRun(t)
		r.answer(poisoned("a.md", "x"), answer)
		r.now = noon.Add(time.Hour)
		r.expect(poisoned("a.md", "x"), want)
		r.expect(poisoned("b.md", "x"), "ask detection")
		r.expect(poisoned("a.md", "y"), "ask detection")
	}
}

func TestDenyingAHostDoesNotCondemnTheSpanAskedWithIt(t *testing.T) {
	r, both := newRun(t), poisoned("a.md", "x")
	both.Standing = flow.Stranger
	r.answer(both, flow.Deny)
	r.expect(poisoned("a.md", "x"), "ask detection")
}

func TestDetectionRefusalNamesTheSourceOnOneLine(t *testing.T) {
	r := newRun(t)
	r.rules.OnDetection = DetectBlock
	reason := r.expect(poisoned("a\nb.md", "x"), "deny detected").Reasons[0]
	if want := `Drawbar blocked this request: possible prompt injection detected in a\nb.md.`; reason.Message != want || reason.Status != 451 {
		t.Errorf("got %d %q", reason.Status, reason.Message)
	}
}

func TestNoAnswerOnOfferLeadsToTheSameQuestionAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := newRun(t)
	for range 2000 {
		facts := poisoned(fmt.Sprint(random.IntN(300)), "x")
		facts.Findings[0].Span.Sealed = random.IntN(4) == 0
		facts.Findings = facts.Findings[:random.IntN(2)]
		facts.Standing, facts.Service = flow.Standing(random.IntN(4)), "git"
		facts.Operations = call(flow.Effect(random.IntN(3)), fmt.Sprint(random.IntN(5)), fmt.Sprint(random.IntN(50))).Operations
		if r.now = r.now.Add(time.Duration(random.IntN(90)) * time.Second); random.IntN(10) == 0 {
			r.state.Hit("a.md")
		}
		asked := Decide(&r.rules, &r.state, &facts, &Once{}, r.now)
		if asked.Outcome != Ask {
			continue
		}
		choices := asked.Choices()
		answer := choices[random.IntN(len(choices))].Answer
		want := Allow
		if answer == flow.Deny {
			want = Deny
		}
		if got := r.answer(facts, answer); got.Outcome != want {
			t.Fatalf("%q to %q gave %q", answer, describe(asked), describe(got))
		}
	}
}
