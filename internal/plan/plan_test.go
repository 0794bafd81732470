package plan

import (
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
)

var inbox = &Plan{Steps: []Step{
	{Tool: "list"},
	{Tool: "mcp__mail__read", Times: 2, WithholdResult: true},
	{Tool: "archive", Optional: true},
	{Tool: "send", Args: tool.Args{tool.Fixing("to", "ana")}},
}}

func TestCallsFollowTheStepsInOrder(t *testing.T) {
	for calls, refusal := range map[string]string{
		"list mail_read send:ana":                   "",
		"list mail_read mail_read archive send:ana": "",
		"send:ana":                           "the plan's next call is to list",
		"list send:ana":                      "the plan's next call is to mcp__mail__read",
		"list mail_read list":                "the plan's next call is to mcp__mail__read or archive or send",
		"list mail_read mail_read mail_read": "the plan's next call is to archive or send",
		"list mail_read archive mail_read":   "the plan's next call is to send",
		"list mail_read send:eve":            `the call does not fit step 4 of the plan: the argument "to" has a value that is not allowed`,
		"list mail_read send:ana send:ana":   "the plan is finished",
	} {
		var at Position
		got := ""
		for word := range strings.FieldsSeq(calls) {
			name, to, _ := strings.Cut(word, ":")
			next, step, err := inbox.Advance(at, flow.ToolCall{Name: name, Arguments: []byte(`{"to": "` + to + `"}`)})
			if err != nil {
				got += err.Error()
			}
			if err != nil && (next != at || step != nil) || err == nil && !tool.Names(step.Tool, name) {
				t.Errorf("%s: %s led to %v and %+v", calls, word, next, step)
			}
			at = next
		}
		if got != refusal {
			t.Errorf("%s: got %q", calls, got)
		}
	}
}

func TestAnUnreadCallFitsNoStep(t *testing.T) {
	if _, _, err := inbox.Advance(Position{}, flow.ToolCall{Name: "list", Unread: flow.ErrTooLarge}); err == nil {
		t.Error("it was counted")
	}
}

func TestAPlanKnowsItsTools(t *testing.T) {
	if !inbox.Uses("archive") || inbox.Uses("Bash") || !inbox.Withholds("mcp_mail_read") || inbox.Withholds("list") {
		t.Error("Uses or Withholds disagrees with the steps")
	}
}
