package scripted

import (
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"
)

type responses struct {
	Model  string
	Stream bool
	Tools  []namespace
	Input  items
}

// A namespace is a tool, or a group of them.
type namespace struct {
	Name  string
	Tools []namespace
}

func toolNames(tools []namespace) (names []string) {
	for _, t := range tools {
		if t.Name != "" {
			names = append(append(names, t.Name), toolNames(t.Tools)...)
		}
	}
	return names
}

type items []item

type item struct {
	Type, Role      string
	CallID          string `json:"call_id"`
	Content, Output blocks
	Tools           []namespace
}

// UnmarshalJSON passes over input that is one string, and so holds no history.
func (i *items) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return nil
	}
	return json.Unmarshal(data, (*[]item)(i))
}

func (r *responses) conversation(header http.Header) (c conversation, main bool) {
	c.tools, c.namespaces = toolNames(r.Tools), true
	for _, each := range r.Input {
		c.tools = append(c.tools, toolNames(each.Tools)...)
		switch {
		case each.Type == "function_call", each.Type == "custom_tool_call":
			c.past = append(c.past, act{call: true, id: each.CallID})
		case each.Type == "function_call_output", each.Type == "custom_tool_call_output":
			c.past = append(c.past, each.Output.result())
		case each.Role == "assistant":
			c.past = append(c.past, each.Content.acts()...)
		}
	}
	metadata := struct {
		Kind string `json:"request_kind"`
	}{"turn"}
	_ = json.Unmarshal([]byte(header.Get("X-Codex-Turn-Metadata")), &metadata) // only Codex sends it
	return c, len(c.tools) > 0 && metadata.Kind == "turn"
}

// An output is one item of a response, and the parts of it that a stream sends later.
type output struct {
	item    object
	blank   object // overrides item when it is announced
	subject string // of the events that have its text
	field   string // that has all its text, in the last of those
	deltas  []string
}

func outputs(m move, serial string) (all []output) {
	if m.speaks() {
		all = append(all, output{
			object{
				"type": "message", "id": "msg_" + serial, "role": "assistant", "status": "completed",
				"content": []object{{"type": "output_text", "text": m.text, "annotations": []object{}}},
			},
			object{"content": []object{}}, "response.output_text", "text", m.pieces(),
		})
	}
	for i, c := range m.calls {
		all = append(all, c.output(m, serial+"_"+strconv.Itoa(i)))
	}
	return all
}

func (c call) output(m move, serial string) output {
	kind, id, field, event, input := "function_call", "fc_", "arguments", "response.function_call_arguments", encode(c.arguments)
	if c.script != "" {
		kind, id, field, event, input = "custom_tool_call", "ctc_", "input", "response.custom_tool_call_input", c.script
	}
	item := object{"type": kind, "id": id + serial, "call_id": "call_" + c.id, "name": c.name, "status": "completed", field: input}
	if c.namespace != "" {
		item["namespace"] = c.namespace
	}
	return output{item, object{field: ""}, event, field, m.piecesOf(input)}
}

func (o output) stream(index int, send func(string, object)) {
	about := func(field string, value any) object {
		return object{"output_index": index, "item_id": o.item["id"], "content_index": 0, field: value}
	}
	announced := maps.Clone(o.item)
	maps.Copy(announced, o.blank)
	announced["status"] = "in_progress"
	send("response.output_item.added", object{"output_index": index, "item": announced})
	parts, isMessage := o.item["content"].([]object)
	if isMessage {
		send("response.content_part.added", about("part", object{"type": "output_text", "text": "", "annotations": []object{}}))
	}
	for _, delta := range o.deltas {
		send(o.subject+".delta", about("delta", delta))
	}
	send(o.subject+".done", about(o.field, strings.Join(o.deltas, "")))
	if isMessage {
		send("response.content_part.done", about("part", parts[0]))
	}
	send("response.output_item.done", object{"output_index": index, "item": o.item})
}

func (r *responses) answer(w http.ResponseWriter, m move) {
	serial := strconv.Itoa(len(r.Input))
	all := outputs(m, serial)
	response := object{
		"id": "resp_" + serial, "object": "response", "created_at": 0, "model": r.Model,
		"status": "in_progress", "output": []object{},
	}
	send := func(string, object) {}
	if r.Stream {
		s, sequence := newStream(w), 0
		send = func(name string, fields object) {
			fields["sequence_number"] = sequence
			sequence++
			s.event(name, fields)
		}
	}
	send("response.created", object{"response": response})
	for i, o := range all {
		o.stream(i, send)
	}
	var done []object
	for _, o := range all {
		done = append(done, o.item)
	}
	response["status"], response["output"] = "completed", done
	input, written := m.tokens()
	response["usage"] = object{"input_tokens": input, "output_tokens": written, "total_tokens": input + written}
	if r.Stream {
		send("response.completed", object{"response": response})
	} else {
		writeJSON(w, response)
	}
}
