package openai

import (
	"cmp"
	"net/http"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/wire"
)

// Chat is the [llm.Format] of the Chat Completions API.
type Chat struct{}

// API implements [llm.Format].
func (Chat) API() string { return "openai-chat" }

// Match implements [llm.Format].
func (Chat) Match(_ *flow.Request, route string) llm.Match {
	if llm.EndsWith(route, "/chat/completions") {
		return llm.Certain
	}
	return llm.No
}

// Shaped implements [llm.Format].
func (Chat) Shaped(has llm.Has) bool { return has("messages") }

// Field implements [llm.Format].
func (Chat) Field(_ http.Header, name string) llm.Field {
	switch name {
	case "messages":
		return llm.Field{Name: name, Read: readChatMessage}
	case "tools", "functions":
		return llm.Field{Name: name, Read: readTool}
	case "documents": // an extension of some compatible hosts
		return llm.Field{Name: name, Read: func(it *llm.Item, v *wire.Value) { it.Block(llm.Outside("an attached document"), v) }}
	case "toolchoice", "functioncall":
		return llm.Setting(name, readChoice)
	case "websearchoptions":
		return llm.Setting(name, func(it *llm.Item, v *wire.Value) {
			it.Offer(flow.Offer{Name: webSearch, Runner: flow.ProviderSearches}, v)
		})
	case "promptcachekey":
		return llm.ConversationID
	case "metadata":
		return llm.Ignored
	}
	return llm.Field{}
}

// Refuse implements [llm.Format].
func (Chat) Refuse(_ *flow.Request, status int, message string) flow.Reply {
	return errorReply(status, message)
}

func readChatMessage(it *llm.Item, message *wire.Value) {
	if !it.Expect(message, "a message", wire.Object) {
		return
	}
	readURLs(it, message.Get("content"))
	switch role := message.Get("role").Text(); role {
	case "assistant":
		for _, call := range message.Get("toolcalls").Children() {
			readChatCall(it, call.Get("id").Text(), cmp.Or(call.Get("function"), call.Get("custom")))
		}
		readChatCall(it, "", message.Get("functioncall"))
		it.Skip(message)
	case "tool", "function":
		it.Result(llm.Answer(message.Get("toolcallid").Text(), message.Get("name").Text()), message.Get("content"))
	default:
		readContent(it, message.Get("content"), func(int) llm.Origin { return originOf(role) })
	}
}

func readChatCall(it *llm.Item, id string, call *wire.Value) {
	if call != nil {
		it.Call(id, call.Get("name").Text(), cmp.Or(call.Get("arguments"), call.Get("input")))
	}
}
