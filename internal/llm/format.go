// Package llm finds the text in requests to models, says where each piece came
// from, lists the tools on offer, and can edit both while every other byte stays as it was.
//
// A [Reader] does what all APIs share; a [Format] knows one API's shape. Text that
// a format does not account for still ends up in a span. Nothing here does I/O of
// its own or reads a clock. docs/model-traffic.md has the rules.
package llm

import (
	"net/http"
	"path"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/llm/wire"
)

// A Format is one model API. Names of JSON keys are folded: lower case, no underscores.
type Format interface {
	// API names the format, such as "anthropic".
	API() string
	// Match judges a request by all but its body. route is its path, cleaned and in lower case.
	Match(r *flow.Request, route string) Match
	// Shaped reports whether a body belongs to the API.
	Shaped(has Has) bool
	// Field says how to read a top-level key. With the zero Field, any prose is [flow.Instructions].
	Field(header http.Header, name string) Field
	// Mend is given each value below the top that has lost a child through the removal of
	// a tool, or through Mend. It leaves a request that the provider accepts.
	Mend(n *wire.Node, left Left)
	// Refuse words message in the API's error envelope.
	Refuse(r *flow.Request, status int, message string) flow.Reply
}

// Left says which tools are still on offer.
type Left struct {
	Any   bool
	Agent bool // one that the agent runs
}

// Has reports whether a body has a top-level key and, if more are named, whether
// that holds an array whose first element has them all.
type Has func(name string, inFirst ...string) bool

// Match is how strongly a request's address and headers point to an API.
type Match int

// The degrees of Match.
const (
	No       Match = iota
	Possible       // other services use such paths, so only a body of the right shape counts
	Likely         // the API's usual path: broken JSON and WebSockets count too
	Certain        // whatever the body holds
)

// A Field is how a top-level key is read.
type Field struct {
	// Name identifies Read, whose results are cached under it.
	Name string
	// Read describes one item: the value, or each element if it is an array.
	// What it does must depend on v alone.
	Read func(it *Item, v *wire.Value)
	// Envelope marks an object, or an array of them, that holds a request's fields.
	Envelope bool
}

// Ignored is a field that the model never reads.
var Ignored = Field{Name: "ignored", Read: (*Item).Skip}

var unknownField = Setting("unknown", func(*Item, *wire.Value) {})

// Setting returns a field in which read takes notes, and any prose is [flow.Instructions].
func Setting(name string, read func(it *Item, v *wire.Value)) Field {
	return Field{Name: name, Read: func(it *Item, v *wire.Value) {
		read(it, v)
		it.rest(Origin{Surface: flow.Instructions, Source: "request settings"}, v)
	}}
}

// EndsWith reports whether route has any of the suffixes.
func EndsWith(route string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(route, suffix) {
			return true
		}
	}
	return false
}

// Route returns the path of r as the most lenient router reads it: cleaned, in lower
// case, with "\" for a slash, and without a servlet's ";parameters".
func Route(r *flow.Request) string {
	route := strings.ReplaceAll(r.URL.Path, `\`, "/")
	if strings.Contains(route, ";") {
		route = pathParameters().ReplaceAllString(route, "")
	}
	return strings.ToLower(path.Clean("/" + route))
}

var pathParameters = lazy.Regexp(`;[^/:]*`) // Google's method follows a colon
