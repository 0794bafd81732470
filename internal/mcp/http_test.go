package mcp

import (
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/flowtest"
)

func TestARespeltCallIsReadOrRefusedButNeverTakenForAnythingElse(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send"}}`
	for _, c := range []struct{ method, content, types, want string }{
		{"POST", strings.NewReplacer("json", `\u006ason`, "tools", `\u0074ools`).Replace(call), "application/json", ""},
		{"POST", call, "application/json; charset=utf-8", ""},
		{"POST", call, "application/json; charset=utf-7", "utf-7"},
		{"POST", strings.Replace(call, "json", "+AGo-son", 1), "application/json; charset=utf-7", "utf-7"},
		{"POST", call, "text/plain\napplication/json", "more than one"},
		{"post", call, "application/json", "POST"},
	} {
		r := flowtest.Request(t, c.method, "https://tools.example/mcp", []byte(c.content), "Accept", "application/json, text/event-stream")
		r.Header["Content-Type"] = strings.Split(c.types, "\n")
		post, err := ReadRequest(r, false)
		if c.want == "" && (post == nil || post.Messages[0].Method != CallTool) || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: got %v, %v", c, post, err)
		}
	}
}

func TestARespeltPathMayLeadToTheSameServer(t *testing.T) {
	at := func(url string) Server { return Reached(flowtest.Request(t, http.MethodPost, url, nil)) }
	for url, want := range map[string]bool{
		"https://tools.example/MCP/": true, "https://tools.example/x/../%6dcp;a?b": true,
		"https://tools.example/mcp/token": false, "https://other.example/mcp": false, "http://tools.example/mcp": false,
	} {
		if at("https://tools.example/mcp").SharesPlace(at(url)) != want {
			t.Errorf("%s: want %v", url, want)
		}
	}
}
