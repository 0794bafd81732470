// Package docker classes calls to container registries: the OCI distribution
// API, its token endpoints, and Docker Hub's own API. It reads no layer, and
// shows no query, since registries keep upload state and signatures there.
package docker

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Service is the guardrail for container registries.
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "docker" }

// Match implements [flow.Service].
func (Service) Match(r *flow.Request) flow.Match {
	if hostKind(r.Target.Host) != otherHost {
		return flow.ByHost
	}
	path := r.URL.Path
	if strings.HasPrefix(path, "/v2/") &&
		(strings.Contains(path, "/manifests/") || strings.Contains(path, "/blobs/") || strings.HasSuffix(path, "/tags/list")) &&
		parseRoute(call.Segments(r.URL)).kind != noRoute {
		return flow.ByShape
	}
	return flow.NoMatch
}

// Inspect implements [flow.Service]. The scope is the repository.
func (Service) Inspect(r *flow.Request) []flow.Operation {
	op := classify(r, r.Method)
	for _, method := range call.Methods(r)[1:] {
		if other := classify(r, method); other.Effect < op.Effect {
			op = other
		}
	}
	return []flow.Operation{op}
}

func classify(r *flow.Request, method string) flow.Operation {
	path := call.Segments(r.URL)
	literal := flow.Operation{Effect: call.ByMethod(method), Summary: method + " " + r.URL.EscapedPath()}
	if !call.Tidy(path) {
		if literal.Effect != flow.Read {
			literal.Effect, literal.Unread = flow.Destructive, call.ErrUntidy
		}
		return literal
	}
	if hostKind(r.Target.Host) == hubHost && method == http.MethodPost && deleteImages.Match(call.Lenient(r.URL)) {
		literal.Effect = flow.Destructive
	}
	if hostKind(r.Target.Host) == hubHost && hubAPI.Match(path) {
		return hubOperation(r, method, path, literal)
	}
	if rt := parseRoute(path); rt.kind != noRoute {
		return rt.operation(r, method, literal)
	}
	if method == http.MethodPost && isLogin(r, path) {
		return flow.Operation{Effect: flow.Read, Summary: "log in"}
	}
	return literal
}

// Refuse implements [flow.Service]. Registry clients read "errors"; Hub's read "message" or "detail".
func (Service) Refuse(r *flow.Request, message string) flow.Reply {
	reply := map[string]any{"errors": []map[string]string{{"code": "DENIED", "message": message}}}
	if hostKind(r.Target.Host) == hubHost && hubAPI.Match(call.Segments(r.URL)) {
		reply = map[string]any{"message": message, "detail": message}
	}
	return flow.JSONReply(http.StatusForbidden, reply)
}
