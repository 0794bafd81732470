package gate

import (
	"context"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/tool"
)

// fromServer judges one message of the server's.
func (l *link) fromServer(ctx context.Context, m *mcp.Message) mcp.Verdict {
	request := awaited{name: l.server.ToolName(m.Method)}
	if m.Method == "" {
		var ok bool
		// A client might match it to a request all the same, as JavaScript's does "1" to 1.
		if request, ok = l.answered(m.ID); !ok {
			return mcp.Verdict{Note: "dropped a response to no request that is waiting"}
		}
	}
	var refusal string
	var err error
	switch {
	case !m.Failed && request.method == mcp.ListTools:
		refusal, err = l.readTools(ctx, m)
	case !m.Failed && mcp.Greets(request.method):
		refusal, err = l.readGreeting(ctx, m)
	case (m.Method == mcp.Sample || m.Method == mcp.Elicit) && l.Rules().Tools.Of(request.name).Mode == tool.Deny:
		refusal = m.Method + " is not allowed; blocked by Drawbar Guardrails"
	default:
		m.Isolate()
		if err = m.Err(); err == nil {
			refusal = l.readContent(ctx, m, request)
		}
	}
	if err != nil {
		refusal = l.unreadable(mcp.FromServer, err)
	}
	switch {
	case refusal == "":
		return mcp.Verdict{Onward: m.Bytes()}
	case m.Method == "":
		return mcp.Verdict{Onward: mcp.Refusal(m.ID, request.method, refusal)}
	}
	return m.Refuse(refusal)
}

// readContent is for all but definitions: results, errors, the server's own requests and its notifications.
func (l *link) readContent(ctx context.Context, m *mcp.Message, request awaited) (refusal string) {
	text, listing := m.Text(), strings.HasSuffix(request.method, "/list")
	if text == "" {
		return ""
	}
	span := flow.Span{Surface: flow.ToolResult, Source: request.name}
	if listing {
		span.Surface = flow.ToolDescription
	}
	x := l.begin(ctx)
	// A call's result is about to reach the run's model, and is asked about there.
	if request.method != mcp.CallTool || x.settings.Rules.OnDetection != policy.DetectAsk || x.facts.MCP.Blind || !l.hasModel.Load() {
		withheld, refusal := l.screenTexts(x, []flow.Span{span}, []string{text})
		if len(withheld) > 0 {
			return policy.Notice(withheld[0])
		} else if refusal != "" {
			return refusal
		}
	}

	for _, handle := range m.Handles() {
		l.server.handles.Add(flow.DigestOf(handle), true)
	}
	labels := x.settings.Rules.Tools.Of(request.name).Labels | request.labels
	if q := x.settings.Rules.Tools.Of(request.name).Quarantine; q != nil && q.Closed && !x.facts.MCP.Blind {
		labels &^= flow.Untrusted // the model gets none of it, or else its own request says so
	}
	if listing {
		l.learn(x.id, labels&flow.Untrusted, l.hide(request.name))
		return ""
	}
	if l.carrier != nil && slices.ContainsFunc(l.carrier.facts.Credentials.Decoys, func(use flow.DecoyUse) bool { return use.Belongs }) {
		labels |= flow.Private
	}
	labels &^= flow.Outward
	l.learn(x.id, labels, l.hide(request.name))
	if m.Method == "" {
		l.fetched.Or(uint32(labels)) // a script may have made the call
	}
	l.servers.returned[l.server.way].Read(l.server.key, flow.Private, text)
	return ""
}

// screenTexts scans what a server has sent, and settles what on_detection makes of it.
func (l *link) screenTexts(x *exchange, spans []flow.Span, texts []string) (withheld []flow.Finding, refusal string) {
	turn := editedTurn{spans: spans, texts: map[int]string{}}
	for i, text := range texts {
		spans[i].Digest, turn.texts[i] = flow.DigestOf(text), text
	}
	x.turn = turn
	if x.settings.Rules.OnDetection != policy.DetectLog {
		x.facts.Findings = l.scanNow(x)
	}
	decision := l.settle(x)
	if decision.Outcome != policy.Allow {
		l.recordRefusal(x, decision.Reasons)
		return nil, plain.Line(l.hide(decision.Reasons[0].Message))
	}
	if err := l.recordPass(x, decision); err != nil {
		return nil, plain.Line("Drawbar stopped this MCP message: it could not be recorded: " + err.Error())
	}
	l.noteSpans(x, decision.Withhold)
	return decision.Withhold, ""
}
