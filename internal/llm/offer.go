package llm

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm/marker"
	"drawbar/internal/llm/wire"
)

// AttachedURL names the offer that stands for an image or file which the provider is told to fetch.
const AttachedURL = "attached_url"

const separator = "__"

// Qualified returns a tool's name as a [flow.ToolCall] has it.
func Qualified(namespace, name string) string {
	if namespace == "" || namespace == "functions" {
		return name
	}
	return namespace + separator + name
}

// Server returns the name of an MCP server that the provider reaches, which is the namespace of its tools.
func Server(label string) string { return Qualified("mcp", label) }

// A catalogue is what one item says of the tools on offer.
type catalogue struct {
	entries    []entry
	namespaces []string // any name in one of them is on offer
	open       bool     // the provider knows of tools that the request does not list
}

// An entry is a place that offers a tool, or only refers to it.
type entry struct {
	flow.Offer
	offers bool
	at     wire.Range // what goes when the tool does
	inText bool       // that is a part of a string
}

func (it *Item) tools() *catalogue {
	if it.catalogue == nil {
		it.catalogue = &catalogue{}
	}
	return it.catalogue
}

func (it *Item) enter(e entry, v *wire.Value) {
	if v != nil {
		e.at = v.Range
	}
	e.Fixed = v == nil && !e.inText
	it.tools().entries = append(it.tools().entries, e)
}

// Offer notes a tool, and the value to drop if it is removed. With nil, it cannot be.
func (it *Item) Offer(o flow.Offer, v *wire.Value) { it.enter(entry{Offer: o, offers: true}, v) }

// Refer notes a value that makes no sense without the named tool. With nil, the tool cannot be removed.
func (it *Item) Refer(name string, v *wire.Value) { it.enter(entry{Offer: flow.Offer{Name: name}}, v) }

// OfferServer notes an MCP server that the provider is told to reach.
func (it *Item) OfferServer(label, url string, v *wire.Value) {
	it.Offer(flow.Offer{Name: Server(label), Runner: flow.ProviderFetches, Destination: url}, v)
	it.tools().namespaces = append(it.tools().namespaces, Server(label))
}

// OfferURL notes an attachment that the provider must fetch. It passes over inline data.
func (it *Item) OfferURL(v *wire.Value) {
	const inline = "data:"
	if v.Kind() != wire.String {
		return
	}
	raw := v.Inside().Of(it.raw)
	start := wire.Unescape(raw[:min(len(raw), 6*len(inline))]) // what follows may be megabytes
	if start != "" && !strings.HasPrefix(strings.ToLower(start), inline) {
		it.Offer(flow.Offer{Name: AttachedURL, Runner: flow.ProviderFetches, Destination: v.Text()}, nil)
	}
}

// OfferUnlisted notes that the model has tools whose names are not in the request.
func (it *Item) OfferUnlisted() { it.tools().open = true }

// offerDeferred notes the names that a prompt lists, in the section at r.
func (it *Item) offerDeferred(r wire.Range, names []marker.Deferred) {
	var offsets []int
	for _, d := range names {
		offsets = append(offsets, d.Start, d.End)
	}
	raw := wire.RawOffsets(r.Of(it.raw), offsets)
	for _, d := range names {
		name, line := strings.Clone(d.Name), wire.Range{Start: raw[d.Start], End: raw[d.End]}
		if d.Namespace {
			it.tools().namespaces = append(it.tools().namespaces, name)
		} else {
			it.enter(entry{Offer: flow.Offer{Name: name}, offers: true, at: line.Shift(r.Start), inText: true}, nil)
		}
	}
}

func (t *turn) Offers() (offers []flow.Offer) {
	seen, fixed := make(map[flow.Offer]bool, len(t.catalogues)), map[string]bool{}
	for _, c := range t.catalogues {
		for _, e := range c.entries {
			if e.Fixed {
				fixed[e.Name], e.Fixed = true, false
			}
			if e.offers && !seen[e.Offer] {
				offers, seen[e.Offer] = append(offers, e.Offer), true
			}
		}
	}
	for i := range offers {
		offers[i].Fixed = fixed[offers[i].Name]
	}
	return offers
}

func (t *turn) Offered(name string) bool {
	holds := func(namespace string) bool { return strings.HasPrefix(name, namespace+separator) }
	offers := func(e entry) bool { return e.Name == name && e.offers && e.Name != AttachedURL }
	return slices.ContainsFunc(t.catalogues, func(c placedCatalogue) bool {
		return c.open || slices.ContainsFunc(c.entries, offers) || slices.ContainsFunc(c.namespaces, holds)
	})
}
