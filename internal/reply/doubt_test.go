package reply_test

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/reply"
)

const (
	toolStart   = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"Read","input":{}}}`
	toolStop    = `{"type":"content_block_stop","index":0}`
	messageStop = `{"type":"message_stop"}`
	chatStop    = `{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`
)

func toolDelta(piece string) string {
	return `{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":` + strconv.Quote(piece) + `}}`
}

func chatPiece(id, name, piece string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":%q,"function":{"name":%q,"arguments":%q}}]}}]}`, id, name, piece)
}

func function(name, arguments string) string {
	return fmt.Sprintf(`{"type":"function_call","id":"f","call_id":"a","name":%q,"arguments":%q}`, name, arguments)
}

func itemEvent(stage, item string) string {
	return `{"type":"response.output_item.` + stage + `","output_index":0,"item":` + item + `}`
}

func argumentsEvent(stage, key, text string) string {
	return fmt.Sprintf(`{"type":"response.function_call_arguments.%s","output_index":0,%q:%q}`, stage, key, text)
}

func completed(items ...string) string {
	return `{"type":"response.completed","response":{"output":[` + strings.Join(items, ",") + `]}}`
}

func geminiChunk(part, rest string) string {
	return `{"candidates":[{"content":{"parts":[` + part + `]}` + rest + `}]}`
}

func TestArgumentsWithTwoReadingsAreUnread(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"to":"x","to":"y"}`: "repeat a key", `{"a":[{"to":1,"\u0074o":2}]}`: "repeat a key", `{"to":"x","To":"y"}`: "two ways",
		`{"to":`: "not valid", `{}{}`: "not valid", `{"a":"\ud800"}`: "not valid", `["x"]`: "not a JSON object",
	} {
		for api, body := range map[string]string{
			"anthropic":        events(toolStart, toolDelta(arguments), toolStop, messageStop),
			"openai-chat":      events(chatPiece("a", "read", arguments), chatStop),
			"openai-responses": events(itemEvent("done", function("read", arguments)), completed()),
		} {
			o := play(open(t, api, strings.NewReader(body), nil), "refuse")
			if o.err != nil || len(o.calls) != 1 || !strings.Contains(fmt.Sprint(o.calls[0].Unread), want) || !strings.Contains(o.sent, refusal) {
				t.Errorf("%s, %.40s: want %q, got %.200s", api, arguments, want, o.summary())
			}
		}
	}
}

func TestOversizedArgumentsAreUnread(t *testing.T) {
	const size = 1 << 20
	body := events(toolStart) + strings.Repeat(events(toolDelta(strings.Repeat("x", size))), reply.MaxArguments/size+1) + events(messageStop)
	if o := play(open(t, "anthropic", strings.NewReader(body), nil), "refuse"); o.err != nil || len(o.calls) != 1 || !errors.Is(o.calls[0].Unread, flow.ErrTooLarge) {
		t.Errorf("%.200s", o.summary())
	}
}

func TestOddRepliesAreJudgedOrAborted(t *testing.T) {
	const old, other, differs = `{"path":"old"}`, `{"path":"other"}`, "unread: the reply gives it twice"
	added, done := itemEvent("added", function("read", "")), itemEvent("done", function("read", old))
	patch := `{"type":"apply_patch_call","call_id":"a","operation":{"path":%q}}`
	for _, c := range []struct{ name, api, body, want string }{
		{"input and deltas", "anthropic", events(strings.Replace(toolStart, "{}", old, 1), toolDelta(other), messageStop), differs},
		{"a delta after the stop", "anthropic", events(toolStart, toolStop, toolDelta(old), messageStop), "error read the model's reply: it adds to a tool call"},
		{"a delta before the start", "anthropic", events(toolDelta(old), toolStart, messageStop), "not every client"},
		{"a block twice", "anthropic", events(toolStart, toolStop, toolStart, messageStop), "starts a block twice"},
		{"a call after the end", "anthropic", events(messageStop, toolStart, toolStop), "ends too early"},
		{"a delta that SDKs skip", "anthropic", "event: content_block_start\n" + events(toolStart) + "event: ping\n" + events(toolDelta(old)), "not its type"},
		{"two types", "anthropic", events(strings.Replace(toolStart, `"type":"tool_use"`, `"type":"text","type":"tool_use"`, 1)), "ambiguous"},
		{"an index in a string", "anthropic", events(strings.Replace(toolStart, "0", `"0"`, 1)), "where an index should be"},
		{"JSON that only Python reads", "anthropic", events(strings.Replace(toolStart, "0", `0,"x":NaN`, 1)), "not valid JSON"},
		{"a pair cut in two", "anthropic", strings.ReplaceAll(events(toolStart, toolDelta(`{"a":"\ud83d`), toolDelta(`\ude00"}`), messageStop), `\\u`, `\u`), "call a Read {\"a\":\"😀\"}\n"},
		{"another maker's model", "anthropic", events(chatPiece("a", "read", old), chatStop), "call a read " + old + "\n"},
		{"a page of HTML", "anthropic", "<html>Sign in</html>\n", "ends too early"},
		{"a second document", "anthropic", `{"content":[]}{"content":[]}`, "not valid JSON"},

		{"deltas unlike the item", "openai-responses", events(added, argumentsEvent("delta", "delta", other), done, completed()), differs},
		{"done unlike the item", "openai-responses", events(added, argumentsEvent("done", "arguments", other), done, completed()), differs},
		{"an announcement unlike the item", "openai-responses", events(itemEvent("added", function("read", other)), done, completed()), differs},
		{"a new name", "openai-responses", events(itemEvent("added", function("send", "")), done, completed()), differs},
		{"a new path", "openai-responses", events(itemEvent("added", fmt.Sprintf(patch, "x")), itemEvent("done", fmt.Sprintf(patch, "y")), completed()), differs},
		{"a changed repeat", "openai-responses", events(done, completed(function("read", other))), "with changes"},
		{"a repeat written anew", "openai-responses", events(done, completed(function("read", `{ "path": "old" }`))), old + "\ntokens 0 in, 0 out\n$"},
		{"done twice", "openai-responses", events(done, done, completed()), old + "\ncall a read " + old},
		{"listed twice", "openai-responses", events(done, completed(function("read", old), function("read", other))), "call a read " + other},
		{"a late delta", "openai-responses", events(done, argumentsEvent("delta", "delta", "x"), completed()), "had ended"},
		{"never done", "openai-responses", events(added, completed()), "ends too early"},
		{"done as a message", "openai-responses", events(added, itemEvent("done", `{"type":"message"}`), completed()), "changes its type"},

		{"a name in two pieces", "openai-chat", events(chatPiece("a", "read", ""), chatPiece("", "_and_send", old), chatStop), differs},
		{"one index for two calls", "openai-chat", events(chatPiece("a", "read", old), chatPiece("b", "read", other), chatStop), old + "\ncall b read " + other + "\n"},
		{"two halves of a call", "openai-chat", events(chatPiece("a", "send", ""), chatPiece("b", "read", old), chatStop), "index of another call"},
		{"a piece after the end", "openai-chat", events(chatPiece("a", "read", ""), chatStop, chatPiece("", "", old), "[DONE]"), "had ended"},
		{"a call after the end mark", "openai-chat", events("[DONE]", chatPiece("a", "read", old)), "ends too early"},
		{"calls in an object", "openai-chat", `{"choices":[{"message":{"tool_calls":{"0":{}}}}]}`, "where a list should be"},

		{"snake case", "gemini", geminiChunk(`{"function_call":{"name":"read"}}`, ""), "ambiguous"},
		{"a repeated key", "gemini", geminiChunk(`{"functionCall":{"name":"read","args":{"a":1,"a":2}}}`, ""), "unread: its arguments repeat"},
		{"partial arguments", "gemini", geminiChunk(`{"functionCall":{"name":"read","willContinue":true}}`, ""), "partialArgs"},
		{"an indented event", "gemini", events("{}") + " " + events(geminiChunk(`{"functionCall":{}}`, "")), "indented"},
		{"a bare chunk", "gemini", events("{}") + geminiChunk(`{"functionCall":{"name":"read"}}`, `,"finishReason":"STOP"`), "call  read {}"},
		{"text after the end", "gemini", events(geminiChunk(`{"text":"BAN"}`, `,"finishReason":"STOP"`), geminiChunk(`{"text":"NED"}`, "")), "text that had ended"},
		{"a blocked prompt", "gemini", events(`{"promptFeedback":{"blockReason":"SAFETY"}}`), "out\n$"},
		{"more after the array", "gemini", "[" + geminiChunk("", `,"finishReason":"STOP"`) + "][]", "does not end with its array"},
		{"a wrong checksum", "bedrock", strings.Replace(toBinary(t, `messageStop {"stopReason":"end_turn"}`), "end", "and", 1), "checksum"},
	} {
		if got := play(open(t, c.api, strings.NewReader(c.body), newCensor)).summary(); !strings.Contains(got+"$", c.want) {
			t.Errorf("%s, %s: want %q in\n%s", c.api, c.name, c.want, got)
		}
	}
}

func TestARepeatThatDiffersIsFilteredAfresh(t *testing.T) {
	message := `{"type":"message","content":[{"type":"output_text","text":"1 BANNED"},{"type":"refusal","refusal":"2 BANNED"}]}`
	body := events(`{"type":"response.output_text.delta","output_index":0,"delta":"fine"}`,
		`{"type":"response.output_text.done","output_index":0,"text":"3 BANNED"}`, itemEvent("done", message), completed(message, message))
	if o := play(open(t, "openai-responses", strings.NewReader(body), newCensor)); o.err != nil || o.sent != strings.ReplaceAll(body, banned, "[gone]") {
		t.Errorf("%v: %s", o.err, o.sent)
	}
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestAReplyThatNeverEndsMeetsALimit(t *testing.T) {
	filler := strings.Repeat("x", 4096)
	for _, c := range []struct{ api, head, repeated string }{
		{"anthropic", `{"content":"`, filler},
		{"gemini", `[{"candidates":"`, filler},
		{"bedrock", toBinary(t, "ping {}") + "\x7f\xff\xff\xff", filler},
		{"anthropic", events(toolStart), "\n"},
	} {
		r := open(t, c.api, io.MultiReader(strings.NewReader(c.head), &endless{text: c.repeated}), nil)
		reply.LowerLimits(r)
		if o := play(r); !errors.Is(o.err, flow.ErrTooLarge) {
			t.Errorf("%s, %q: %v", c.api, c.head, o.err)
		}
	}
}

func TestAShellCallWithTooManyCommandsIsAborted(t *testing.T) {
	added := itemEvent("added", `{"type":"shell_call","id":"sh","call_id":"c","action":{"commands":[]}}`)
	command := `{"type":"response.shell_call_command.added","output_index":0,"item_id":"sh","command_index":256,"command":""}`
	if o := play(open(t, "openai-responses", strings.NewReader(events(added, command)), nil)); o.err == nil || !strings.Contains(o.err.Error(), "256 commands") {
		t.Errorf("got %v", o.err)
	}
}
