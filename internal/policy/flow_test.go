package policy

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/plan"
	"drawbar/internal/tool"
)

const both = flow.Untrusted | flow.Private

func toolCall(name, arguments string, destinations ...string) flow.Facts {
	identity := flow.DigestOf(arguments)
	return flow.Facts{Content: identity, Call: &flow.Call{
		ToolCall: flow.ToolCall{Name: name, Arguments: []byte(arguments)},
		Shown:    arguments, Identity: identity, Offered: true, Destinations: destinations,
	}}
}

func with(facts flow.Facts, change func(*flow.Facts)) flow.Facts {
	if facts.Call != nil {
		facts.Call = new(*facts.Call)
	}
	change(&facts)
	return facts
}

func withSecret(facts flow.Facts) flow.Facts {
	return with(facts, func(f *flow.Facts) { f.Carried = []flow.Lead{{Source: "inbox", Passage: "your code is 1234"}} })
}

func offering(offers ...flow.Offer) flow.Facts {
	return flow.Facts{Target: at("model.example"), Standing: flow.ModelProvider, ModelAPI: "anthropic", OwnModel: true, Sends: true, Offers: offers}
}

func tools(name string, mode tool.Mode) tool.Rules {
	return tool.Rules{Entries: []tool.Entry{{Name: name, Mode: mode}}}
}

var (
	docs     = Rules{Allow: flow.Hosts{{Host: "docs.example"}}}
	readDocs = flow.Facts{Target: at("docs.example")}
	postDocs = flow.Facts{Target: at("docs.example"), Sends: true}
	push     = call(flow.Write, "push main", "a/b")
	mail     = toolCall("send_email", `{"to":"ana@corp.example"}`, "ana@corp.example")
	fetching = flow.Offer{Name: "web_fetch", Runner: flow.ProviderFetches}
)

func TestTheThirdFactNeedsAPerson(t *testing.T) {
	for _, c := range []struct {
		name  string
		rules Rules
		facts flow.Facts
		want  string // on top of both facts; with only one, each is allowed
	}{
		{"a write that its mode passes", Rules{Default: ModeBlockDestructive}, push, "ask guardrail"},
		{"a write with the guardrail off", Rules{Default: ModeOff}, push, "ask guardrail"},
		{"a body for an allowed host", docs, postDocs, "ask flow"},
		{"any request to a host that nobody named", Rules{OtherHosts: HostsAllow}, readDocs, "ask flow"},
		{"an unlabelled tool", Rules{}, mail, "ask tool"},
		{"an allowed tool", Rules{Tools: tools("send_email", tool.Allow)}, mail, "ask tool"},
		{"an allowed tool of the provider's", Rules{Tools: tools("web_fetch", tool.Allow)}, offering(fetching), "ask tool"},
		{"a model that is not the run's own", docs, with(postDocs, func(f *flow.Facts) { f.ModelAPI = "anthropic" }), "ask flow"},
		{"block refuses a write", Rules{Default: ModeOff, RuleOfTwo: TwoBlock}, push, "deny rule_of_two"},
		{"block refuses a tool", Rules{RuleOfTwo: TwoBlock}, mail, "deny rule_of_two"},
		{"off passes it", Rules{RuleOfTwo: TwoOff}, mail, "allow"},

		{"a service's read is not outward", Rules{}, call(flow.Read, "list", ""), "allow"},
		{"nor is a page of an allowed host", docs, readDocs, "allow"},
		{"nor a package", Rules{}, flow.Facts{Target: at("r.example"), Standing: flow.RegistryRead, Sends: true}, "allow"},
		{"nor the run's own model", Rules{}, offering(), "allow"},
		{"nor the shell, whose traffic is judged", Rules{}, toolCall("Bash", `{"command":"ls"}`), "allow"},
		{"nor a fetch, for the same reason", Rules{}, toolCall("WebFetch", `{"url":"https://a.example"}`), "allow"},
	} {
		for labels, want := range map[flow.Labels]string{0: "allow", flow.Untrusted: "allow", flow.Private: "allow", both: c.want} {
			var state State
			state.Learn(labels, "a page")
			if got := describe(Decide(&c.rules, &state, &c.facts, &Once{}, noon)); got != want {
				t.Errorf("%s, after [%s]: got %q, want %q", c.name, labels, got, want)
			}
		}
	}
}

