// Package openai reads the Responses and Chat Completions APIs, which Azure, xAI
// and many other hosts also serve.
package openai

import (
	"cmp"
	"net/http"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/wire"
)

func errorReply(status int, message string) flow.Reply {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return flow.JSONReply(status, map[string]any{
		"error": map[string]any{"type": kind, "code": "blocked_by_drawbar", "param": nil, "message": message},
	})
}

func originOf(role string) llm.Origin {
	switch role {
	case "user":
		return llm.UserMessage
	case "system", "developer":
		return llm.SystemPrompt
	}
	return llm.Outside("a message with role " + role)
}

// readContent reads a message's content. from gives the origin of each part.
func readContent(it *llm.Item, content *wire.Value, from func(part int) llm.Origin) {
	if !it.Expect(content, "content", wire.String, wire.Array, wire.Absent) {
		return
	}
	if content.Kind() == wire.String {
		it.Message(from(0), content)
	}
	for i, part := range content.Children() {
		switch kind := part.Get("type").Text(); kind {
		case "text", "input_text":
			it.Message(from(i), part.Get("text"))
		default:
			it.Block(llm.Outside("an attached "+cmp.Or(kind, "part")), part)
		}
	}
}
