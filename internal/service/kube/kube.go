// Package kube classes calls to a Kubernetes API server by what the server
// does with them. A dry run is a read only where the server honours it, and a
// Secret's values appear in nothing that this package returns.
package kube

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Service is the Kubernetes guardrail. Its hosts come from the endpoint table.
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "kubernetes" }

// Paths that no other API has. /api/v1/nodes and /api/v1/events are left out for that reason.
var unmistakable = []call.Route{
	"api/v1/namespaces/*/pods|services|secrets|configmaps|serviceaccounts|persistentvolumeclaims|replicationcontrollers",
	"apis/apps|batch|policy|autoscaling/v1|v2/namespaces/*/*",
}

// Match implements [flow.Service]. It never matches by host.
func (Service) Match(r *flow.Request) flow.Match {
	rt := parseRoute(r.URL)
	if !rt.found {
		return flow.NoMatch
	}
	if strings.HasSuffix(rt.group, ".k8s.io") || r.Header.Get("Kubectl-Command") != "" ||
		strings.Contains(r.Header.Get("User-Agent"), ") kubernetes/") || call.MediaType(r) == protobufType ||
		slices.ContainsFunc(unmistakable, func(route call.Route) bool { _, ok := route.Cut(rt.path); return ok }) {
		return flow.ByShape
	}
	return flow.NoMatch
}

// Inspect implements [flow.Service]. The scope is the cluster: the whole host,
// or the path prefix where one host serves several.
func (Service) Inspect(r *flow.Request) []flow.Operation {
	c := apiCall{Request: r, route: parseRoute(r.URL)}
	op := c.classify()
	op.Scope = c.prefix
	return []flow.Operation{op}
}

// Refuse implements [flow.Service]. Clients read a JSON Status even when they
// asked for protobuf or an upgrade.
func (Service) Refuse(_ *flow.Request, message string) flow.Reply {
	return flow.JSONReply(http.StatusForbidden, map[string]any{
		"kind":       "Status",
		"apiVersion": "v1",
		"metadata":   map[string]any{},
		"status":     "Failure",
		"reason":     "Forbidden",
		"code":       http.StatusForbidden,
		"message":    message,
	})
}
