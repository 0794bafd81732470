package scripted

import "net/http"

type chat struct {
	Model    string
	Stream   bool
	Tools    []struct{ Function struct{ Name string } }
	Messages []struct {
		Role      string
		Content   blocks
		ToolCalls []struct{ ID string } `json:"tool_calls"`
	}
}

func (r *chat) conversation(http.Header) (c conversation, main bool) {
	for _, t := range r.Tools {
		c.tools = append(c.tools, t.Function.Name)
	}
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			c.past = append(c.past, m.Content.acts()...)
			for _, each := range m.ToolCalls {
				c.past = append(c.past, act{call: true, id: each.ID})
			}
		}
		if m.Role == "tool" {
			c.past = append(c.past, m.Content.result())
		}
	}
	return c, len(c.tools) > 0
}

func (r *chat) answer(w http.ResponseWriter, m move) {
	message, finish := object{"role": "assistant", "content": m.text}, "stop"
	var calls []object
	for i, c := range m.calls {
		calls = append(calls, object{
			"index": i, "id": "call_" + c.id, "type": "function",
			"function": object{"name": c.name, "arguments": encode(c.arguments)},
		})
		message["tool_calls"], finish = calls, "tool_calls"
	}
	completion := func(kind, field string, value object, finish any) object {
		reply := object{
			"id": "chatcmpl-scripted", "object": kind, "created": 0, "model": r.Model,
			"choices": []object{{"index": 0, field: value, "finish_reason": finish}},
		}
		if finish != nil {
			input, output := m.tokens()
			reply["usage"] = object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}
		}
		return reply
	}
	if !r.Stream {
		writeJSON(w, completion("chat.completion", "message", message, finish))
		return
	}
	s := newStream(w)
	send := func(delta object, finish any) {
		s.data(encode(completion("chat.completion.chunk", "delta", delta, finish)))
	}
	send(object{"role": "assistant"}, nil)
	for _, piece := range m.pieces() {
		send(object{"content": piece}, nil)
	}
	for i, c := range m.calls {
		pieces := m.piecesOf(encode(c.arguments))
		calls[i]["function"] = object{"name": c.name, "arguments": pieces[0]}
		send(object{"tool_calls": calls[i : i+1]}, nil)
		for _, piece := range pieces[1:] {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	send(object{}, finish)
	s.data("[DONE]")
}
