package clickhouse

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// handler returns an operation for a request that may reach a handler in the
// server's own configuration, which runs SQL that we cannot see.
func (r *request) handler() (op flow.Operation, ok bool) {
	op = flow.Operation{Effect: flow.Write, Summary: r.line()}
	for _, method := range call.Methods(r.Request) {
		op.Effect = min(op.Effect, call.ByMethod(method))
	}
	switch r.Method {
	case http.MethodGet, http.MethodOptions: // the server makes GET read-only for every handler
		return op, false
	case http.MethodHead, http.MethodPost:
		if r.isQueryEndpoint() {
			return op, false
		}
	}
	// Such a handler may take SQL from a parameter of any name.
	for _, f := range r.fields {
		if f.name == "query" || f.name == "password" || f.name == "user" {
			continue
		}
		other := request{Request: r.Request, parameters: r.parameters, sql: text{kept: []byte(f.value)}}
		for _, s := range classify(&other.sql, false) {
			if s.effect < op.Effect && s.unread == nil {
				op.Effect = s.effect
				op.Detail, _ = other.show(s)
			}
		}
	}
	return op, true
}

var pages = []string{"ping", "replicas_status", "play", "dashboard"}

// isQueryEndpoint allows for a gateway's path prefix. A handler with SQL of its
// own would reject a query parameter as an unknown setting.
func (r *request) isQueryEndpoint() bool {
	path := call.Segments(r.URL)
	if len(path) == 0 {
		return true
	}
	inURL, _ := parseQuery(r.URL.RawQuery) // open has checked it
	query := inURL.get("query")
	last := path[len(path)-1]
	return call.Tidy(path) && (query != "" || strings.EqualFold(last, "clickhouse") ||
		len(path) == 1 && (last == "query" || r.Method == http.MethodHead && slices.Contains(pages, last)))
}
