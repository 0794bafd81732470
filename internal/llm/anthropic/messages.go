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
	case llm.EndsWith(route, "/v1/messages"), announced && llm.EndsWith(route, "/messages"),
		invokes(route) && strings.Contains(route, "anthropic."):
		return llm.Likely
	case llm.EndsWith(route, "/messages", "/invoke", "/invoke-with-response-stream", ":rawpredict", ":streamrawpredict"):
		return llm.Possible
	}
	return llm.No
}

func invokes(route string) bool {
	return llm.OnBedrock(route, "/invoke", "/invoke-with-response-stream")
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
	case "mcpservers":
		return llm.Setting(name, readServer)
	case "toolchoice":
		return llm.Setting(name, readChoice)
	case "container":
		return llm.Setting(name, func(it *llm.Item, v *wire.Value) { it.Refer(codeExecution, v) })
	case "thread":
		return llm.Setting(name, func(it *llm.Item, v *wire.Value) {
			if v.Get("previousmessageid") != nil {
				it.OfferUnlisted()
			}
		})
	case "metadata":
		return llm.Field{Name: name, Read: readMetadata}
	}
	return llm.Field{}
}

// Refuse implements [llm.Format].
func (Messages) Refuse(r *flow.Request, status int, message string) flow.Reply {
	if invokes(llm.Route(r)) {
		return llm.BedrockRefusal(status, message)
	}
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

// readMetadata finds Claude Code's session. Its user id is JSON, or in older versions ends with the id.
func readMetadata(it *llm.Item, metadata *wire.Value) {
	it.Skip(metadata)
	user := metadata.Find("userid").Text()
	if fields, err := wire.Parse([]byte(user)); err == nil {
		it.Conversation(fields.Find("sessionid").Text())
	} else if _, id, ok := strings.Cut(user, "_session_"); ok {
		it.Conversation(id)
	}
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
	readNested(it, content)
	role := message.Get("role").Text()
	if role == "assistant" {
		readAssistant(it, content)
		it.Skip(message)
		return
	}
	from := llm.OriginOfRole(role)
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
		it.Block(llm.Origin{Surface: flow.ToolDescription, Source: "an added tool", Tool: readToolChange(it, block, block)}, block)
	case "tool_removal":
		it.Block(llm.Origin{Surface: flow.ToolDescription, Source: "a removed tool", Tool: readToolChange(it, block, block)}, block)
	default:
		it.Block(llm.Outside("an attached "+kind), block)
	}
}

// readAssistant finds calls, and the results of the provider's own tools, which sit among them.
func readAssistant(it *llm.Item, content *wire.Value) {
	for _, block := range content.Children() {
		switch kind := block.Get("type").Text(); {
		case strings.HasSuffix(kind, "tool_use"):
			name := block.Get("name").Text()
			if server := block.Get("servername"); server != nil {
				name = llm.Qualified(llm.Server(server.Text()), name)
			}
			it.Call(block.Get("id").Text(), name, block.Get("input"))
		case strings.HasSuffix(kind, "_result"):
			it.Block(llm.Answer(block.Get("tooluseid").Text(), strings.TrimSuffix(kind, "_tool_result")).ByProvider(), block)
		case kind == "mcp_tool_listing":
			server := llm.Server(block.Get("mcpservername").Text())
			it.Refer(server, block)
			for _, tool := range block.Get("tools").Children() {
				describeTool(it, llm.Qualified(server, tool.Get("name").Text()), tool)
			}
		case kind == "compaction":
			for _, change := range block.Get("toolchanges").Children() {
				readToolChange(it, change, nil)
			}
		}
	}
}
