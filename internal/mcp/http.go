package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/llm/wire"
)

// SessionHeader names the session of a request over HTTP, if the server keeps any.
const SessionHeader = "Mcp-Session-Id"

// maxSniffed is the longest body that is read only to see whether it is MCP.
const maxSniffed = 1 << 20

// ownMethod matches what sets MCP apart from other uses of JSON-RPC. A language server has "initialize" too.
var ownMethod = lazy.Regexp(`"method"\s*:\s*"(server\\?/discover|(tools|prompts|resources)\\?/)|"protocolVersion"\s*:\s*"20`)

// A Post is what a client sends over streamable HTTP. One that opens a stream or ends a session has no messages.
type Post struct {
	Messages []*Message
	Batch    bool
}

// ReadRequest returns nil, nil if r is not MCP. At a URL that is known for a server's, every body has to be.
func ReadRequest(r *flow.Request, known bool) (*Post, error) {
	marked := known || r.Header.Get(SessionHeader) != "" || r.Header.Get("Mcp-Protocol-Version") != "" || r.Header.Get("Mcp-Method") != ""
	if r.Length == 0 {
		if marked && r.Upgrade() == "" && (r.Method == http.MethodDelete || r.Method == http.MethodGet && AcceptsEvents(r)) {
			return &Post{}, nil
		}
		return nil, nil
	}
	if !marked && !worthSniffing(r) {
		return nil, nil
	}
	data, err := r.Body.Bytes(MaxMessage)
	if !known && (err != nil && !marked || err == nil && !looksLikeMCP(data, marked) && !isDisguised(r, marked)) {
		return nil, nil // clients put the protocol's headers on their OAuth requests too
	}
	post := &Post{}
	if err = cmp.Or(err, body.CheckType(r.Header)); err == nil {
		post.Messages, post.Batch, err = Parse(data)
	}
	if err == nil {
		err = post.agreesWith(r)
	}
	if err != nil {
		return nil, fmt.Errorf("read the MCP message: %w", err)
	}
	return post, nil
}

// AcceptsEvents reports whether the client is ready for a stream.
func AcceptsEvents(r *flow.Request) bool {
	return strings.Contains(strings.Join(r.Header["Accept"], ","), "text/event-stream")
}

func worthSniffing(r *flow.Request) bool {
	return strings.EqualFold(r.Method, http.MethodPost) && strings.Contains(strings.ToLower(strings.Join(r.Header["Content-Type"], ",")), "json") &&
		(r.Length > 0 && r.Length <= maxSniffed || AcceptsEvents(r) && r.Length <= MaxMessage)
}

func looksLikeMCP(data []byte, marked bool) bool {
	plainly := func(text []byte) bool {
		return bytes.Contains(text, []byte(`"jsonrpc"`)) && (marked || ownMethod().Match(text))
	}
	return plainly(data) || bytes.Contains(data, []byte(`\u00`)) && plainly([]byte(wire.Unescape(data)))
}

// isDisguised reports whether a client of MCP has sent text that we cannot look into.
func isDisguised(r *flow.Request, marked bool) bool {
	return (marked || AcceptsEvents(r)) && body.CheckType(r.Header) != nil
}

// agreesWith checks the headers that repeat the body, since a server's front end may route by them.
func (p *Post) agreesWith(r *flow.Request) error {
	if r.Method != http.MethodPost {
		return errors.New("it is not sent with POST")
	}
	for _, m := range p.Messages {
		for _, method := range r.Header["Mcp-Method"] {
			if method != m.Method {
				return errors.New("its Mcp-Method header names another method")
			}
		}
		for _, name := range r.Header["Mcp-Name"] {
			if m.Method == CallTool && headerText(name) != m.get(m.body, "name").Text() {
				return errors.New("its Mcp-Name header names another tool")
			}
		}
	}
	return nil
}

func headerText(value string) string {
	if encoded, ok := strings.CutPrefix(value, "=?base64?"); ok {
		if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?=")); err == nil {
			return string(decoded)
		}
	}
	return value
}
