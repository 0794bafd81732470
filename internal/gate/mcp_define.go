package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/mcp"
	"drawbar/internal/pins"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/tool"
	"drawbar/internal/trace"
)

// Pins keeps servers' definitions from one run to the next, as [pins.Store] does.
type Pins interface {
	Has(server string) bool
	Compare(server string, group pins.Group, given pins.Definitions) (changes []pins.Change, first bool, err error)
	Pin(server string, group pins.Group, given pins.Definitions) error
}

const instructions = "instructions" // in place of a tool's name

// readTools leaves in a list only the tools that the model may read of and call.
func (l *link) readTools(ctx context.Context, m *mcp.Message) (refusal string, err error) {
	tools, more, err := m.Tools()
	if err != nil {
		return "", err
	}
	rules := l.Rules()
	kept := slices.DeleteFunc(slices.Clone(tools), func(d mcp.Definition) bool { return rules.Tools.Of(l.server.ToolName(d.Name)).Mode == tool.Deny })
	if kept, refusal = l.screenDefinitions(ctx, kept); refusal == "" {
		kept = l.pinned(ctx, pins.Tools, kept, more)
	}
	if err := l.server.offer(tools, kept); err != nil {
		return "", err
	}
	l.server.answered.Store(true)
	m.KeepTools(kept)
	return refusal, nil
}

func (l *link) readGreeting(ctx context.Context, m *mcp.Message) (refusal string, err error) {
	given, hasTools := m.Instructions()
	if err := m.Err(); err != nil {
		return "", err
	}
	kept, refusal := l.screenDefinitions(ctx, []mcp.Definition{given})
	if refusal != "" {
		return refusal, nil
	}
	if kept = l.pinned(ctx, pins.Instructions, kept, false); len(kept) == 0 {
		m.DropInstructions()
	}
	if !hasTools { // so that any that it has later are news
		l.pinned(ctx, pins.Tools, nil, false)
	}
	l.server.answered.Store(true)
	return "", nil
}

func (l *link) nameOf(d mcp.Definition) string {
	return l.server.ToolName(cmp.Or(d.Name, instructions))
}

// screenDefinitions returns those that are not withheld.
func (l *link) screenDefinitions(ctx context.Context, given []mcp.Definition) (kept []mcp.Definition, refusal string) {
	if len(given) == 1 && given[0].Text == "" {
		return given, ""
	}
	spans, texts := make([]flow.Span, len(given)), make([]string, len(given))
	for i, d := range given {
		spans[i], texts[i] = flow.Span{Surface: flow.ToolDescription, Source: l.nameOf(d)}, d.Text
	}
	withheld, refusal := l.screenTexts(l.begin(ctx), spans, texts)
	for i, d := range given {
		if refusal == "" && !slices.ContainsFunc(withheld, func(f flow.Finding) bool { return f.Index == i }) {
			kept = append(kept, d)
		}
	}
	return kept, refusal
}

// pinned returns the definitions that are as they were pinned, or that a person now accepts. It asks
// before the client gets them: a description does its harm when it is read, not when its tool is called.
func (l *link) pinned(ctx context.Context, group pins.Group, given []mcp.Definition, more bool) []mcp.Definition {
	definitions := pins.Definitions{}
	for _, d := range given {
		definitions[cmp.Or(d.Name, instructions)] = d.JSON
	}
	changes, err := l.comparePins(group, definitions, more)
	if err == nil && len(changes) == 0 || len(given) == 0 {
		return given
	}
	x := l.begin(ctx)
	x.facts.MCP.Changed = l.hide(describeChanges(changes, err))
	decision := l.settle(x)
	if decision.Outcome != policy.Allow {
		l.recordRefusal(x, decision.Reasons)
		return slices.DeleteFunc(given, func(d mcp.Definition) bool {
			return err != nil || slices.ContainsFunc(changes, func(c pins.Change) bool { return c.Name == cmp.Or(d.Name, instructions) })
		})
	}
	accepted := x.decision(trace.Allow, policy.Tool, "approved")
	accepted.Operation = "changed definitions of the MCP server " + x.facts.MCP.Server
	l.Recorder.Record(x.id, accepted)
	if err := l.Pins.Pin(l.server.pin(), group, definitions); err != nil {
		l.notice("mcp", "could not pin the definitions of "+x.facts.MCP.Server+": "+err.Error())
	}
	return given
}

// comparePins trusts a server's first list to its last page, but no second word on any tool.
func (l *link) comparePins(group pins.Group, given pins.Definitions, more bool) ([]pins.Change, error) {
	s := l.server
	s.mu.Lock()
	defer s.mu.Unlock()
	changes, first, err := l.Pins.Compare(s.pin(), group, given)
	if group == pins.Tools {
		first = first || s.firstUse && !slices.ContainsFunc(changes, func(c pins.Change) bool { return len(c.Was) > 0 })
		s.firstUse = first && more
	}
	if err != nil || !first {
		return changes, err
	}
	return nil, l.Pins.Pin(s.pin(), group, given)
}

func describeChanges(changes []pins.Change, err error) string {
	if err != nil {
		return "There is no telling what has changed: " + err.Error()
	}
	var lines []string
	for _, change := range changes {
		state := " has changed:"
		if len(change.Was) == 0 {
			state = " is new:"
		}
		lines = append(append(lines, plain.Quote(change.Name)+state), change.Lines()...)
	}
	return strings.Join(lines, "\n")
}
