package scripted

import "net/http"

type chat struct {
	Model    string
	Stream   bool
	Tools    []struct{ Function struct{ Name string } }
	Messages []struct {
		Role      string
		Content   blocks
		ToolCalls []object `json:"tool_calls"`
	}
}

func (r *chat) conversation(http.Header) (c conversation, main bool) {
	for _, t := range r.Tools {
		c.tools = append(c.tools, t.Function.Name)
	}
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			c.past = append(c.past, m.Content.acts()...)
			for range m.ToolCalls {
				c.past = append(c.past, act{call: true})
			}
		}
	}
	return c, len(c.tools) > 0
}

func (r *chat) answer(w http.ResponseWriter, m move) {
	message, finish := object{"role": "assistant", "content": m.text}, "stop"
	if c := m.call; c != nil {
		finish = "tool_calls"
		message["tool_calls"] = []object{{
			"index": 0, "id": "call_" + c.id, "type": "function",
			"function": object{"name": c.name, "arguments": encode(c.arguments)},
		}}
	}
	completion := func(kind, field string, value object, finish any) object {
		return object{
			"id": "chatcmpl-scripted", "object": kind, "created": 0, "model": r.Model,
			"choices": []object{{"index": 0, field: value, "finish_reason": finish}},
			"usage":   object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
		}
	}
	if !r.Stream {
		writeJSON(w, completion("chat.completion", "message", message, finish))
		return
	}
	s := newStream(w)
	s.data(encode(completion("chat.completion.chunk", "delta", message, nil)))
	s.data(encode(completion("chat.completion.chunk", "delta", object{}, finish)))
	s.data("[DONE]")
}
