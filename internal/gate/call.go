package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/provenance"
	"drawbar/internal/redact"
	"drawbar/internal/tool"
	"drawbar/internal/trace"
)

// A verdict is what becomes of a tool call.
type verdict struct {
	refusal   string // "" lets it through
	arguments []byte // to run it with, if not its own
}

// judgeCall takes a call from the model's reply to parent through the steps that a request takes.
func (g *Gate) judgeCall(parent *exchange, call flow.ToolCall) verdict {
	x := &exchange{id: parent.id, ctx: parent.ctx, request: parent.request, settings: g.settings.Load()}
	restored := g.inspectCall(x, call)
	x.facts.Call.Offered = parent.turn.Offered(call.Name)
	decision := g.settle(x)
	if decision.Outcome != policy.Allow {
		return verdict{refusal: g.refuseInWords(x, decision.Reasons)}
	}
	if err := g.passCall(x, decision); err != nil {
		return verdict{refusal: plain.Line("Drawbar stopped this tool call: " + err.Error())}
	}
	return verdict{arguments: restored}
}

// inspectCall fills in the facts of a call. It returns the arguments with their secrets, if any were redacted.
func (g *Gate) inspectCall(x *exchange, call flow.ToolCall) (restored []byte) {
	x.profile = x.settings.Rules.Tools.Of(call.Name)
	profile := &x.profile
	var restoration redact.Restoration
	if profile.Kind != tool.Inert { // a task list or a sub-agent does as well with the placeholder
		restoration = g.Redactor.Restore(call, useOf(profile.Kind))
	}
	facts := &flow.Call{ToolCall: call, Doubt: g.hide(restoration.Doubt), Lost: restoration.Lost}
	if restoration.Arguments != nil {
		facts.Arguments = restoration.Arguments
	}
	facts.Identity = identity(facts.Arguments)
	x.facts.Call, x.facts.Content = facts, facts.Identity
	g.routeCall(x)
	if profile.Mode == tool.Ask || profile.Labels.Has(flow.Outward) || facts.Doubt != "" || facts.Server != "" {
		g.describeCall(x, call.Arguments)
	}
	return restoration.Arguments
}

// describeCall fills in what a question about a call would say. Written is its arguments with no secret restored.
func (g *Gate) describeCall(x *exchange, written []byte) {
	facts, shown := x.facts.Call, []byte(g.hide(string(written)))
	facts.Shown, facts.Destinations = string(shown), placesIn(shown)
	x.facts.Origins = g.leads.index().Origins(shown)
	x.facts.Carried = g.leads.carriedBy(facts.Arguments, g.leads.index().Copied(shown)...)
}

func useOf(kind tool.Kind) redact.Use {
	return map[tool.Kind]redact.Use{tool.Reads: redact.Reads, tool.Edits: redact.Edits, tool.Shell: redact.Shell, tool.Script: redact.Script}[kind]
}

// identity is the same for arguments that a client has only decoded and encoded again.
func identity(arguments []byte) flow.Digest {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	if json.Valid(arguments) && decoder.Decode(&value) == nil {
		arguments, _ = json.Marshal(value) // what was decoded encodes
	}
	return flow.DigestOf(string(arguments))
}

// placesIn returns a call's destinations as a grant names them, with a host for each URL.
func placesIn(arguments []byte) []string {
	places := provenance.Destinations(arguments)
	for i, place := range places {
		if u, err := url.Parse(place); err == nil && u.Host != "" {
			places[i] = u.Host
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// passCall records an allowed call, and what the run will hold once it is made. That cannot wait for
// its result: one command can both read a file and send it.
func (g *Gate) passCall(x *exchange, decision policy.Decision) error {
	call, rules, profile := x.facts.Call, &x.settings.Rules.Tools, &x.profile
	labels := profile.Labels
	x.notePass(decision)
	called := trace.ToolCalled{
		Tool: call.Name, Call: call.ID, Labels: labels.Names(), Destinations: call.Destinations, Reason: x.reason, Approval: x.approval(),
		Subject: g.brief(llm.Subject(call.Name, g.hide(string(call.Arguments)))),
	}
	g.recordLeads(x)
	var events []trace.Payload
	if x.answer != flow.NoAnswer || decision.Granted || len(decision.AllowedOnce) > 0 {
		event := x.decision(trace.Allow, policy.Tool, x.reason)
		event.Operation = "call to " + call.Name
		events = append(events, event)
	}
	if events = append(events, called); !labels.Has(flow.Outward) {
		for _, event := range events {
			g.Recorder.Record(x.id, event)
		}
	} else if err := g.recordNow(x, events...); err != nil {
		return fmt.Errorf("it could not be recorded: %w", err)
	}
	if labels.Has(flow.Outward) && profile.Kind != tool.Fetches && !x.facts.MCP.Fetch {
		g.recordOutward(x, "call to "+call.Name)
	}
	if paths := rules.CallLabels(profile.Kind, string(call.Arguments)); paths.Has(flow.Private) {
		g.learn(x.id, flow.Private, strings.TrimSpace(call.Name+" "+plain.Clip(called.Subject, shortestCut)))
	}
	if decision.Step != nil && decision.Step.DropPrompt {
		g.promptsDropped.Add(1)
	}
	return nil
}
