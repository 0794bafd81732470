package bedrock

import (
	"cmp"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/wire"
)

var systemTools = map[string]flow.Runner{"nova_grounding": flow.ProviderSearches, "nova_code_interpreter": flow.ProviderInside}

func readTool(it *llm.Item, tool *wire.Value) {
	switch spec, system := tool.Get("toolspec"), tool.Get("systemtool"); {
	case spec != nil:
		name := spec.Get("name").Text()
		it.Tool(name, spec, llm.ToolPart{Name: "inputschema", With: `{"json":` + llm.JSONSchema + `}`})
		it.Offer(flow.Offer{Name: name}, tool)
	case tool.Get("cachepoint") != nil:
	case system == nil && cmp.Or(tool.Get("name"), tool.Get("type")) != nil:
		native.Field(nil, "tools").Read(it, tool)
	default:
		name := cmp.Or(system.Get("name").Text(), "systemTool")
		runner, known := systemTools[name]
		if !known {
			runner = flow.ProviderFetches
		}
		it.Offer(flow.Offer{Name: name, Runner: runner}, tool)
	}
}

func readChoice(it *llm.Item, choice *wire.Value) {
	if name := cmp.Or(choice.Get("tool"), choice).Get("name"); name != nil {
		it.Refer(name.Text(), choice)
	}
}

func referenceName(tool *wire.Value) string {
	if server := tool.Get("servername"); server != nil {
		return llm.Server(server.Text())
	}
	return tool.Get("name").Text()
}

// standIn is there because Converse takes no empty list, and no history of calls without a list.
const standIn = `[{"toolSpec":{"name":"no_tool","description":"No tool is available. Do not call this.",` +
	`"inputSchema":{"json":{"type":"object","properties":{}}}}}]`

// Mend implements [llm.Format].
func (Converse) Mend(n *wire.Node, left llm.Left) {
	if n.Name != "tools" || n.Parent.Name != "toolconfig" {
		native.Mend(n, left)
		return
	}
	anyTool, afterTool := false, false
	for _, entry := range n.Children() {
		switch {
		case entry.Dropped():
		case entry.Get("cachepoint") == nil:
			anyTool, afterTool = true, true
		case afterTool:
			afterTool = false
		default: // it has nothing left to cache
			entry.Drop()
		}
	}
	if !anyTool {
		n.Set(standIn)
		n.Parent.Get("toolchoice").Drop()
	}
}
