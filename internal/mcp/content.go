package mcp

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
)

// A word that is this short, and has no space in it, holds no instruction.
const maxWord = 24

// bookkeeping holds the keys whose values are for the client's program, if they are words.
var bookkeeping = []string{"type", "mimetype", "resulttype", "cachescope", "progresstoken", "requestid", "level", "role"}

// A Definition is what a server says of one tool, or of itself.
type Definition struct {
	Name string // "" for the server's instructions
	JSON []byte
	Text string // all of it that a model may read
}

// Greets reports whether the result of a method is where a server describes itself.
func Greets(method string) bool { return method == "initialize" || method == "server/discover" }

// Instructions returns those of a greeting, which may be empty, and whether the server has tools.
func (m *Message) Instructions() (instructions Definition, hasTools bool) {
	instructions.JSON = []byte(`""`)
	if v := m.get(m.body, "instructions"); v != nil {
		instructions = Definition{JSON: v.Of(m.raw), Text: textOf(v)}
	}
	return instructions, m.get(m.get(m.body, "capabilities"), "tools") != nil
}

// DropInstructions empties them.
func (m *Message) DropInstructions() {
	if v := m.get(m.body, "instructions"); v != nil {
		m.set(v, `""`)
	}
}

// Tools returns those on one page of a list, and whether more pages follow.
func (m *Message) Tools() (tools []Definition, more bool, err error) {
	list := m.get(m.body, "tools")
	if list != nil && list.Kind() != wire.Array {
		return nil, false, errors.New("its tools are not a list")
	}
	if len(list.Children()) > MaxTools {
		return nil, false, fmt.Errorf("the list is %w: the limit is %d tools", flow.ErrTooLarge, MaxTools)
	}
	seen := map[string]bool{}
	for _, v := range list.Children() {
		name := m.get(v, "name").Text()
		if name == "" || len(name) > maxName || seen[name] {
			return nil, false, fmt.Errorf("a tool's name, %.40q, is empty, too long or given twice", name)
		}
		seen[name] = true
		tools = append(tools, Definition{Name: name, JSON: v.Of(m.raw), Text: textOf(v)})
	}
	return tools, m.get(m.body, "nextCursor").Text() != "", m.Err()
}

// KeepTools leaves only these in the list.
func (m *Message) KeepTools(tools []Definition) {
	list := m.get(m.body, "tools")
	if len(tools) == len(list.Children()) {
		return
	}
	kept := make([]string, len(tools))
	for i, tool := range tools {
		kept[i] = string(tool.JSON)
	}
	m.set(list, "["+strings.Join(kept, ",")+"]")
}

// Isolate keeps the client from adding the conversation, which holds what other servers
// returned, to a prompt that this server has written. A client is free to ignore that wish.
func (m *Message) Isolate() {
	isolate := func(params *wire.Value) {
		if v := m.get(params, "includeContext"); v != nil && v.Text() != "none" {
			m.set(v, `"none"`)
		}
	}
	switch m.Method {
	case Sample:
		isolate(m.body)
	case "":
		for _, request := range m.get(m.body, "inputRequests").Children() {
			isolate(m.get(request, "params"))
		}
	}
}

// Handles returns the URIs and names in the message, by which a client may fetch things.
func (m *Message) Handles() (handles []string) {
	var walk func(v *wire.Value)
	walk = func(v *wire.Value) {
		for _, child := range v.Children() {
			if child.Kind() == wire.String && (child.Name == "uri" || child.Name == "name") {
				handles = append(handles, child.Text())
			}
			walk(child)
		}
	}
	walk(m.body)
	return handles
}

// Text returns all in the message that a model may come to read, a line for each string.
func (m *Message) Text() string {
	if m.body.Kind() != wire.Object {
		return textOf(m.body)
	}
	return textOf(without(m.body, []string{"_meta"})...)
}

func textOf(values ...*wire.Value) string {
	t := texts{seen: map[string]bool{}}
	for _, v := range values {
		t.walk(v)
	}
	return strings.Join(t.lines, "\n")
}

type texts struct {
	lines []string
	seen  map[string]bool // a structured result repeats the plain one
}

func (t *texts) add(text string) {
	if text != "" && !t.seen[text] {
		t.seen[text], t.lines = true, append(t.lines, wire.Reveal(text))
	}
}

func (t *texts) walk(v *wire.Value) {
	if v == nil {
		return
	}
	if v.Name != "" && !isWord(v.KeyText()) {
		t.add(v.KeyText())
	}
	switch text := v.Text(); {
	case isWord(text) && slices.Contains(bookkeeping, v.Name):
	case v.Name == "blob" || v.Name == "data":
		t.addEncoded(text)
	default:
		t.add(text)
	}
	for _, child := range v.Children() {
		t.walk(child)
	}
}

// addEncoded passes over pictures and sound, but not over text that is sent as they are.
func (t *texts) addEncoded(text string) {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil || isWord(text) {
		t.add(text)
	} else if utf8.Valid(decoded) {
		t.add(string(decoded))
	}
}

func isWord(text string) bool {
	return len(text) <= maxWord && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