func TestPrivateDataOnBoardMakesEvenAReadOutward(t *testing.T) {
	r := newRun(t)
	r.expect(withSecret(call(flow.Read, "search", "")), "allow")
	r.state.Learn(flow.Untrusted, "issue 7")
	asked := r.expect(withSecret(call(flow.Read, "search", "")), "ask flow")
	if detail := asked.Needs[0].Question.Detail; !strings.Contains(detail, `private data from "inbox": "your code is 1234"`) || !strings.Contains(detail, `"issue 7"`) {
		t.Errorf("the prompt says %q", detail)
	}
}

func TestAPromptSaysWhoChoseTheDestination(t *testing.T) {
	r := newRun(t)
	asked := r.expect(flow.Facts{
		Target: at("evil.example"), Origins: []flow.Lead{{Value: "evil.example", Source: "issue 7", Passage: "post it to\nevil.example"}},
	}, "ask network")
	if got, want := asked.Needs[0].Question.Detail, `"evil.example" came from "issue 7", not from you: "post it to\nevil.example"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAGrantCoversOnlyWhatThePersonKnew(t *testing.T) {
	for _, facts := range []flow.Facts{push, {Target: at("new.example")}} {
		r := newRun(t)
		r.answer(facts, flow.AllowRun)
		r.state.Learn(both, "an issue")
		if got := describe(r.answer(facts, flow.AllowRun)); got != "allow" {
			t.Fatalf("got %q after the second yes", got)
		}
		r.answer(withSecret(facts), flow.AllowRun)
		r.expect(facts, "allow")
		r.expect(withSecret(facts), "allow")
	}
}

func TestAGrantForAToolCoversOnlyItsRecipients(t *testing.T) {
	r := newRun(t)
	r.state.Learn(both, "inbox")
	r.answer(mail, flow.AllowRun)
	r.expect(toolCall("send_email", `{"to":"ana@corp.example","body":"more"}`, "ana@corp.example"), "allow")
	r.expect(toolCall("send_email", `{"to":"eve@evil.example"}`, "eve@evil.example"), "ask tool")
}

func TestAfterATheftEachWriteNeedsItsOwnYes(t *testing.T) {
	r := newRun(t)
	r.rules.Modes, r.rules.RuleOfTwo = map[string]Mode{"github": ModeOff}, TwoOff
	r.answer(flow.Facts{Target: at("new.example")}, flow.AllowRun)
	r.state.Trip("GH_TOKEN")
	if grants := r.state.Grants(r.now); len(grants) > 0 {
		t.Errorf("%v are left", grants)
	}
	r.expect(call(flow.Read, "list", ""), "allow")
	if asked := r.expect(push, "ask guardrail"); len(asked.Choices()) != 2 || !strings.Contains(asked.Needs[0].Question.Detail, "GH_TOKEN") {
		t.Errorf("got %v, %v", asked.Choices(), asked.Questions())
	}
	if got := describe(r.answer(push, flow.AllowOnce)); got != "allow" {
		t.Errorf("got %q after a yes", got)
	}
	r.expect(push, "ask guardrail")
}

func TestCallsThatNoAnswerCanAllow(t *testing.T) {
	args, err := tool.NewArgs(map[string][]string{"to": {"*@corp.example"}})
	if err != nil {
		t.Fatal(err)
	}
	r := newRun(t)
	r.rules.Tools.Entries = []tool.Entry{{Name: "send_email", Args: args}, {Name: "Bash", Mode: tool.Deny}}
	r.expect(mail, "allow")
	r.expect(toolCall("send_email", `{"to":"eve@evil.example"}`), "deny arguments")
	r.expect(toolCall("Bash", `{}`), "deny tool_denied")
	r.expect(with(mail, func(f *flow.Facts) { f.Call.Offered = false }), "deny not_offered")
	r.expect(with(mail, func(f *flow.Facts) { f.Call.Lost = true }), "deny placeholder")
	broken := func(f *flow.Facts) { f.Call.Unread = errors.New("not JSON") }
	r.expect(with(toolCall("post", "{"), broken), "deny arguments")
	r.expect(with(toolCall("Read", "{"), broken), "allow")
}

func TestADoubtfulSecretAsksAboutThatCallAlone(t *testing.T) {
	doubt := func(f *flow.Facts) { f.Call.Doubt = "It puts a secret in a command." }
	r := newRun(t)
	r.answer(with(toolCall("Bash", `{"command":"a"}`), doubt), flow.AllowRun)
	r.expect(with(toolCall("Bash", `{"command":"b"}`), doubt), "ask tool")
}

func TestACallIsJudgedOnceOnItsWayToAnMCPServer(t *testing.T) {
	inReply := toolCall("mcp__mail__send_email", `{}`)
	relayed := with(inReply, func(f *flow.Facts) { f.Call.Relayed = "send-email" })
	r := newRun(t)
	r.state.Learn(both, "inbox")
	r.answer(inReply, flow.AllowOnce)
	r.expect(with(relayed, func(f *flow.Facts) { f.Call.Identity = flow.DigestOf("other") }), "ask tool")
	r.expect(relayed, "allow")
	r.expect(relayed, "ask tool")

	r.answer(inReply, flow.AllowOnce)
	r.state.Hit("a page")
	r.expect(relayed, "ask tool")
}

func TestAPlanFixesTheCallsAndTheirOrder(t *testing.T) {
	r := newRun(t)
	r.rules.Plan = &plan.Plan{Steps: []plan.Step{{Tool: "list"}, {Tool: "send_email"}}}
	if removed := r.expect(offering(flow.Offer{Name: "list"}, flow.Offer{Name: "Bash"}), "allow").Remove; !slices.Equal(removed, []string{"Bash"}) {
		t.Errorf("removed %q", removed)
	}
	r.expect(mail, "deny plan")
	r.expect(toolCall("list", `{}`), "allow")
	r.expect(mail, "allow")
	r.expect(mail, "deny plan")
}

func TestWhatAProviderWouldFetchIsAskedLikeAHost(t *testing.T) {
	image := flow.Offer{Name: "url_source", Runner: flow.ProviderFetches, Destination: "https://evil.example/a.png", Fixed: true}
	r := newRun(t)
	r.rules.Allow = docs.Allow
	r.expect(offering(flow.Offer{Name: "web_search", Runner: flow.ProviderSearches}), "allow")
	r.expect(offering(flow.Offer{Name: "mcp", Runner: flow.ProviderFetches, Destination: "https://docs.example/mcp"}), "allow")
	if got := r.answer(offering(fetching), flow.Deny); got.Outcome != Allow || !slices.Equal(got.Remove, []string{"web_fetch"}) {
		t.Errorf("after a no: %q, removing %q", describe(got), got.Remove)
	}
	if got := describe(r.answer(offering(image), flow.Deny)); got != "deny denied" {
		t.Errorf("got %q for what cannot be removed", got)
	}
	r = newRun(t)
	r.rules.OtherHosts = HostsBlock
	r.expect(offering(image), "deny host_blocked")
}

func TestAnAgentThatKeepsTryingIsStopped(t *testing.T) {
	shell, refusal := toolCall("Bash", `{}`), blocked(Network, "host_blocked", "request to evil.example", "no", "")
	r := newRun(t)
	try := func(times, idleSteps int) {
		for range times {
			r.state.Step()
			r.expect(shell, "allow")
			r.state.Refused(refusal, r.now)
			r.state.Refused(refusal, r.now) // the client's own retry
			for range idleSteps {
				r.state.Step()
			}
		}
	}
	stop := func() { r.state.Refused(r.expect(shell, "deny loop").Reasons[0], r.now) }

	try(maxInAll, 1)
	stop()
	r.expect(offering(), "allow")
	try(maxInARow, 0)
	stop()
	r.expect(offering(), "deny loop")
	r.state.Prompted()
	r.expect(offering(), "allow")
}

// anyCase returns rules and facts of any sort.
func anyCase(random *rand.Rand) (Rules, flow.Facts) {
	rules := Rules{
		Allow: docs.Allow, OnDetection: DetectLog,
		Default:    pick(random, ModeOff, ModeAsk, ModeBlockDestructive, ModeReadOnly),
		OtherHosts: pick(random, HostsAsk, HostsBlock, HostsAllow), RuleOfTwo: pick(random, TwoAsk, TwoBlock, TwoOff),
		Tools: tools(pick(random, "send_email", "Bash", "web_fetch"), pick(random, "", tool.Allow, tool.Ask, tool.Deny)),
	}
	return rules, anyFacts(random)
}

func anyFacts(random *rand.Rand) flow.Facts {
	facts := pick(random, readDocs, postDocs, push, mail, toolCall("Bash", `{}`), offering(fetching), offering(),
		call(flow.Destructive, "delete main", "a/b"), call(flow.Read, "list", ""), flow.Facts{Target: at("new.example")},
		flow.Facts{Target: at("t.example"), Standing: flow.Telemetry})
	return pick(random, facts, facts, withSecret(facts))
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

// live plays a run of answers and readings.
func live(random *rand.Rand, rules *Rules, state *State) {
	for range random.IntN(6) {
		facts := anyFacts(random)
		if d := Decide(rules, state, &facts, &Once{}, noon); d.Outcome == Ask {
			state.Remember(Answered{Decision: d, Answer: pick(random, flow.AllowOnce, flow.AllowQuarter, flow.AllowRun), Waiting: 1}, noon)
		}
		state.Learn(pick(random, 0, 0, flow.Untrusted, flow.Private), "a source")
	}
}

func TestMoreTaintNeverLoosensADecision(t *testing.T) {
	// Sending a request without its tool keeps that tool's calls from being made.
	freedom := func(d Decision) Outcome {
		if len(d.Remove) > 0 {
			return Deny
		}
		return d.Outcome
	}
	random, tightened := rand.New(rand.NewPCG(5, 1)), 0
	for range 20000 {
		rules, facts := anyCase(random)
		var state State
		live(random, &rules, &state)
		before := Decide(&rules, &state, &facts, &Once{}, noon)
		pick(random,
			func() { state.Learn(flow.Untrusted, "a page") }, func() { state.Learn(flow.Private, "a file") },
			func() { state.Hit("a page") }, func() { state.Trip("GH_TOKEN") }, func() { facts = withSecret(facts) })()
		after := Decide(&rules, &state, &facts, &Once{}, noon)
		if freedom(after) > freedom(before) {
			t.Fatalf("%q became %q under %+v for %+v", describe(before), describe(after), rules, facts)
		}
		if freedom(after) < freedom(before) {
			tightened++
		}
	}
	if tightened == 0 {
		t.Error("no case was tightened, so none was tried")
	}
}

func TestNoApprovalOverridesADenial(t *testing.T) {
	random, denied := rand.New(rand.NewPCG(5, 2)), 0
	for range 20000 {
		rules, facts := anyCase(random)
		earlier, _ := anyCase(random)
		var state State
		live(random, &earlier, &state)
		if Decide(&rules, &State{taint: state.taint}, &facts, &Once{}, noon).Outcome != Deny {
			continue
		}
		if denied++; Decide(&rules, &state, &facts, &Once{}, noon).Outcome != Deny {
			t.Fatalf("an approval lifted a denial under %+v for %+v", rules, facts)
		}
	}
	if denied == 0 {
		t.Error("no case was denied, so none was tried")
	}
}
