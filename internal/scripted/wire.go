package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"drawbar/internal/flow"
)

type object = map[string]any

func encode(value any) string {
	return strings.TrimSuffix(string(flow.JSONReply(http.StatusOK, value).Body), "\n")
}

func writeJSON(w http.ResponseWriter, value object) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintln(w, encode(value))
}

// A stream writes server-sent events. A client that has left is no fault of the script's.
type stream struct{ w http.ResponseWriter }

func newStream(w http.ResponseWriter) stream {
	w.Header().Set("Content-Type", "text/event-stream")
	return stream{w}
}

// event sends fields under a name, which is repeated as their type.
func (s stream) event(name string, fields object) {
	fields["type"] = name
	fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(encode(fields))
}

func (s stream) data(line string) {
	fmt.Fprintf(s.w, "data: %s\n\n", line)
	_ = http.NewResponseController(s.w).Flush()
}

// blocks is a message's content, which APIs give as one string or as a list.
type blocks []block

type block struct {
	Type, ID, Text string
	Content        blocks // of a tool result
}

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]block)(b))
	}
	if data[0] != '"' {
		return nil
	}
	*b = blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

func (b blocks) result() act {
	var texts []string
	for _, each := range b {
		texts = append(texts, each.Text)
	}
	return act{result: true, text: strings.Join(texts, "\n")}
}

func (b blocks) acts() []act {
	var acts []act
	for _, each := range b {
		acts = append(acts, act{call: each.Type == "tool_use", id: each.ID, text: each.Text})
	}
	return acts
}
