package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// A Verdict is what becomes of what one side has sent. The zero value drops it.
type Verdict struct {
	Onward []byte `json:"onward,omitempty"` // for the other side
	Back   []byte `json:"back,omitempty"`   // for the sender
	Note   string `json:"note,omitempty"`   // why something was dropped that neither side will hear of
}

// Join returns the verdict on messages that were sent together.
func Join(verdicts []Verdict, batch bool) (joined Verdict) {
	var onward, back [][]byte
	for _, v := range verdicts {
		onward, back, joined.Note = append(onward, v.Onward), append(back, v.Back), cmp.Or(joined.Note, v.Note)
	}
	joined.Onward, joined.Back = join(onward, batch), join(back, batch)
	return joined
}

func join(messages [][]byte, batch bool) []byte {
	switch messages = slices.DeleteFunc(messages, func(m []byte) bool { return m == nil }); {
	case len(messages) == 0:
		return nil
	case !batch:
		return messages[0]
	}
	return slices.Concat([]byte("["), bytes.Join(messages, []byte(",")), []byte("]"))
}

// Refusal returns the response that refuses a request. For a call it is a tool's error, which
// clients show and models read. It is nil if there is no id to answer to.
func Refusal(id jsonrpc.ID, method, message string) []byte {
	if method != CallTool || !id.IsValid() {
		return failure(id, jsonrpc.CodeInternalError, message)
	}
	result, _ := json.Marshal(&sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: message}}}) // text always encodes
	// Revisions from 2026-07-28 require the member, which the SDK lets only its own server set.
	result = append([]byte(`{"resultType":"complete",`), result[1:]...)
	encoded, _ := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: id, Result: result})
	return encoded
}

func failure(id jsonrpc.ID, code int64, message string) []byte {
	if !id.IsValid() {
		return nil
	}
	encoded, _ := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: code, Message: message}}) // text always encodes
	return encoded
}

// Refuse stops a message. Whoever waits for it, or for an answer to it, is told why.
func (m *Message) Refuse(why string) Verdict {
	switch {
	case m.IsRequest():
		return Verdict{Back: Refusal(m.ID, m.Method, why)}
	case m.Method == "":
		return Verdict{Onward: Refusal(m.ID, "", why)}
	}
	return Verdict{Note: why}
}

// Unreadable stops data that could not be judged. If it seems to have an id, whoever waits is told why.
func Unreadable(data []byte, why string) Verdict {
	refusal := failure(IDOf(data), jsonrpc.CodeInvalidRequest, why)
	if gjson.GetBytes(data, "method").Exists() {
		return Verdict{Back: refusal, Note: why}
	}
	return Verdict{Onward: refusal, Note: why}
}

// IDOf returns the id that unreadable data seems to have, if any.
func IDOf(data []byte) jsonrpc.ID { return idOf([]byte(gjson.GetBytes(data, "id").Raw)) }

func idOf(raw []byte) (id jsonrpc.ID) {
	var value any
	if _, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		value = json.Number(raw)
	} else if text := ""; len(raw) <= maxName && json.Unmarshal(raw, &text) == nil && raw[0] == '"' {
		value = text
	}
	id, _ = jsonrpc.MakeID(value) // it is of a type that an id may have
	return id
}
