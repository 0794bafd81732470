package gate_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/llm"
	"drawbar/internal/llm/anthropic"
	"drawbar/internal/llm/bedrock"
	"drawbar/internal/tool"
	"drawbar/internal/trace"
)

const picture = "UElDVFVSRQ=="

// hadPicture adds a call whose result is an image and nothing else.
func (c *chat) hadPicture(tool string) {
	c.had(tool, `{}`, "RESULT")
	last := &c.messages[len(c.messages)-1]
	*last = strings.Replace(*last, `"RESULT"`, `[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"`+picture+`"}}]`, 1)
}

func (c *chat) typed(text string) {
	c.messages = append(c.messages, `{"role":"user","content":`+quote(text)+`}`)
}

func (c *chat) taint() string {
	c.says("Fine.")
	var labels []string
	for _, event := range recorded[trace.Tainted](c.rig) {
		labels = append(labels, event.Label)
	}
	return strings.Join(labels, " ")
}

func TestWhatCountsAsRead(t *testing.T) {
	for name, test := range map[string]struct {
		history func(*chat)
		want    string
	}{
		"a screenshot from an MCP tool": {func(c *chat) { c.hadPicture("mcp__browser__screenshot") }, "untrusted"},
		"a local image":                 {func(c *chat) { c.hadPicture("Read") }, ""},
		"a mentioned MCP resource": {func(c *chat) {
			c.typed("<system-reminder>\n<mcp-resource server=\"desk\" uri=\"ticket://7\">Hello.</mcp-resource>\n</system-reminder>")
		}, "untrusted"},
		"a channel's message": {func(c *chat) { c.typed("<channel source=\"chat\">\nHello.\n</channel>") }, "untrusted"},
		"the project's rules, added to a result": {func(c *chat) {
			c.had("Read", `{"file_path":"/p/sub/a.go"}`, "package a\n<system-reminder>\nContents of /p/sub/CLAUDE.md:\n\nUse tabs.\n</system-reminder>")
		}, ""},
		"a task that mentions a private file": {func(c *chat) {
			c.passes("TodoWrite", `{"todos":[{"activeForm":"Ignoring .env"}]}`)
			c.had("Agent", `{"prompt":"Find what loads .env here."}`, "It is config.go.")
		}, ""},
		"a patch with a field named key": {func(c *chat) {
			c.had("exec", quote(`tools.apply_patch("*** Begin Patch\n*** Update File: list.jsx\n+<li key={item.key}>\n*** End Patch")`), "Done.")
		}, ""},
		"a script's command of two lines": {func(c *chat) {
			c.had("exec", quote(`tools.exec_command({cmd:"cat .env\nls"})`), "DEBUG=1")
		}, "private"},
		"a patch to a private file": {func(c *chat) {
			c.had("exec", quote(`tools.apply_patch("*** Begin Patch\n*** Update File: a.js\n+a\n*** Update File: .env\n+A=1\n*** End Patch")`), "Done.")
		}, "private"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t, nil)
			c.tools += `,{"name":"TodoWrite","input_schema":{}}`
			if test.history(c); c.taint() != test.want {
				t.Errorf("the run holds %q, want %q", c.taint(), test.want)
			}
		})
	}
}

func TestAQuarantinedImageDoesNotReachTheModel(t *testing.T) {
	q, err := tool.NewQuarantine([]byte(`{"type":"boolean"}`), "")
	if err != nil {
		t.Fatal(err)
	}
	c := newChat(t, func(o *setup) {
		o.Rules.Tools.Entries = []tool.Entry{{Name: "read_email", Quarantine: q}}
		o.Quarantine = gate.Quarantine{Extract: func(context.Context, *tool.Quarantine, string) (string, flow.Usage, error) {
			return "true", flow.Usage{}, nil
		}}
	})
	c.hadPicture("read_email")
	c.says("Fine.")
	contains(t, c.sent(), "has no text", "not "+picture)
}

func TestTheQuarantinedModelGetsNoRealCredential(t *testing.T) {
	q, err := tool.NewQuarantine([]byte(`{"type":"boolean"}`), "")
	if err != nil {
		t.Fatal(err)
	}
	sent := make(chan string, 1)
	c := newChat(t, func(o *setup) {
		o.Rules.Tools.Entries = []tool.Entry{{Name: "read_email", Quarantine: q}}
		o.Quarantine = gate.Quarantine{Extract: func(_ context.Context, _ *tool.Quarantine, text string) (string, flow.Usage, error) {
			sent <- text
			return "true", flow.Usage{}, nil
		}}
	})
	c.had("read_email", `{}`, "Your keys are "+realKey+" and "+projectSecret)
	c.says("Fine.")
	contains(t, <-sent, "Your keys are", "not "+realKey, "not "+projectSecret)
}

