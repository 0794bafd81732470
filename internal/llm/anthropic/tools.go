package anthropic

import (
	"cmp"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/wire"
)

const codeExecution = "code_execution"

// runners has the types of tool without their dates.
var runners = map[string]flow.Runner{
	"": flow.Agent, "custom": flow.Agent, "bash": flow.Agent, "text_editor": flow.Agent, "memory": flow.Agent, "wait": flow.Agent,
	"computer": flow.Agent, "computer_toolset": flow.Agent, "browser_toolset": flow.Agent,

	codeExecution: flow.ProviderInside, "advisor": flow.ProviderInside,
	"tool_search_tool_regex": flow.ProviderInside, "tool_search_tool_bm25": flow.ProviderInside,

	"web_search": flow.ProviderSearches,
}

func undated(kind string) string {
	const date = len("_20250101")
	if at := len(kind) - date; at > 0 && strings.TrimRight(kind[at:], "0123456789") == "_" {
		return kind[:at]
	}
	return kind
}

func readTool(it *llm.Item, tool *wire.Value) { describeTool(it, offerTool(it, tool, tool), tool) }

func describeTool(it *llm.Item, name string, tool *wire.Value) {
	it.Tool(name, tool, llm.ToolPart{Name: "inputschema", With: llm.JSONSchema}, llm.ToolPart{Name: "inputexamples", With: "[]"})
}

// offerTool returns the name of a tool, which holder defines.
func offerTool(it *llm.Item, tool, holder *wire.Value) string {
	kind := undated(tool.Get("type").Text())
	if kind == "mcp_toolset" { // mcp_servers makes the offer
		server := llm.Server(tool.Get("mcpservername").Text())
		it.Refer(server, holder)
		return server
	}
	runner, known := runners[kind]
	if !known {
		runner = flow.ProviderFetches
	} else if strings.HasSuffix(kind, "_toolset") {
		it.OfferUnlisted()
	}
	name := cmp.Or(tool.Get("name").Text(), kind)
	it.Offer(flow.Offer{Name: name, Runner: runner}, holder)
	for _, caller := range tool.Get("allowedcallers").Children() {
		if undated(caller.Text()) == codeExecution && holder != nil {
			it.Refer(codeExecution, caller)
		}
	}
	return name
}

func readServer(it *llm.Item, server *wire.Value) {
	it.OfferServer(server.Get("name").Text(), server.Get("url").Text(), server)
}

func readChoice(it *llm.Item, choice *wire.Value) {
	if name := choice.Get("name"); name != nil {
		it.Refer(name.Text(), name)
	}
}

// readToolChange returns the name in a tool_addition or tool_removal. holder is nil if it is signed.
func readToolChange(it *llm.Item, block, holder *wire.Value) string {
	tool := block.Get("tool")
	if definition := tool.Get("definition"); definition != nil {
		return offerTool(it, definition, holder)
	}
	name := tool.Get("name").Text()
	if server := tool.Get("servername"); server != nil {
		name = llm.Server(server.Text())
	}
	it.Refer(name, holder)
	return name
}

// readNested finds the references to tools, and the sources to fetch, in a block and those inside it.
func readNested(it *llm.Item, v *wire.Value) {
	if v.Kind() == wire.Array {
		for _, block := range v.Children() {
			readNested(it, block)
		}
	}
	if v.Kind() != wire.Object {
		return
	}
	switch v.Get("type").Text() {
	case "tool_reference":
		it.Refer(v.Get("toolname").Text(), v)
	case "url":
		it.OfferURL(v.Get("url"))
	}
	for _, name := range []string{"content", "source", "toolreferences"} {
		readNested(it, v.Get(name))
	}
}

// Mend implements [llm.Format].
func (Messages) Mend(n *wire.Node, _ llm.Left) {
	switch {
	case n.Name == "toolchoice":
		n.Get("type").Set(`"auto"`)
	case n.Name == "toolreferences": // as after a search with no match
	case !n.Emptied():
		keepBreakpoints(n)
		if n.Name == "tools" {
			keepOneLoaded(n)
		}
	case n.Name == "content" && n.Parent.Get("role") != nil:
		n.Parent.Drop()
	case n.Name == "content":
		n.Set(`"No tool was loaded."`)
	case n.Name == "tools":
		n.Drop()
		n.Parent.Get("toolchoice").Drop()
	default:
		n.Drop()
	}
}

func deferred(tool *wire.Node) bool { return tool.Get("deferloading").Raw() == "true" }

// keepBreakpoints moves the cache_control of what was dropped to the nearest block before it that may have one.
func keepBreakpoints(list *wire.Node) {
	marked := func(block *wire.Node) bool { return strings.HasPrefix(block.Get("cachecontrol").Raw(), "{") }
	blocks, carried := list.Children(), ""
	for i := len(blocks) - 1; i >= 0; i-- {
		switch block := blocks[i]; {
		case block.Dropped():
			if marked(block) {
				carried = block.Get("cachecontrol").Raw()
			}
		case carried != "" && !deferred(block) && block.Get("signature") == nil && !block.Get("type").Is("redacted_thinking"):
			if !marked(block) {
				block.Put("cache_control", carried)
			}
			carried = ""
		}
	}
}

// keepOneLoaded is for a rule of the API's: not every tool may be deferred.
func keepOneLoaded(tools *wire.Node) {
	var first *wire.Node
	for _, tool := range tools.Children() {
		if tool.Dropped() {
			continue
		}
		if !deferred(tool) {
			return
		}
		first = cmp.Or(first, tool)
	}
	first.Get("deferloading").Set("false")
}
