package llm

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
)

// An agent sends its headers whichever API it is pointed at. A sub-agent counts as its parent's conversation.
var conversationHeaders = []string{
	"X-Claude-Code-Session-Id", "Session-Id", "Session_id", "X-Opencode-Parent-Session-Id", "X-Opencode-Session-Id",
}

func conversationIn(header http.Header) string {
	for _, name := range conversationHeaders {
		if id := header.Get(name); id != "" {
			return brief(id)
		}
	}
	return ""
}

// delegated reports whether a model wrote the request's prompt: a sub-agent's task, or a tool's side question.
func delegated(r *flow.Request) bool {
	header := r.Header
	if strings.HasPrefix(header.Get("User-Agent"), "GeminiCLI") { // it streams only the conversation itself
		return !EndsWith(Route(r), ":streamgeneratecontent")
	}
	return header.Get("X-Claude-Code-Agent-Id") != "" || header.Get("X-Claude-Code-Request-Class") == "auxiliary" ||
		header.Get("X-Codex-Parent-Thread-Id") != "" || header.Get("X-Opencode-Parent-Session-Id") != ""
}

// Conversation notes the id that the agent gives its conversation. A header outranks it.
func (it *Item) Conversation(id string) { it.conversation = brief(id) }

// ConversationID is a field that holds that id.
var ConversationID = Setting("conversation id", func(it *Item, v *wire.Value) { it.Conversation(v.Text()) })

// HeldByProvider is a field that points to history or tools which the provider keeps.
var HeldByProvider = Setting("held by the provider", func(it *Item, _ *wire.Value) { it.OfferUnlisted() })