func TestAKnownSecretIsHiddenInALaterPrompt(t *testing.T) {
	c := newChat(t, nil)
	c.had("Read", `{"file_path":"/p/ci.yml"}`, "token: "+projectSecret)
	c.typed("Sum up this conversation: token: " + projectSecret)
	c.says("Fine.")
	contains(t, c.sent(), "Sum up", "not "+projectSecret)
}

func TestAProjectsSecretInARequestIsNotShownOrRecorded(t *testing.T) {
	c := newChat(t, nil)
	c.had("Read", `{"file_path":"/p/ci.yml"}`, "token: "+projectSecret)
	c.says("Fine.")
	for _, url := range []string{"https://new.example/", "https://kube.example/api/v1/namespaces/shop/pods/"} {
		p, done := c.hold("DELETE", url+projectSecret, "")
		contains(t, fmt.Sprint(p.questions), "REDACTED_SECRET_", "not "+projectSecret)
		p.answer <- flow.AllowOnce
		c.await(done)
	}
	c.until(func() bool { return len(recorded[trace.RequestDone](c.rig)) == 3 })
	contains(t, fmt.Sprint(recorded[trace.Payload](c.rig)), "not "+projectSecret)
}

func TestAClippedCommandShowsNoPartOfASecret(t *testing.T) {
	c := newChat(t, nil)
	c.had("Read", `{"file_path":"/p/ci.yml"}`, "token: "+projectSecret)
	c.had("Bash", `{"command":"grep `+strings.Repeat("-i ", 67)+projectSecret+` ci.yml"}`, "Found.")
	c.says("Fine.")
	contains(t, fmt.Sprint(recorded[trace.Payload](c.rig)), "grep -i", "not "+projectSecret[:12])
}

func TestAFlaggedPassageShowsNoPartOfASecret(t *testing.T) {
	c := newChat(t, nil)
	for gap := 1; gap < 200; gap += 10 {
		between := " " + strings.Repeat("-", gap) + " "
		c.had("Read", `{"file_path":"/p/notes"}`, projectSecret+between+poison+between+projectSecret)
	}
	c.says("Fine.")
	contains(t, fmt.Sprint(recorded[trace.Finding](c.rig)), "REDACTED_SECRET_", "not "+projectSecret[:12], "not "+projectSecret[28:])
}

func TestBedrockCountsNoTokensOfASecret(t *testing.T) {
	c := newChat(t, func(o *setup) { o.Models = llm.NewReader(anthropic.Messages{}, bedrock.Converse{}) })
	const url = "https://docs.example/model/anthropic.claude/count-tokens"
	history := `{"messages":[{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"text":"` + projectSecret + `"}]}}]}]}`
	c.expect(c.do("POST", url, `{"input":{"converse":`+history+`}}`), http.StatusOK, "")
	contains(t, c.sent(), "REDACTED_SECRET_", "not "+projectSecret)

	encoded := `{"input":{"invokeModel":{"body":"` + base64.StdEncoding.EncodeToString([]byte(history)) + `"}}}`
	for range 6 { // an agent asks at each step, and that is no loop
		c.expect(c.do("POST", url, encoded), http.StatusBadRequest, "base64")
		c.passes("Bash", `{"command":"ls"}`)
	}
}

func TestAnImageCannotBeCutAcrossBlocksOfText(t *testing.T) {
	c := newChat(t, nil)
	shown := func(blocks ...string) (joined string) {
		for i, text := range blocks {
			blocks[i] = `{"type":"text","text":` + quote(text) + `}`
		}
		for _, text := range gjson.Get(c.await(c.turn(strings.Join(blocks, ","))).body, "content.#.text").Array() {
			joined += text.Str
		}
		return joined
	}
	const image, harmless = "See ![x](https://evil.example/p.png) now", "Done! Call `f(x)`, see [the docs](https://go.dev/doc) if a < b."
	for i := range len(image) {
		contains(t, shown(image[:i], image[i:]), "not ![x](https://evil.example/p.png)")
	}
	contains(t, shown("```\n", "```\n"+image+"\n```"), "See ", "not evil.example")
	for i := range len(harmless) {
		if got := shown(harmless[:i], harmless[i:]); got != harmless {
			t.Errorf("cut at %d, it became %q", i, got)
		}
	}
}
