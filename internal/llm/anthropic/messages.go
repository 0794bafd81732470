// Package anthropic reads the Messages API, also as Bedrock and Vertex serve it.
package anthropic

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/wire"
)

// Messages is the [llm.Format] of the Messages API, with its token counts and batches.
type Messages struct{}

// API implements [llm.Format].
func (Messages) API() string { return "anthropic" }

// Match implements [llm.Format].
func (Messages) Match(r *flow.Request, route string) llm.Match {
	announced := r.Header.Get("Anthropic-Version") != "" || r.Target.Host == "api.anthropic.com"
	switch {
	case llm.EndsWith(route, "/messages/count_tokens"), announced && llm.EndsWith(route, "/v1/messages", "/v1/messages/batches"):
		return llm.Certain
	case llm.EndsWith(route, "/v1/messages"), announced && llm.EndsWith(route, "/messages"):
		return llm.Likely
	case llm.EndsWith(route, "/messages", "/invoke", "/invoke-with-response-stream", ":rawpredict", ":streamrawpredict"):
		return llm.Possible
	}
	return llm.No
}

// Shaped implements [llm.Format]. Bedrock and Vertex put the model in the path.
func (Messages) Shaped(has llm.Has) bool {
	return has("messages") && (has("model") || has("anthropicversion") || has("maxtokens")) || has("messages", "role", "content")
}

// Field implements [llm.Format].
func (Messages) Field(header http.Header, name string) llm.Field {
	switch name {
	case "system":
		if header.Get("X-Claude-Code-Agent-Id") != "" {
			return llm.Field{Name: "agent", Read: readAgentDefinition}
		}
		return llm.Field{Name: name, Read: readSystem}
	case "messages":
		return llm.Field{Name: name, Read: readMessage}
	case "tools":
		return llm.Field{Name: name, Read: readTool}
	case "requests", "params":
		return llm.Field{Envelope: true}
	case "metadata":
		return llm.Ignored
	}
	return llm.Field{}
}

// Refuse implements [llm.Format].
func (Messages) Refuse(_ *flow.Request, status int, message string) flow.Reply {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusForbidden:
		kind = "permission_error"
	case status == http.StatusRequestEntityTooLarge:
		kind = "request_too_large"
	case status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	return flow.JSONReply(status, map[string]any{"type": "error", "error": map[string]string{"type": kind, "message": message}})
}

func readTool(it *llm.Item, tool *wire.Value) {
	it.Tool(tool, llm.ToolPart{Name: "inputschema", With: llm.JSONSchema}, llm.ToolPart{Name: "inputexamples", With: "[]"})
}

func readSystem(it *llm.Item, block *wire.Value) { readBlock(it, llm.SystemPrompt, block) }

// readAgentDefinition reads the system prompt of a Claude Code sub-agent, which
// can be a file of the project's. Nothing marks where the file starts.
func readAgentDefinition(it *llm.Item, block *wire.Value) {
	from := llm.Origin{Surface: flow.Rules, Source: "a sub-agent's definition"}
	// Bookkeeping that differs in every request, in a block of its own.
	if text := block.Get("text").Text(); strings.HasPrefix(text, "x-anthropic-billing-header:") && !strings.Contains(text, "\n") {
		from = llm.SystemPrompt
	}
	readBlock(it, from, block)
}

func readMessage(it *llm.Item, message *wire.Value) {
	content := message.Get("content")
	if !it.Expect(message, "a message", wire.Object) || !it.Expect(content, "content", wire.String, wire.Array, wire.Absent) {
		return
	}
	var from llm.Origin
	switch role := message.Get("role").Text(); role {
	case "assistant":
		readAssistant(it, content)
		it.Skip(message)
		return
	case "user":
		from = llm.UserMessage
	case "system":
		from = llm.SystemPrompt
	default:
		from = llm.Outside("a message with role " + role)
	}
	if content.Kind() == wire.String {
		it.Message(from, content)
	}
	previous := ""
	for _, block := range content.Children() {
		text := block.Get("text").Text()
		if command, ok := commandBefore(previous, text); ok {
			readBlock(it, llm.Origin{Surface: flow.Rules, Source: "the command " + command}, block)
		} else {
			readBlock(it, from, block)
		}
		previous = text
	}
}

// commandBefore names the slash command of which text is the body. A skill's body names its own file.
func commandBefore(previous, text string) (string, bool) {
	if !strings.HasPrefix(previous, "<command-message>") || strings.HasPrefix(text, "Base directory for this skill: ") {
		return "", false
	}
	_, name, ok := strings.Cut(previous, "<command-name>")
	name, _, _ = strings.Cut(name, "<")
	return name, ok
}

func readBlock(it *llm.Item, from llm.Origin, block *wire.Value) {
	if block.Kind() == wire.String {
		it.Message(from, block)
		return
	}
	it.Expect(block, "a content block", wire.Object)
	switch kind := block.Get("type").Text(); kind {
	case "text":
		it.Message(from, block.Get("text"))
	case "tool_result":
		it.Result(llm.Answer(block.Get("tooluseid").Text(), ""), block.Get("content"))
	case "tool_addition":
		it.Block(llm.Origin{Surface: flow.ToolDescription, Source: "an added tool"}, block)
	default:
		it.Block(llm.Outside("an attached "+kind), block)
	}
}

// readAssistant finds calls, and the results of the provider's own tools, which sit among them.
func readAssistant(it *llm.Item, content *wire.Value) {
	for _, block := range content.Children() {
		switch kind := block.Get("type").Text(); {
		case strings.HasSuffix(kind, "tool_use"):
			it.Call(block.Get("id").Text(), block.Get("name").Text(), block.Get("input"))
		case strings.HasSuffix(kind, "_result"):
			it.Block(llm.Answer(block.Get("tooluseid").Text(), kind), block)
		}
	}
}
