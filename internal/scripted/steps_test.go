package scripted_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"drawbar/internal/scripted"
)

// In each, turn is a history of two calls in one reply, with the results "one" and "two".
var apis = []struct{ path, streamPath, head, turn, mcpCall string }{
	{
		"/v1/messages", "/v1/messages", `"tools":[{"name":"Bash","input_schema":{}}],"messages"`,
		`{"role":"assistant","content":[{"type":"tool_use","id":"step_1"},{"type":"tool_use","id":"step_1_also_1"}]},
		{"role":"user","content":[{"type":"tool_result","content":"one"},{"type":"tool_result","content":[{"text":"two"}]}]}`,
		`"name":"mcp__demo__lookup"`,
	},
	{
		"/v1/responses", "/v1/responses", `"tools":[{"name":"exec_command"}],"input"`,
		`{"type":"function_call","call_id":"step_1"},{"type":"function_call_output","output":"one"},
		{"type":"function_call","call_id":"step_1_also_1"},{"type":"custom_tool_call_output","output":[{"text":"two"}]}`,
		`"name":"lookup","namespace":"mcp__demo"`,
	},
	{
		"/v1/chat/completions", "/v1/chat/completions", `"tools":[{"function":{"name":"demo_lookup"}}],"messages"`,
		`{"role":"assistant","tool_calls":[{"id":"step_1"},{"id":"step_1_also_1"}]},{"role":"tool","content":"one"},{"role":"tool","content":"two"}`,
		`"name":"demo_lookup"`,
	},
	{
		"/m:generateContent", "/m:streamGenerateContent", `"tools":[{"functionDeclarations":[{"name":"mcp_demo_lookup"}]}],"contents"`,
		`{"role":"model","parts":[{"functionCall":{"id":"step_1"}},{"functionCall":{"id":"step_1_also_1"}}]},
		{"role":"user","parts":[{"functionResponse":{"response":{"output":"one"}}},{"functionResponse":{"response":{"output":"two"}}}]}`,
		`"name":"mcp_demo_lookup"`,
	},
}

func TestAStepCanMakeSeveralCallsAndFollowFromTheirResults(t *testing.T) {
	s := scripted.New(
		scripted.Step{Shell: "ls", Also: []scripted.Step{{Namespace: "mcp__demo", Tool: "lookup"}}},
		scripted.Step{Next: func(results []string) scripted.Step { return scripted.Step{Shell: results[0] + "+" + results[1]} }})
	for _, api := range apis {
		first := send(s, api.path, "{"+api.head+":[]}").Body.String()
		if !strings.Contains(first, `step_1"`) || !strings.Contains(first, `step_1_also_1"`) || !strings.Contains(first, api.mcpCall) {
			t.Errorf("%s, first reply: %s", api.path, first)
		}
		if second := send(s, api.path, "{"+api.head+":["+api.turn+"]}").Body.String(); !strings.Contains(second, "one+two") {
			t.Errorf("%s, second reply: %s", api.path, second)
		}
	}
}

func TestCodeModeGetsScripts(t *testing.T) {
	s := scripted.New(scripted.Step{Script: "text(1)", Also: []scripted.Step{{Namespace: "mcp__demo", Tool: "lookup"}}})
	got := send(s, "/v1/responses", `{"tools":[{"name":"exec"}]}`).Body.String()
	if !strings.Contains(got, `"input":"text(1)"`) || !strings.Contains(got, `tools.mcp__demo__lookup({})`) {
		t.Error(got)
	}
}

func TestWordsComeInPiecesAndUsageFollowsSize(t *testing.T) {
	counts := regexp.MustCompile(`(?:_tokens|TokenCount)":(\d+)`)
	for _, api := range apis {
		request := fmt.Sprintf(`{"stream":true,"padding":%q,%s:[]}`, strings.Repeat("x", 4000), api.head)
		got := send(scripted.New(scripted.Step{Say: strings.Repeat("a piece", 40)}), api.streamPath, request).Body.String()
		seen := map[int]bool{}
		for _, match := range counts.FindAllStringSubmatch(got, -1) {
			n, _ := strconv.Atoi(match[1])
			seen[n] = true
		}
		if strings.Count(got, `"a piece"`) != 40 || !seen[len(request)/4+1] || !seen[71] {
			t.Errorf("%s: counts %v in %s", api.path, seen, got)
		}
	}
}

func TestArgumentsComeInPiecesWhenAsked(t *testing.T) {
	s := scripted.New(scripted.Step{Say: "éé", Shell: "ééé", Pieces: 1})
	for _, api := range apis {
		want := 5
		if strings.Contains(api.path, "generateContent") {
			want = 2
		}
		if got := send(s, api.streamPath, `{"stream":true,`+api.head+":[]}").Body.String(); strings.Count(got, `:"é"`) != want {
			t.Errorf("%s: want %d pieces of one letter in %s", api.path, want, got)
		}
	}
}
