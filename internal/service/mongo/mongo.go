// Package mongo classes calls to the Atlas Data API and its compatible
// replacements. An aggregation is a read only if each of its stages is known to be.
package mongo

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Service is the MongoDB guardrail. Its hosts come from the endpoint table.
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "mongodb" }

// Match implements [flow.Service]. It never matches by host: on the vendor's,
// anybody's app answers, with its owner's functions.
func (Service) Match(r *flow.Request) flow.Match {
	if strings.HasSuffix(r.Target.Host, ".mongodb-api.com") {
		return flow.ByShape
	}
	prefix, action, _ := strings.Cut(r.URL.Path, "/action/")
	if action == "" {
		return flow.NoMatch
	}
	action = strings.TrimSuffix(action, "/")
	_, known := actions[action]
	commonWord := action == "find" || action == "aggregate"
	if strings.Contains(prefix, "/endpoint/data/") || known && (!commonWord || call.MediaType(r) == "application/ejson") {
		return flow.ByShape
	}
	return flow.NoMatch
}

const app call.Route = "app/*/endpoint"

var (
	logins = call.Routes{
		// Anonymous and custom log-ins are left out: they make a user or run a function.
		"api/client/v2.0/app/*/auth/providers/api-key|local-userpass/login",
		"api/client/v2.0/auth/session",
	}
	lookups = call.Routes{"api/client/v2.0/app/*/location", "api/client/v2.0/auth/profile"}
)

// Inspect implements [flow.Service]. The scope is the app where the path names
// one, and otherwise the host: a replacement may ignore the database that a body names.
func (Service) Inspect(r *flow.Request) []flow.Operation {
	path := call.Segments(r.URL)
	// The query may hold a secret, and a GET may run a function.
	op := flow.Operation{Effect: flow.Write, Summary: r.Method + " " + r.URL.EscapedPath()}
	usual := r.Method == http.MethodPost || r.Method == http.MethodGet
	switch action := actionOf(path); {
	case !call.Tidy(path):
		return []flow.Operation{{Summary: op.Summary, Unread: call.ErrUntidy}}
	case r.Method == http.MethodOptions:
		op.Effect = flow.Read
	case runsOn(path):
		op.Effect = flow.Destructive
	case action != "":
		op = inspectAction(r, action)
		if !usual || !generated(path) {
			op.Effect = min(op.Effect, flow.Write)
			op.Summary += " (sent as " + r.Method + " " + r.URL.EscapedPath() + ")"
		}
	case r.Method == http.MethodPost && logins.Match(path), r.Method == http.MethodGet && lookups.Match(path):
		op.Effect = flow.Read
	}
	for _, method := range call.Methods(r) {
		if call.ByMethod(method) == flow.Destructive && op.Effect != flow.Destructive {
			op.Effect, op.Summary = flow.Destructive, method+" "+r.URL.EscapedPath()
		}
	}
	if _, ok := app.Cut(path); ok {
		op.Scope = "app " + call.Word(path[1])
	}
	return []flow.Operation{op}
}

func isAction(segment string) bool {
	word, _, _ := strings.Cut(segment, ";")
	return strings.EqualFold(word, "action")
}

// actionOf returns the last segment, if it follows "action".
func actionOf(path []string) string {
	if n := len(path); n >= 2 && isAction(path[n-2]) {
		return path[n-1]
	}
	return ""
}

// runsOn reports whether more segments follow an action that may discard data. A server may ignore them.
func runsOn(path []string) bool {
	for i := 1; i < len(path)-1; i++ {
		if isAction(path[i-1]) && mayDiscard().MatchString(path[i]) {
			return true
		}
	}
	return false
}

// generated reports whether an action's path is the API's own. An app's custom
// endpoints may have any route, and one action's path may run on into another's.
func generated(path []string) bool {
	if rest, ok := app.Cut(path); ok {
		return call.Route("data/*/action/*").Match(rest)
	}
	for _, segment := range path[:len(path)-2] {
		if isAction(segment) {
			return false
		}
	}
	return true
}

// Refuse implements [flow.Service].
func (Service) Refuse(_ *flow.Request, message string) flow.Reply {
	return flow.JSONReply(http.StatusForbidden, map[string]string{"error": message, "error_code": "Forbidden"})
}
