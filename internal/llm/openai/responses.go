package openai

import (
	"cmp"
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/wire"
)

// Responses is the [llm.Format] of the Responses API, with its token counts and compaction.
type Responses struct{}

// API implements [llm.Format].
func (Responses) API() string { return "openai-responses" }

// Match implements [llm.Format].
func (Responses) Match(r *flow.Request, route string) llm.Match {
	announced := r.Target.Host == "api.openai.com" || fromCodex(r.Header)
	base := strings.TrimSuffix(strings.TrimSuffix(route, "/compact"), "/input_tokens")
	switch {
	case announced && llm.EndsWith(base, "/responses"):
		return llm.Certain
	case llm.EndsWith(base, "/v1/responses", "/openai/responses", "/codex/responses"):
		return llm.Likely
	case llm.EndsWith(base, "/responses"):
		return llm.Possible
	case announced && r.Upgrade() != "" && llm.EndsWith(route, "/realtime"):
		return llm.Likely
	}
	return llm.No
}

func fromCodex(header http.Header) bool {
	return header.Get("X-Codex-Turn-Metadata") != "" || strings.HasPrefix(strings.ToLower(header.Get("Originator")), "codex")
}

// Shaped implements [llm.Format].
func (Responses) Shaped(has llm.Has) bool {
	return has("model") && (has("input") || has("instructions")) ||
		has("input") && (has("previousresponseid") || has("prompt")) || has("input", "role", "content")
}

// Field implements [llm.Format].
func (Responses) Field(_ http.Header, name string) llm.Field {
	switch name {
	case "instructions":
		return llm.Field{Name: name, Read: func(it *llm.Item, v *wire.Value) { readInput(it, llm.SystemPrompt, v) }}
	case "input":
		return llm.Field{Name: name, Read: func(it *llm.Item, v *wire.Value) { readInput(it, llm.UserMessage, v) }}
	case "tools":
		return llm.Field{Name: name, Read: readTool}
	case "toolchoice":
		return llm.Setting(name, readChoice)
	case "promptcachekey":
		return llm.ConversationID
	case "previousresponseid":
		return llm.HeldByProvider
	case "conversation":
		return llm.Setting(name, func(it *llm.Item, v *wire.Value) {
			it.OfferUnlisted()
			it.Conversation(cmp.Or(v.Get("id"), v).Text())
		})
	case "prompt":
		return llm.Setting(name, func(it *llm.Item, v *wire.Value) {
			it.OfferUnlisted()
			readURLs(it, v)
		})
	case "metadata", "clientmetadata":
		return llm.Ignored
	}
	return llm.Field{}
}

// Refuse implements [llm.Format]. Codex tries six times after an error status,
// but shows the message of a failed response once and stops.
func (Responses) Refuse(r *flow.Request, status int, message string) flow.Reply {
	streamed := strings.HasSuffix(strings.TrimRight(r.URL.Path, "/"), "/responses")
	// A WebSocket needs its status, to fall back to HTTP.
	if !fromCodex(r.Header) || !streamed || r.Upgrade() == "websocket" {
		return errorReply(status, message)
	}
	event := flow.JSONReply(http.StatusOK, map[string]any{
		"type": "response.failed",
		"response": map[string]any{
			"id": "resp_drawbar", "object": "response", "status": "failed",
			"error": map[string]string{"code": "invalid_prompt", "message": message},
		},
	})
	event.ContentType, event.Body = "text/event-stream", []byte("event: response.failed\ndata: "+string(event.Body)+"\n")
	return event
}

// readInput reads an item, or a bare string with the given origin.
func readInput(it *llm.Item, from llm.Origin, item *wire.Value) {
	if item.Kind() == wire.String {
		it.Message(from, item)
		return
	}
	if !it.Expect(item, "an input item", wire.Object) {
		return
	}
	codexNotes := item.Get("internalchatmessagemetadatapassthrough")
	it.Skip(codexNotes)
	kind, id := item.Get("type").Text(), cmp.Or(item.Get("callid"), item.Get("id")).Text()
	readURLs(it, item.Get("content"))
	readURLs(it, item.Get("output"))
	switch {
	case kind == "" && item.Get("role") != nil, kind == "message":
		readMessage(it, item, codexNotes.Get("contentitemkinds").Children())
	case kind == "reasoning":
		it.Skip(item)
	case kind == "additional_tools", kind == "tool_search_output":
		for _, tool := range item.Get("tools").Children() {
			readTool(it, tool)
		}
	case kind == "mcp_list_tools":
		server := llm.Server(item.Get("serverlabel").Text())
		it.Refer(server, item)
		for _, tool := range item.Get("tools").Children() {
			it.Tool(nameOf(server, tool), tool, toolParts...)
		}
	case kind == "function_call_output", kind == "custom_tool_call_output":
		it.Result(llm.Answer(id, calledName(item, "")), item.Get("output"))
	case strings.HasSuffix(kind, "_call"), kind == "mcp_approval_request":
		name := calledName(item, kind)
		it.Call(id, name, cmp.Or(item.Get("arguments"), item.Get("input"), item.Get("action"), item.Get("operation")))
		// The provider's own tools keep their results in the call.
		for _, results := range []string{"output", "outputs", "results", "error"} {
			it.Block(llm.Answer(id, name).ByProvider(), item.Get(results))
		}
		it.Skip(item)
	case strings.HasSuffix(kind, "_output"):
		it.Block(llm.Answer(id, calledName(item, kind)), item)
	case kind == "agent_message":
		it.Block(llm.Outside("another agent's message"), item.Get("content"))
	default:
		it.Block(llm.Outside("an item of type "+kind).ByProvider(), item)
	}
}

// calledName names the tool of a call or a result. One of the provider's own has only its kind.
func calledName(item *wire.Value, kind string) string {
	name, namespace := item.Get("name").Text(), item.Get("namespace").Text()
	if server := item.Get("serverlabel"); server != nil {
		namespace = llm.Server(server.Text())
	}
	if name == "" {
		return strings.TrimSuffix(strings.TrimSuffix(kind, "_output"), "_call")
	}
	return llm.Qualified(namespace, name)
}

// readMessage is given Codex's label for each part, which is outside the text and so cannot be forged by it.
func readMessage(it *llm.Item, message *wire.Value, labels []*wire.Value) {
	role := message.Get("role").Text()
	if role == "assistant" {
		it.Skip(message)
		return
	}
	readContent(it, message.Get("content"), func(part int) llm.Origin {
		from := originOf(role)
		if part < len(labels) {
			if strings.HasPrefix(labels[part].Text(), "hooks.") {
				return llm.Outside("hook output")
			}
			from.Typed = from.Typed && labels[part].Text() == "user.text"
		}
		return from
	})
}
