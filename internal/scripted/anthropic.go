package scripted

import (
	"net/http"
	"strconv"
)

type messages struct {
	Model  string
	Stream bool
	Tools  []struct {
		Name        string
		InputSchema object `json:"input_schema"`
	}
	Messages []struct {
		Role    string
		Content blocks
	}
}

func (r *messages) conversation(header http.Header) (c conversation, main bool) {
	for _, t := range r.Tools {
		if t.InputSchema != nil { // the provider's own tools have none
			c.tools = append(c.tools, t.Name)
		}
	}
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			c.past = append(c.past, m.Content.acts()...)
		}
		for _, b := range m.Content {
			if b.Type == "tool_result" {
				c.past = append(c.past, b.Content.result())
			}
		}
	}
	class := header.Get("X-Claude-Code-Request-Class") // sent to the provider's own host only
	return c, len(c.tools) > 0 && (class == "" || class == "main") && header.Get("X-Claude-Code-Agent-Id") == ""
}

func (r *messages) answer(w http.ResponseWriter, m move) {
	// Each block whole, as it is announced, and the deltas that fill it.
	var whole, empty []object
	var deltas [][]object
	stop := "end_turn"
	if m.speaks() {
		whole = append(whole, object{"type": "text", "text": m.text})
		empty = append(empty, object{"type": "text", "text": ""})
		deltas = append(deltas, nil)
		for _, piece := range m.pieces() {
			deltas[0] = append(deltas[0], object{"type": "text_delta", "text": piece})
		}
	}
	for _, c := range m.calls {
		stop = "tool_use"
		whole = append(whole, object{"type": "tool_use", "id": "toolu_" + c.id, "name": c.name, "input": c.arguments})
		empty = append(empty, object{"type": "tool_use", "id": "toolu_" + c.id, "name": c.name, "input": object{}})
		var pieces []object
		for _, piece := range m.piecesOf(encode(c.arguments)) {
			pieces = append(pieces, object{"type": "input_json_delta", "partial_json": piece})
		}
		deltas = append(deltas, pieces)
	}
	// Claude Code merges replies that share an id.
	id := "msg_" + strconv.Itoa(len(r.Messages))
	input, output := m.tokens()
	usage := object{"input_tokens": input, "output_tokens": output}
	message := object{
		"id": id, "type": "message", "role": "assistant", "model": r.Model,
		"content": whole, "stop_reason": stop, "stop_sequence": nil, "usage": usage,
	}
	if !r.Stream {
		writeJSON(w, message)
		return
	}
	s := newStream(w)
	message["content"], message["stop_reason"] = []object{}, nil
	message["usage"] = object{"input_tokens": input, "output_tokens": 1}
	s.event("message_start", object{"message": message})
	for i := range whole {
		s.event("content_block_start", object{"index": i, "content_block": empty[i]})
		for _, delta := range deltas[i] {
			s.event("content_block_delta", object{"index": i, "delta": delta})
		}
		s.event("content_block_stop", object{"index": i})
	}
	s.event("message_delta", object{"delta": object{"stop_reason": stop, "stop_sequence": nil}, "usage": usage})
	s.event("message_stop", object{})
}
