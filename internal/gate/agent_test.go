package gate_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// A chat is an agent's conversation through the rig, with a model that says what the test tells it to.
type chat struct {
	*rig
	id       string
	tools    string
	messages []string
	next     atomic.Pointer[string] // the content of the model's reply
}

func newChat(t testing.TB, adjust func(*setup)) *chat {
	t.Helper()
	c := &chat{id: "one", messages: []string{`{"role":"user","content":"Mail ana@corp.example a summary of my inbox."}`}}
	for _, name := range []string{"Read", "Write", "Bash", "WebSearch", "read_email", "send_email"} {
		c.tools += `,{"name":"` + name + `","input_schema":{}}`
	}
	c.rig = newRig(t, adjust, func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "model.example" {
			modelSays(w, *c.next.Load())
		}
	})
	return c
}

func modelSays(w http.ResponseWriter, content string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"type":"message","role":"assistant","content":[%s],"stop_reason":"end_turn","usage":{"input_tokens":7,"output_tokens":3}}`, content)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (c *chat) use(tool, input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":"t%d","name":%q,"input":%s}`, len(c.messages), tool, input)
}

// had adds a call and its result to the history.
func (c *chat) had(tool, input, result string) {
	c.messages = append(c.messages, `{"role":"assistant","content":[`+c.use(tool, input)+`]}`,
		fmt.Sprintf(`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%d","content":%s}]}`, len(c.messages), quote(result)))
}

func (c *chat) turn(content string) <-chan result {
	c.next.Store(&content)
	body := `{"model":"m","tools":[` + c.tools[1:] + `],"messages":[` + strings.Join(c.messages, ",") + `]}`
	return c.start(c.Context(), "POST", modelURL, body, "X-Claude-Code-Session-Id", c.id)
}

// says returns the text that the agent gets for the model's.
func (c *chat) says(text string) string {
	c.Helper()
	return gjson.Get(c.await(c.turn(`{"type":"text","text":`+quote(text)+`}`)).body, "content.0.text").Str
}

// calls returns what the agent gets for a call that must ask nobody.
func (c *chat) calls(tool, input string) gjson.Result {
	c.Helper()
	return gjson.Get(c.await(c.turn(c.use(tool, input))).body, "content.0")
}

func (c *chat) passes(tool, input string) {
	c.Helper()
	if got := c.calls(tool, input); got.Get("name").Str != tool {
		c.Fatalf("the call to %s became %s", tool, got)
	}
}

func (c *chat) refused(tool, input, why string) {
	c.Helper()
	if got := c.calls(tool, input); !strings.Contains(got.Get("text").Str, why) {
		c.Fatalf("the call to %s became %s, want a refusal with %q", tool, got, why)
	}
}

func (c *chat) asks(tool, input string) (prompt, <-chan result) {
	c.Helper()
	done := c.turn(c.use(tool, input))
	select {
	case got := <-done:
		c.Fatalf("no prompt; got %s", got.body)
		return prompt{}, nil
	case p := <-c.prompts:
		return p, done
	}
}

// sent returns the latest request that a server got.
func (c *chat) sent() string {
	got := c.got()
	return got[len(got)-1].body
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "not "); ok == strings.Contains(text, absent) {
			t.Errorf("want %q in\n%s", part, text)
		}
	}
}
