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
	if (m.Method == mcp.Sample || m.Method == mcp.Elicit) && l.Rules().Tools.Of(request.name).Mode == tool.Deny {
		return m.Refuse(m.Method + " is not allowed; blocked by Drawbar Guardrails")
	}
	m.Isolate()
	switch err = m.Err(); {
	case err != nil:
	case mcp.InHandshake(request.method):
		refusal, err = l.readHandshake(ctx, m, request)
	case m.Method == mcp.Log && l.server.answered.Load(), isBare(m, request): // for the client's program, not its model
		refusal = l.screenText(l.begin(ctx), flow.ToolResult, request.name, m.Rest(""))
	default:
		refusal = l.readContent(ctx, m, request)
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

// isBare reports whether a message has nothing to show. A result or a prompt with no text may hold a picture.
func isBare(m *mcp.Message, request awaited) bool {
	return (m.Method != "" && m.Method != mcp.Sample || strings.HasSuffix(request.method, "subscribe")) && m.Text() == ""
}

// readHandshake is for what a server says of itself, which taints the run only if it is flagged.
func (l *link) readHandshake(ctx context.Context, m *mcp.Message, request awaited) (refusal string, err error) {
	x, text := l.begin(ctx), m.Rest(request.method)
	if refusal := l.screenText(x, flow.ToolDescription, request.name, text); refusal != "" {
		return refusal, nil
	}
	// Strangers may name resources. An agent's tool for listing them has a label, but a command's output has none.
	forModel := request.method == mcp.ListResources && !m.Failed && m.Text() != "" && l.servers.commanded.Load()
	if forModel || !m.Fits(request.method) {
		l.learn(x.id, x.settings.Rules.Tools.Of(request.name).Labels&flow.Untrusted, l.hide(request.name))
	}
	switch {
	case m.Failed:
	case request.method == mcp.ListTools:
		return l.readTools(ctx, m)
	case mcp.Greets(request.method):
		return l.readGreeting(ctx, m)
	default:
		l.noteHandles(m)
	}
	return "", nil
}

func (l *link) noteHandles(m *mcp.Message) {
	for _, handle := range m.Handles() {
		l.server.handles.Add(flow.DigestOf(handle), true)
	}
}

// readContent is for results, errors, the server's own requests and its notifications.
func (l *link) readContent(ctx context.Context, m *mcp.Message, request awaited) (refusal string) {
	x, text := l.begin(ctx), m.Text()
	// A call's result is about to reach the run's model, and is asked about there.
	if request.method != mcp.CallTool || x.settings.Rules.OnDetection != policy.DetectAsk || x.facts.MCP.Blind || !l.hasModel.Load() {
		if refusal := l.screenText(x, flow.ToolResult, request.name, text); refusal != "" {
			return refusal
		}
	}

	l.noteHandles(m)
	profile := x.settings.Rules.Tools.Of(request.name)
	labels := profile.Labels | request.labels
	if q := profile.Quarantine; q != nil && q.Closed && !x.facts.MCP.Blind {
		labels &^= flow.Untrusted // the model gets none of it, or else its own request says so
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

// screenText returns what the client is told in place of a text, or "" if it may have it.
func (l *link) screenText(x *exchange, surface flow.Surface, source, text string) (refusal string) {
	if text == "" {
		return ""
	}
	withheld, refusal := l.screenTexts(x, []flow.Span{{Surface: surface, Source: source}}, []string{text})
	if len(withheld) > 0 {
		return policy.Notice(withheld[0])
	}
	return refusal
}

// screenTexts scans what a server has sent, and settles what on_detection makes of it.
func (l *link) screenTexts(x *exchange, spans []flow.Span, texts []string) (withheld []flow.Finding, refusal string) {
	turn := editedTurn{spans: spans, texts: map[int]string{}}
	for i, text := range texts {
		spans[i].Digest, turn.texts[i] = flow.DigestOf(text), text
	}
	x.setTurn(turn)
	if x.settings.Rules.OnDetection != policy.DetectLog {
		x.facts.Findings = l.scanNow(x)
	}
	decision := l.settle(x)
	if decision.Outcome != policy.Allow {
		return nil, l.refuseInWords(x, decision.Reasons)
	}
	if err := l.recordPass(x, decision); err != nil {
		return nil, plain.Line("Drawbar stopped this MCP message: it could not be recorded: " + err.Error())
	}
	l.noteSpans(x, decision.Withhold, 0)
	return decision.Withhold, ""
}
