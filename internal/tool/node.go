package tool

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
)

// A node is a value among a call's arguments.
type node struct {
	value *wire.Value
	data  []byte
}

// A scalar is the text of a string, or a number, true or false as JSON spells it.
type scalar struct {
	text string
	bare bool // not a string
}

// parseArguments takes the text of a free-form call for an argument named "input".
func parseArguments(call flow.ToolCall) (node, error) {
	data := call.Arguments
	if call.Freeform {
		data = fmt.Appendf(nil, `{"input":"%s"}`, wire.Escape(string(data)))
	} else if len(data) == 0 {
		data = []byte("{}")
	}
	value, err := wire.Parse(data)
	if errors.Is(err, flow.ErrTooLarge) {
		return node{}, err
	}
	if err != nil || value.Kind() != wire.Object { // the parser's error would quote the call
		return node{}, errors.New("its arguments are not one JSON object with distinct keys")
	}
	return node{value, data}, nil
}

func (n node) isList() bool   { return n.value.Kind() == wire.Array }
func (n node) isObject() bool { return n.value.Kind() == wire.Object }

// empty reports whether n is null, "" or [], which tools take for a value that was left out.
func (n node) empty() bool {
	return n.value.Kind() == wire.Absent || n.isList() && len(n.value.Children()) == 0 || string(n.value.Of(n.data)) == `""`
}

func (n node) scalar() (scalar, bool) {
	if n.value.Kind() == wire.Scalar {
		return scalar{text: string(n.value.Of(n.data)), bare: true}, true
	}
	return scalar{text: n.value.Text()}, n.value.Kind() == wire.String
}

// items yields the elements of a list, or the values of an object.
func (n node) items() iter.Seq[node] {
	return func(yield func(node) bool) {
		for _, child := range n.value.Children() {
			if !yield(node{child, n.data}) {
				return
			}
		}
	}
}

// members yields the values of an object with their keys, or the elements of a list with "".
func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		for item := range n.items() {
			key := ""
			if n.isObject() {
				key = wire.Unescape(item.value.Key.Inside().Of(n.data))
			}
			if !yield(key, item) {
				return
			}
		}
	}
}

// foldKey gives one spelling to keys that some server takes for the same.
func foldKey(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, key)
}
