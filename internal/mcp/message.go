// Package mcp reads the Model Context Protocol for the gate, and bridges its stdio transport.
// It decides nothing. Start with [Parse], or with [Bridge].
//
// A message keeps its bytes, so fields and methods that we do not know pass as they came.
// One that two parsers could read in different ways is an error.
package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
)

// The limits.
const (
	MaxMessage = 32 << 20 // bytes in a message, or in a batch
	MaxBatch   = 100
	MaxPending = 1024 // unanswered requests on one connection
	MaxTools   = 4096 // of one server
	maxName    = 256  // bytes in an id, or in the name of a method or a tool
)

// The methods that the gate tells apart.
const (
	CallTool      = "tools/call"
	ListTools     = "tools/list"
	ListResources = "resources/list"
	Log           = "notifications/message"
	Sample        = "sampling/createMessage"
	Elicit        = "elicitation/create"
)

// ErrTooLarge is the error for a message past [MaxMessage].
var ErrTooLarge = fmt.Errorf("the MCP message is %w: the limit is %d MiB", flow.ErrTooLarge, MaxMessage>>20)

// A Message is one request, notification or response.
type Message struct {
	ID     jsonrpc.ID // not valid for a notification
	Method string     // "" for a response
	Failed bool       // it is a response with an error

	raw        []byte
	root, body *wire.Value // the body is its params, result or error
	misspelt   error
	changes    []wire.Change
}

// Parse reads one message, or a batch of them.
func Parse(data []byte) (messages []*Message, batch bool, err error) {
	if len(data) > MaxMessage {
		return nil, false, ErrTooLarge
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	root, err := wire.Parse(data)
	if err != nil {
		return nil, false, err
	}
	if root.Kind() != wire.Array {
		m, err := read(data, root)
		return []*Message{m}, false, err
	}
	if n := len(root.Children()); n == 0 || n > MaxBatch {
		return nil, true, fmt.Errorf("a batch holds from 1 to %d messages, not %d", MaxBatch, n)
	}
	for _, element := range root.Children() {
		m, err := read(data, element)
		if err != nil {
			return nil, true, err
		}
		messages = append(messages, m)
	}
	return messages, true, nil
}

func read(data []byte, root *wire.Value) (*Message, error) {
	if root.Kind() != wire.Object {
		return nil, errors.New("it is not a JSON object")
	}
	decoded, err := jsonrpc.DecodeMessage(root.Of(data))
	if err != nil {
		return nil, err
	}
	m := &Message{raw: data, root: root}
	id, method := m.get(root, "id"), m.get(root, "method")
	params, result, failure := m.get(root, "params"), m.get(root, "result"), m.get(root, "error")
	switch decoded := decoded.(type) {
	case *jsonrpc.Request:
		m.ID, m.Method, m.body = decoded.ID, decoded.Method, params
		if m.Method == "" || result != nil || failure != nil {
			return nil, errors.New("it is neither just a request nor just a response")
		}
	case *jsonrpc.Response:
		m.ID, m.body, m.Failed = decoded.ID, cmp.Or(result, failure), failure != nil
		if method != nil || params != nil || result != nil && failure != nil {
			return nil, errors.New("it is neither just a request nor just a response")
		}
	}
	if err := m.checkNames(id); err != nil {
		return nil, err
	}
	return m, m.Err()
}

func (m *Message) checkNames(id *wire.Value) error {
	if id != nil && id.End-id.Start > maxName || len(m.Method) > maxName {
		return fmt.Errorf("its id or method is %w: the limit is %d bytes", flow.ErrTooLarge, maxName)
	}
	if id.Kind() == wire.Scalar {
		// The SDK would take 1.5 for 1, and JavaScript would not.
		if _, err := strconv.ParseInt(string(id.Of(m.raw)), 10, 64); err != nil {
			return errors.New("its id is neither a string nor a whole number")
		}
	}
	for _, known := range []string{CallTool, ListTools} {
		if m.Method != known && strings.EqualFold(strings.TrimSpace(m.Method), known) {
			return fmt.Errorf("only some servers would take the method %q for %q", m.Method, known)
		}
	}
	return nil
}

// get returns a member that the protocol names. Any other spelling of it is noted for [Message.Err].
func (m *Message) get(object *wire.Value, key string) *wire.Value {
	member := object.Get(strings.ToLower(strings.TrimPrefix(key, "_")))
	if member != nil && member.KeyText() != key {
		m.misspelt = fmt.Errorf("only some parsers would take the key %.40q for %q", member.KeyText(), key)
	}
	return member
}

// Err reports an ambiguity in any part of the message that has been read so far.
func (m *Message) Err() error { return cmp.Or(m.misspelt, m.root.Ambiguity()) }

// IsRequest reports whether the message expects a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID.IsValid() }

// Cancels returns the id of the request that the message gives up, if any.
func (m *Message) Cancels() (id jsonrpc.ID) {
	if m.Method == "notifications/cancelled" {
		if v := m.get(m.body, "requestId"); v != nil {
			id = idOf(v.Of(m.raw))
		}
	}
	return id
}

// Bytes returns the message as it came, but for the edits.
func (m *Message) Bytes() []byte { return m.with(m.changes) }

func (m *Message) with(changes []wire.Change) []byte {
	if len(changes) == 0 {
		return m.root.Of(m.raw)
	}
	shifted := make([]wire.Change, len(changes))
	for i, change := range changes {
		shifted[i] = wire.Change{Range: change.Shift(-m.root.Start), With: change.With}
	}
	return wire.Apply(m.root.Of(m.raw), shifted)
}

func (m *Message) set(v *wire.Value, json string) {
	m.changes = append(m.changes, wire.Change{Range: v.Range, With: json})
}
