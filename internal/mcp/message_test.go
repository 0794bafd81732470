package mcp

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
)

func parsed(t *testing.T, members string) *Message {
	t.Helper()
	messages, _, err := Parse([]byte(`{"jsonrpc":"2.0",` + members + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return messages[0]
}

func TestAMessageThatParsersMayDisagreeOnIsAnError(t *testing.T) {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for data, want := range map[string]string{
		`{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call"}`: "duplicate",
		`{"jsonrpc":"2.0","id":1,"method":"ping","METHOD":"tools/call"}`: "ambiguous",
		`{"jsonrpc":"2.0","id":1,"method":"ping","Params":{}}`:           "only some parsers",
		`{"jsonrpc":"2.0","id":1,"method":"Tools/Call"}`:                 "only some servers",
		`{"jsonrpc":"2.0","id":1,"method":"ping","result":{}}`:           "neither",
		`{"jsonrpc":"2.0","id":1,"result":{},"error":{"code":1}}`:        "neither",
		`{"jsonrpc":"2.0","id":1.5,"result":{}}`:                         "whole number",
		`{"jsonrpc":"1.0","id":1,"result":{}}`:                           "version",
		ping + ping:                                                      "more data",
		"[]":                                                             "batch",
		"[[" + ping + "]]":                                               "not a JSON object",
		"[" + strings.Repeat(ping+",", MaxBatch) + ping + "]":            "batch",
		strings.Repeat("[", 1000):                                        "nesting",
		"\"\xff\"":                                                       "UTF-8",
		strings.Repeat(" ", MaxMessage) + ping:                           "32 MiB",
	} {
		if _, _, err := Parse([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", data, err, want)
		}
	}
	if messages, _, err := Parse([]byte("\ufeff" + ping + "\r\n")); err != nil || string(messages[0].Bytes()) != ping {
		t.Errorf("with a byte order mark: %v", err)
	}
}

func TestEachPartOfAMessageIsInOneErrand(t *testing.T) {
	for members, want := range map[string]string{
		`"id":1,"method":"tools/call","params":{"name":"send","arguments":{"a":"X"}}`:            `send {"a":"X"}`,
		`"id":1,"method":"tools/call","params":{"name":"send","_meta":{"a":"X"}}`:                `send {}`,
		`"id":1,"method":"tools/call","params":{"name":"s","inputResponses":{"q":{"role":"X"}}}`: `sampling/createMessage {"role":"X"}s {}`,
		`"id":1,"method":"resources/read","params":{"uri":"X"}`:                                  `resources/read {"uri":"X"}`,
		`"id":1,"method":"notifications/really_a_request","params":["X"]`:                        `notifications/really_a_request {"value":["X"]}`,
		`"id":1,"result":{"action":"accept","content":"X"}`:                                      `elicitation/create {"action":"accept","content":"X"}`,
		`"id":1,"result":{"roots":[{"uri":"X"}]}`:                                                ``,
		`"method":"notifications/progress","params":{"message":"X"}`:                             ``,
	} {
		errands, err := parsed(t, members).Errands()
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, errand := range errands[1:] {
			got += errand.Name + " " + string(errand.Arguments)
		}
		if got != want || strings.Count(got+string(errands[0].Arguments), `"X"`) != 1 {
			t.Errorf("%s: got %s in %s", members, got, errands[0].Arguments)
		}
	}
}

func TestTextIsAllThatAModelMayReadAndNoPicture(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	got := parsed(t, fmt.Sprintf(`"id":1,"result":{"_meta":{"a":"unseen"},"content":[{"type":"text","text":"said"},{"type":"image","data":%q},
		{"resource":{"blob":%q}}],"structuredContent":{"a":"said","a key that speaks":1,"data":"plain words"}}`,
		encode(strings.Repeat("\x89PNG", 20)), encode("text that is sent as a blob"))).Text()
	if want := "said\ntext that is sent as a blob\na key that speaks\nplain words"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAServerIsNamedAfterWhatTheUserLaunches(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @acme/server-notes@1.2 /tmp":                 "acme-server-notes @acme/server-notes",
		"uvx --python 3.12 mcp-server-git==2.0":              "mcp-server-git mcp-server-git",
		"/usr/bin/node /opt/notes/dist/index.js":             "notes /opt/notes/dist/index.js",
		"python3 -m notes.server":                            "notes-server notes.server",
		"docker run -i --rm -e TOKEN hub.example/a/notes:v1": "notes hub.example/a/notes",
		"env A=b ./git__hub":                                 "git-hub ./git__hub",
		"node":                                               "node node",
		"./---":                                              "server ./---",
	} {
		if s := Launched("", strings.Fields(command)); s.Name+" "+s.Place != want || s.Check() != nil {
			t.Errorf("%s: got %+v", command, s)
		}
	}
	for _, name := range []string{"git__hub", "git-_hub", "git_", "*", "@notes.example"} {
		if Launched(name, []string{"x"}).Check() == nil {
			t.Errorf("%q is taken for a name", name)
		}
	}
}

func TestNoURLEarnsTheSettingsOfAnother(t *testing.T) {
	var servers []Server
	for _, raw := range []string{
		"mcp.notes.example/mcp", "mcp-notes.example/mcp", "mcp_notes.example/mcp", "mcp.notes.example--x.example/mcp",
		"mcp.notes.example:8443/mcp", "mcp.notes.example/a", "mcp.notes.example/A", "mcp.notes.example/a__b", "mcp.notes.example/*",
	} {
		u, _ := url.Parse("https://" + raw)
		target, _ := flow.TargetOf(u)
		servers = append(servers, Reached(&flow.Request{Target: target, URL: u}))
	}
	for _, a := range servers {
		for _, b := range servers {
			if tool.Names(a.ToolName("*"), b.ToolName("send")) != (a == b) {
				t.Errorf("%s and %s", a.Name, b.Name)
			}
		}
	}
}

func FuzzWhatIsReadIsSentAsItCame(f *testing.F) {
	f.Add([]byte(`[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{},"inputResponses":{"q":{"a":1}}}}]`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","result":{"tools":[{"name":"a"}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		messages, _, err := Parse(data)
		if err != nil {
			if v := Unreadable(data, "no"); v.Back != nil && v.Onward != nil {
				t.Errorf("both sides are answered: %+v", v)
			}
			return
		}
		for _, m := range messages {
			errands, _ := m.Errands()
			for _, errand := range errands {
				if !json.Valid(errand.Arguments) {
					t.Errorf("an errand holds %s", errand.Arguments)
				}
			}
			if m.Text(); !bytes.Contains(data, m.Bytes()) {
				t.Errorf("it became %s", m.Bytes())
			}
		}
	})
}
