package gate

import (
	"context"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/tool"
)

// maxRoutine is the most housekeeping that one message may hold before it is judged as a call.
const maxRoutine = 16 << 10

// fromClient judges what a client sends. A batch passes whole or not at all.
func (l *link) fromClient(ctx context.Context, messages []*mcp.Message, batch bool) (verdict mcp.Verdict, passed bool) {
	verdicts := make([]mcp.Verdict, len(messages))
	for i, m := range messages {
		refusal := l.admit(ctx, m)
		if verdicts[i].Onward = m.Bytes(); refusal == "" {
			continue
		}
		for j, other := range messages {
			if j < i && other.IsRequest() {
				l.answered(other.ID)
			}
			verdicts[j] = other.Refuse("Drawbar refused another message of this batch, so none was sent: " + refusal)
		}
		verdicts[i] = m.Refuse(refusal)
		return mcp.Join(verdicts, batch), false
	}
	return mcp.Join(verdicts, batch), true
}

// admit returns why a message may not be sent, or "".
func (l *link) admit(ctx context.Context, m *mcp.Message) (refusal string) {
	cancelled := m.Cancels()
	errands, err := m.Errands()
	if err != nil {
		return l.unreadable(mcp.FromClient, err)
	}
	last := errands[len(errands)-1]
	request := awaited{method: m.Method, name: l.server.ToolName(last.Name)}
	if last.Kind != mcp.Routine {
		request.labels = l.Rules().Tools.PathLabels(string(last.Arguments))
	}
	if m.IsRequest() {
		if err := l.expect(m.ID, request); err != nil {
			return l.unreadable(mcp.FromClient, err)
		}
	}
	for _, errand := range errands {
		if refusal = l.judgeErrand(ctx, errand); refusal != "" {
			if m.IsRequest() {
				l.answered(m.ID)
			}
			return refusal
		}
	}
	if l.carrier != nil && m.IsRequest() {
		l.server.sent.Add(sentID{flow.DigestOf(l.session), m.ID}, request)
	} else if l.carrier == nil {
		l.answered(cancelled)
	}
	return ""
}

// judgeErrand takes an errand through the steps that a call in the model's reply takes.
func (l *link) judgeErrand(ctx context.Context, errand mcp.Errand) (refusal string) {
	x := l.begin(ctx)
	facts, arguments := &x.facts, errand.Arguments
	facts.MCP.Fetch = errand.Handle != "" && l.server.handles.Contains(flow.DigestOf(errand.Handle))
	if !facts.MCP.Fetch {
		facts.MCP.Crossed = l.servers.crossed(l.server, arguments)
	}
	facts.MCP.TokenOf = l.ownerOfToken(l.server.serverID, arguments)
	if errand.Kind == mcp.Routine && len(arguments) <= maxRoutine && len(facts.MCP.Crossed) == 0 && facts.MCP.TokenOf == "" &&
		(!l.knows(flow.Private) || len(l.leads.carriedBy(arguments)) == 0) {
		return ""
	}

	// No placeholder is restored: the secret would go to whoever sent the message.
	facts.Call = &flow.Call{
		ToolCall: flow.ToolCall{Name: l.server.ToolName(errand.Name), Arguments: arguments}, Identity: identity(arguments),
		Relayed: errand.Name, Server: l.server.key, Offered: errand.Kind != mcp.Tool || l.server.lists(errand.Name),
	}
	facts.Content, x.profile = facts.Call.Identity, x.settings.Rules.Tools.Of(facts.Call.Name)
	l.describeCall(x, arguments)
	decision := l.settle(x)
	if decision.Outcome != policy.Allow {
		return l.refuseInWords(x, decision.Reasons)
	}
	// The result may come under another id, or as a task's.
	l.learn(x.id, x.profile.Labels&flow.Private, facts.Call.Name)
	if decision.Passed && x.answer == flow.NoAnswer { // it is on the record, from the model's reply
		return ""
	}
	if err := l.passCall(x, decision); err != nil {
		return plain.Line("Drawbar stopped this tool call: " + err.Error())
	}
	return ""
}

// routeCall adds what the MCP gate will know of a call in the model's reply, so that one prompt does for both.
func (g *Gate) routeCall(x *exchange) {
	call := x.facts.Call
	if x.profile.Builtin {
		if x.profile.Kind == tool.Shell || x.profile.Kind == tool.Script {
			g.servers.commanded.Store(true)
		}
		return
	}
	if s := g.servers.behind(call.Name); s != nil {
		call.Server = s.key
		x.facts.MCP = flow.MCP{Server: s.shown(g.hide), Crossed: g.servers.crossed(s, call.Arguments)}
	}
}
