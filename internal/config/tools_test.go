package config

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/plan"
)

func TestAWorkspaceChangesAToolKeyByKey(t *testing.T) {
	const content = `
quarantine = { url = "https://reader.example/v1", model = "small", key_env = "READER_KEY" }
[tools.Send]
mode = "ask"
labels = ["private", "untrusted"]
allow_args = { message.to = ["*@corp.example"], copies = [0x1, 2.5] }
quarantine = { schema = "never-read.json" }
[workspace."~/p"]
quarantine.url = "http://localhost/v1"
tools.send = { labels = [], quarantine = false }
`
	s := newHome(t).load(t, content, "p")
	want(t, s.Rules.Tools.Of("send"), "{ask  0 false <nil>}")
	want(t, s.Quarantine, "{http://localhost/v1 small  1m0s}")
	check := func(arguments string) error {
		return s.Rules.Tools.Check(flow.ToolCall{Name: "send", Arguments: []byte(arguments)})
	}
	must(t, check(`{"message": {"to": "ana@corp.example"}, "copies": 1}`))
	wantError(t, check(`{"message": {"to": "eve@evil.example"}, "copies": 1}`), `"message.to"`)
}

func TestAToolOfAServerOverHTTPIsNamedByItsURL(t *testing.T) {
	s := newHome(t).load(t, `tools."mcp__@my~hub.example:8443/%41cme/mcp__*".mode = "deny"`, "")
	want(t, s.Rules.Tools.Of("mcp__@my~hub.example:8443/%41cme/mcp__send").Mode, "deny")
}

func TestASchemaIsATableOrJSONOrAFile(t *testing.T) {
	const schema = `{"type": "array", "maxItems": 2, "items": {"enum": ["a", 1.5, true]}}`
	h := newHome(t)
	h.write(t, "conf/list.json", "\ufeff"+schema+"\r\n")
	for _, written := range []string{`"list.json"`, "'" + schema + "'", `{ type = "array", maxItems = 2, items.enum = ["a", 1.5, true] }`} {
		s := h.load(t, "quarantine = { url = 'http://localhost', model = 'm' }\n[tools.a.quarantine]\nprompt = 'List.'\nschema = "+written, "")
		q := s.Rules.Tools.Of("a").Quarantine
		want(t, []any{q.Prompt, q.Closed, q.Schema.Validate([]any{1.5, true}), q.Schema.Validate([]any{"a", "a", "a"}) != nil}, "[List. true <nil> true]")
	}
}

func TestLabelledPathsStartFromHomeAndTheWorkspace(t *testing.T) {
	s := newHome(t).load(t, `flow = { private_paths = ["~/p/data", "!~/p/.env"], untrusted_paths = ["*.eml"] }`, "p")
	for text, labels := range map[string]string{"data/a": "private", "~/p/data/a.eml": "untrusted, private", "../data/a": "", ".env": "", "a/.env": "private"} {
		want(t, s.Rules.Tools.PathLabels(text), labels)
	}
}

func TestAWorkspaceNarrowsCredentials(t *testing.T) {
	const content = `
credentials.except = ["aws *"]
credential = [{ name = "a", env = "A", hosts = ["a"] }, { env = "B", hosts = ["b"] }]
[workspace."~/none"]
credentials.only = []
[workspace."~/some"]
credentials.only = ["gh_*", "aws*"]
credential = [{ name = "a", env = "C", hosts = ["c"] }]
`
	h := newHome(t)
	for workspace, allowed := range map[string]string{"any": "[true true false]", "some": "[true false false]", "none": "[false false false]"} {
		s := h.load(t, content, workspace)
		want(t, []bool{s.CredentialAllowed("GH_TOKEN"), s.CredentialAllowed("B"), s.CredentialAllowed("AWS prod")}, allowed)
	}
	want(t, h.load(t, content, "some").Credentials, "[{a C [c]  []} {B B [b]  []}]")
}

func (h home) loadPlan(t *testing.T, content string) (*plan.Plan, error) {
	h.write(t, "plan.toml", content)
	return LoadPlan(h.path("plan.toml"))
}

func TestEveryKeyOfAPlanIsRead(t *testing.T) {
	p, err := newHome(t).loadPlan(t, "\ufeff"+strings.ReplaceAll(`[[step]]
tool = "find"
args = { query.text = "a*", ids = [1, 2] }
allow_args = { limit = ["1..5"] }
times = 3
optional = true
withhold_result = true
drop_prompt = true
[[step]]
tool = "send"`, "\n", "\r\n"))
	must(t, err)
	for arguments, fits := range map[string]bool{
		`{"query": {"text": "a*"}, "ids": [1, 2], "limit": 5}`: true,
		`{"query": {"text": "ab"}, "ids": [1, 2], "limit": 5}`: false,
		`{"query": {"text": "a*"}, "ids": [1, 2], "limit": 6}`: false,
	} {
		if _, _, err := p.Advance(plan.Position{}, flow.ToolCall{Name: "find", Arguments: []byte(arguments)}); (err == nil) != fits {
			t.Errorf("%s: got %v", arguments, err)
		}
	}
	p.Steps[0].Args = nil
	want(t, p.Steps, "[{find [] 3 true true true} {send [] 1 false false false}]")
}

func TestAMistakeInAPlanIsNamedWithItsLine(t *testing.T) {
	h := newHome(t)
	for content, message := range map[string]string{
		"":                                  "plan.toml:1: the plan has no step",
		"[[steps]]":                         ":1: steps: unknown key\nhint: did you mean \"step\"?",
		"[step]":                            "start each entry with [[step]]",
		"tool = 'a'":                        `"tool" belongs under [[step]]`,
		"[[step]]\ntool = 'a'\n[[step]]":    `:3: step: the key "tool" is missing`,
		"[[step]]\ntimes = 0":               ":2: step.times: expected a whole number from 1, found 0",
		"[[step]]\nwithhold_results = true": `did you mean "withhold_result"?`,
		"[[step]]\nargs.a = [{ b = 1 }]":    ":2: step.args.a: expected text in quotes, a number, true or false, found a table",
	} {
		_, err := h.loadPlan(t, content)
		wantError(t, err, message)
	}
}

func TestTheExamplesOfPatternsLoad(t *testing.T) {
	manual, err := os.ReadFile("../../docs/patterns.md")
	must(t, err)
	h, plans := newHome(t), 0
	for _, example := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		if !strings.HasPrefix(example[1], "[[step]]") {
			want(t, h.load(t, example[1], "").Rules.Tools.Of("read_email").Quarantine.Closed, "true")
			continue
		}
		_, err := h.loadPlan(t, example[1])
		must(t, err)
		plans++
	}
	want(t, plans, "2")
}
