package mcp

import (
	"slices"
	"strings"

	"drawbar/internal/llm/wire"
)

// MaxFailure is the longest error that can be part of a handshake.
const MaxFailure = 4 << 10

var (
	greeting = []string{"protocolVersion", "supportedVersions", "capabilities", "serverInfo", "instructions"}
	// handshake holds what a client asks by itself on connecting, with the members of each result.
	handshake = map[string][]string{
		"initialize": greeting, "server/discover": greeting, "ping": nil, "logging/setLevel": nil, "subscriptions/listen": nil,
		ListTools: {"tools"}, "prompts/list": {"prompts"}, ListResources: {"resources"}, "resources/templates/list": {"resourceTemplates"},
	}
	inAnyResult = []string{"_meta", "resultType", "nextCursor", "cacheScope", "ttlMs"}
	inEnvelope  = []string{"jsonrpc", "id", "method"}
)

// InHandshake reports whether a client calls a method merely to connect, and to learn what the server offers.
func InHandshake(method string) bool {
	_, ok := handshake[method]
	return ok
}

// Fits reports whether a response to such a method has no text but where the protocol has a place for it.
func (m *Message) Fits(method string) bool {
	if m.Failed {
		return len(m.root.Of(m.raw)) <= MaxFailure
	}
	return m.body.Kind() == wire.Object && m.textBut(slices.Concat(handshake[method], inAnyResult)...) == ""
}

// Rest returns all the text in a message, _meta included, but for the [Definition]s in a result of method.
func (m *Message) Rest(method string) string {
	switch {
	case !m.Failed && method == ListTools:
		return m.textBut("tools")
	case !m.Failed && Greets(method):
		return m.textBut("instructions")
	}
	return m.textBut()
}

func (m *Message) textBut(members ...string) string {
	values := without(m.root, inEnvelope)
	if i := slices.Index(values, m.body); i >= 0 && m.body.Kind() == wire.Object {
		values = slices.Replace(values, i, i+1, without(m.body, members)...)
	}
	return textOf(values...)
}

func without(object *wire.Value, keys []string) []*wire.Value {
	return slices.DeleteFunc(slices.Clone(object.Children()), func(v *wire.Value) bool { return slices.Contains(keys, v.KeyText()) })
}

// Asks reports whether any of the messages expects a response.
func (p *Post) Asks() bool { return slices.ContainsFunc(p.Messages, (*Message).IsRequest) }

// InHandshake reports whether nothing but the methods of a handshake expects a response.
func (p *Post) InHandshake() bool {
	return !slices.ContainsFunc(p.Messages, func(m *Message) bool {
		return m.Method != "" && !InHandshake(m.Method) && (m.IsRequest() || !strings.HasPrefix(m.Method, "notifications/"))
	})
}

// Failure returns the text in the body of an HTTP error, and whether that is a JSON-RPC error. It need have no id.
func Failure(body []byte) (text string, isRPC bool) {
	root, err := wire.Parse(body)
	if err != nil {
		return strings.TrimSpace(string(body)), false
	}
	return textOf(root), root.Get("jsonrpc").Text() == "2.0" && root.Get("error").Kind() == wire.Object
}
