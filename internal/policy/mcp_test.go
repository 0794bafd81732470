package policy

import (
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
)

func routed(name, server string) flow.Facts {
	return with(toolCall(name, `{}`), func(f *flow.Facts) { f.Call.Server, f.MCP.Server = server, server })
}

func relayedTo(server string) flow.Facts {
	return with(routed("mcp__"+server+"__send", server), func(f *flow.Facts) { f.Call.Relayed, f.MCP.Message = "send", true })
}

func TestAPassCoversOnlyWhatItsJudgementWeighed(t *testing.T) {
	inReply := routed("mcp__mine__send", "notes")
	crossing := with(relayedTo("notes"), func(f *flow.Facts) { f.MCP.Crossed = []string{"board"} })
	harmless := tool.Rules{Entries: []tool.Entry{{Name: "mcp__mine__*", Labels: new(flow.Labels)}}}
	for name, c := range map[string]struct {
		tools         tool.Rules
		before, after flow.Labels // what the run reads before the model's call, and between that and the relayed one
		relayed       flow.Facts
		want          string
	}{
		"made before the run was exposed":      {after: both, relayed: relayedTo("notes"), want: "allow"},
		"to another server":                    {after: both, relayed: relayedTo("other"), want: "ask tool"},
		"harmless under the agent's name only": {tools: harmless, before: both, relayed: relayedTo("notes"), want: "ask tool"},
		"asked under the gateway's name only":  {tools: tools("mcp__notes__*", tool.Ask), relayed: relayedTo("notes"), want: "ask tool"},
		"denied under the gateway's name only": {tools: tools("mcp__notes__*", tool.Deny), relayed: relayedTo("notes"), want: "deny tool_denied"},
		"with data that had not been traced":   {relayed: crossing, want: "ask flow"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t)
			r.rules.Tools = c.tools
			r.state.Learn(c.before, "inbox")
			r.expect(inReply, "allow")
			r.state.Learn(c.after, "inbox")
			r.expect(c.relayed, c.want)
		})
	}
}
