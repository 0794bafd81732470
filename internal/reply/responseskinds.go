package reply

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"drawbar/internal/llm"
)

// A callKind is a type of item that the agent carries out.
type callKind struct {
	name     string // of a built-in tool, which is also its type in the catalogue
	key      string // of the arguments, in the item
	freeform bool
	// What streams: the key of its full text in an event, and the member of the arguments that it is, if not all.
	eventKey, member string
}

var (
	functionCall = &callKind{key: "arguments", eventKey: "arguments"}
	customCall   = &callKind{key: "input", eventKey: "input", freeform: true}
	shellCall    = &callKind{name: "shell", key: "action", eventKey: "command", member: "commands"}
	patchCall    = &callKind{name: "apply_patch", key: "operation", eventKey: "diff", member: "diff"}
	computerCall = &callKind{name: "computer", key: "action"}
	unknownCall  = &callKind{}

	kindsByItem = map[string]*callKind{
		"function_call": functionCall, "custom_tool_call": customCall, "shell_call": shellCall,
		"apply_patch_call": patchCall, "computer_call": computerCall,
		"local_shell_call": {name: "local_shell", key: "action"},
		"tool_search_call": {name: "tool_search", key: "arguments"},
	}
	kindsByEvent = map[string]*callKind{
		"function_call_arguments": functionCall, "custom_tool_call_input": customCall,
		"shell_call_command": shellCall, "apply_patch_call_operation_diff": patchCall,
	}
)

// kindOf returns nil for an item that the agent does not carry out.
func kindOf(item value) *callKind {
	kind := item.get("type").text()
	switch {
	case kind == "tool_search_call" && item.get("execution").text() == "server",
		kind == "shell_call" && strings.HasPrefix(item.get("environment").get("type").text(), "container"):
		return nil
	case kindsByItem[kind] == nil && strings.HasSuffix(kind, "_call") && item.get("call_id").exists():
		return unknownCall // only the agent's calls need an id to answer to
	}
	return kindsByItem[kind]
}

func callID(item value) string { return cmp.Or(item.get("call_id").text(), item.get("id").text()) }

func (k *callKind) nameOf(item value) string {
	if k.name != "" {
		return k.name
	}
	name := cmp.Or(item.get("name").text(), strings.TrimSuffix(item.get("type").text(), "_call"))
	return llm.Qualified(item.get("namespace").text(), name)
}

// argumentsOf gives a batch of computer actions as {"actions":[...]}, with any single one beside it.
func (k *callKind) argumentsOf(item value) string {
	if k == unknownCall {
		return ""
	}
	arguments := item.get(k.key)
	switch batch := item.get("actions"); {
	case k == computerCall && batch.exists() && arguments.exists():
		return `{"action":` + arguments.raw + `,"actions":` + batch.raw + `}`
	case k == computerCall && batch.exists():
		return `{"actions":` + batch.raw + `}`
	}
	return spelled(arguments)
}

func (k *callKind) strandOf(arguments string, index int) (text string, exists bool) {
	if k.member == "" {
		return arguments, index == 0
	}
	path := k.member
	if k == shellCall {
		path += "." + strconv.Itoa(index)
	}
	found := gjson.Get(arguments, path)
	return found.Str, found.Exists()
}
