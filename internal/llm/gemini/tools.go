package gemini

import (
	"cmp"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/llm"
	"drawbar/internal/llm/wire"
)

// An OpenAPI object must have a property.
const openAPISchema llm.Template = `{"type":"OBJECT","description":"` + llm.Hole + `","properties":{"unused":{"type":"STRING"}}}`

var toolParts = []llm.ToolPart{
	{Name: "parameters", With: openAPISchema}, {Name: "parametersjsonschema", With: llm.JSONSchema},
	{Name: "response", With: openAPISchema}, {Name: "responsejsonschema", With: llm.JSONSchema},
}

const codeExecution = "codeExecution"

// builtIn gives each tool one name, however its key is spelled.
var builtIn = map[string]flow.Offer{
	"computeruse":           {Name: "computerUse", Runner: flow.Agent},
	"codeexecution":         {Name: codeExecution, Runner: flow.ProviderInside},
	"filesearch":            {Name: "fileSearch", Runner: flow.ProviderInside},
	"retrieval":             {Name: "retrieval", Runner: flow.ProviderInside},
	"googlesearch":          {Name: "googleSearch", Runner: flow.ProviderSearches},
	"googlesearchretrieval": {Name: "googleSearchRetrieval", Runner: flow.ProviderSearches},
	"enterprisewebsearch":   {Name: "enterpriseWebSearch", Runner: flow.ProviderSearches},
	"googlemaps":            {Name: "googleMaps", Runner: flow.ProviderSearches},
	"urlcontext":            {Name: "urlContext", Runner: flow.ProviderFetches},
}

func readTools(it *llm.Item, tools *wire.Value) {
	if !it.Expect(tools, "a tool", wire.Object) {
		return
	}
	for _, declaration := range list(tools.Get("functiondeclarations")) {
		name := declaration.Get("name").Text()
		it.Tool(name, declaration, toolParts...)
		it.Offer(flow.Offer{Name: name}, declaration)
	}
	for _, server := range list(tools.Get("mcpservers")) {
		it.OfferServer(server.Get("name").Text(), server.Get("streamablehttptransport").Get("url").Text(), server)
	}
	for _, tool := range tools.Children() {
		if tool.Name == "functiondeclarations" || tool.Name == "mcpservers" || tool.Kind() == wire.Absent {
			continue
		}
		offer, known := builtIn[tool.Name]
		if outside := tool.Get("externalapi"); !known || outside != nil {
			offer = flow.Offer{Name: cmp.Or(offer.Name, tool.KeyText()), Runner: flow.ProviderFetches, Destination: outside.Get("endpoint").Text()}
		}
		if it.Offer(offer, tool); offer.Runner == flow.Agent {
			it.OfferUnlisted() // its actions are the provider's to name
		}
	}
}

func readToolConfig(it *llm.Item, config *wire.Value) {
	for _, name := range list(config.Get("functioncallingconfig").Get("allowedfunctionnames")) {
		it.Refer(name.Text(), name)
	}
}

// providerTool names the tool whose result a part holds.
func providerTool(part *wire.Value) string {
	kind := part.Get("toolresponse").Get("tooltype").Text()
	switch {
	case part.Get("codeexecutionresult") != nil:
		return codeExecution
	case strings.HasPrefix(kind, "GOOGLE_SEARCH"):
		kind = "googlesearch"
	}
	return cmp.Or(builtIn[strings.ToLower(strings.ReplaceAll(kind, "_", ""))].Name, kind)
}

var uploaded = lazy.Regexp(`^(?:https://generativelanguage\.googleapis\.com/\w+/)?files/[\w-]+$`)

// readFile notes a file that the provider must fetch from elsewhere.
func readFile(it *llm.Item, part *wire.Value) {
	if uri := part.Get("filedata").Get("fileuri"); uri != nil && !uploaded().MatchString(uri.Text()) {
		it.OfferURL(uri)
	}
}

// Mend implements [llm.Format]. The API refuses an empty tool, and a calling mode with no function.
func (Generate) Mend(n *wire.Node, left llm.Left) {
	for above := n; above != nil && !left.Agent; above = above.Parent {
		if above.Name == "tools" {
			above.Parent.Get("toolconfig").Get("functioncallingconfig").Drop()
		}
	}
	if n.Emptied() {
		n.Drop()
	}
}
