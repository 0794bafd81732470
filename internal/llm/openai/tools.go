package openai

import (
	"cmp"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/llm/wire"
)

const (
	toolSearch = "tool_search"
	webSearch  = "web_search"
)

var toolParts = []llm.ToolPart{
	{Name: "serverdescription", With: llm.AsString},
	{Name: "parameters", With: llm.JSONSchema},
	{Name: "inputschema", With: llm.JSONSchema},
	{Name: "outputschema", With: llm.JSONSchema},
	{Name: "format", With: `{"type":"text"}`},
}

// definition unwraps a tool of Chat Completions.
func definition(tool *wire.Value) *wire.Value {
	return cmp.Or(tool.Get("function"), tool.Get("custom"), tool)
}

// nameOf names a tool, or a reference to one. A built-in tool goes by the type of its calls, less "_call".
func nameOf(namespace string, tool *wire.Value) string {
	switch kind := tool.Get("type").Text(); {
	case kind == "", kind == "function", kind == "custom", kind == "namespace":
		return llm.Qualified(cmp.Or(namespace, tool.Get("namespace").Text()), definition(tool).Get("name").Text())
	case kind == "mcp":
		return llm.Server(tool.Get("serverlabel").Text())
	case strings.HasPrefix(kind, webSearch):
		return webSearch
	case strings.HasPrefix(kind, "computer_use"):
		return "computer"
	default:
		return kind
	}
}

func readTool(it *llm.Item, tool *wire.Value) { readToolIn(it, "", tool) }

// readToolIn reads a tool of either API, or a namespace of them.
func readToolIn(it *llm.Item, namespace string, tool *wire.Value) {
	name := nameOf(namespace, tool)
	it.Tool(name, definition(tool), toolParts...)
	for _, inner := range tool.Get("tools").Children() {
		readToolIn(it, name, inner)
	}
	switch tool.Get("type").Text() {
	case "namespace":
	case "mcp":
		it.OfferServer(tool.Get("serverlabel").Text(), cmp.Or(tool.Get("serverurl"), tool.Get("connectorid"), tool.Get("tunnelid")).Text(), tool)
	default:
		runner, destination := runnerOf(tool)
		it.Offer(flow.Offer{Name: name, Runner: runner, Destination: destination}, tool)
		readURLs(it, tool.Get("inputimagemask"))
	}
	if flag := tool.Get("deferloading"); flag != nil { // refused where there is no search
		it.Refer(toolSearch, flag)
	}
}

func runnerOf(tool *wire.Value) (runner flow.Runner, destination string) {
	switch tool.Get("type").Text() {
	case "", "function", "custom", "local_shell", "apply_patch", "computer", "computer_use", "computer_use_preview":
		return flow.Agent, ""
	case toolSearch:
		if tool.Get("execution").Text() == "client" {
			return flow.Agent, ""
		}
		return flow.ProviderInside, ""
	case "file_search", "image_generation", "programmatic_tool_calling":
		return flow.ProviderInside, ""
	case "code_interpreter":
		return container(tool.Get("container"))
	case "shell":
		if place := tool.Get("environment"); place != nil && place.Get("type").Text() != "local" {
			return container(place)
		}
		return flow.Agent, ""
	case webSearch: // with live access, it opens any page that the model names
		if tool.Get("externalwebaccess").IsFalse() {
			return flow.ProviderSearches, ""
		}
	}
	return flow.ProviderFetches, ""
}

// container assumes that one made earlier has a network, since the request does not say.
func container(c *wire.Value) (runner flow.Runner, destination string) {
	kind, policy := c.Get("type").Text(), c.Get("networkpolicy")
	if (c == nil || kind == "auto" || kind == "container_auto") && (policy == nil || policy.Get("type").Text() == "disabled") {
		return flow.ProviderInside, ""
	}
	var domains []string
	for _, domain := range policy.Get("alloweddomains").Children() {
		domains = append(domains, domain.Text())
	}
	return flow.ProviderFetches, strings.Join(domains, ", ")
}

func readChoice(it *llm.Item, choice *wire.Value) {
	if choice.Kind() != wire.Object {
		return
	}
	if choice.Get("type").Text() != "allowed_tools" {
		it.Refer(nameOf("", choice), choice)
	}
	for _, tool := range cmp.Or(choice.Get("allowedtools"), choice).Get("tools").Children() {
		it.Refer(nameOf("", tool), tool)
	}
}

// readURLs finds the attachments that the provider must fetch, at any depth.
func readURLs(it *llm.Item, v *wire.Value) {
	for _, child := range v.Children() {
		switch child.Name {
		case "imageurl", "fileurl", "videourl", "audiourl":
			it.OfferURL(cmp.Or(child.Get("url"), child))
		default:
			readURLs(it, child)
		}
	}
}

// Mend implements [llm.Format].
func (Responses) Mend(n *wire.Node, left llm.Left) {
	if choice := n.Root().Get("toolchoice"); !left.Any && !choice.Is("auto") && !choice.Is("none") {
		choice.Drop()
	}
	switch {
	case n.Name != "tools" || !n.Emptied():
	case n.Parent == n.Root():
		n.Drop()
	case !n.Parent.Get("type").Is("tool_search_output"): // a search may find nothing
		n.Parent.Drop()
	}
}

// Mend implements [llm.Format].
func (Chat) Mend(n *wire.Node, _ llm.Left) {
	request := n.Root()
	switch {
	case !n.Emptied():
	case n.Name == "functions":
		n.Drop()
		request.Get("functioncall").Drop()
	case n.Parent == request:
		n.Drop()
		request.Get("paralleltoolcalls").Drop()
		fallthrough
	default: // the list in tool_choice
		request.Get("toolchoice").Drop()
	}
}
