// Package gitlab classes calls to GitLab, hosted or self-managed: the REST API by
// route and parameters, GraphQL by top-level field, and the web site by method.
// It hands git's own traffic to the service that it is given.
package gitlab

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Pages (gitlab.io), workspaces and the Kubernetes agent's host lead to strangers' servers.
var ownHosts = call.Hosts{
	"gitlab.com":                      true,
	"www.gitlab.com":                  true,
	"cdn.artifacts.gitlab-static.net": true, // where a job's artifacts are redirected
}

// Service is the GitLab guardrail.
type Service struct{ call.Forge }

// New returns the service. git inspects and refuses clones, pushes and LFS.
func New(git flow.Service) Service {
	return Service{call.Forge{Git: git, Handler: handler, InspectOwn: inspect, RefuseOwn: refuse}}
}

// Name implements [flow.Service].
func (Service) Name() string { return "gitlab" }

// Match implements [flow.Service]. Other products have an /api/v4, but not these headers.
func (Service) Match(r *flow.Request) flow.Match {
	match := ownHosts.Match(r.Target)
	if match == flow.NoMatch && (r.Header["Private-Token"] != nil || r.Header["Job-Token"] != nil) {
		if _, _, ok := apiPath(r.Target.Host, call.EscapedSegments(r.URL)); ok {
			return flow.ByShape
		}
	}
	return match
}

// Groups nest, so a repository's name has any length. Pages about its files come after a "-".
func handler(r *flow.Request) call.Handler {
	segments := call.EscapedSegments(r.URL)
	switch prefix, _, api := apiPath(r.Target.Host, segments); {
	case api && prefix == "":
		return call.ForgeAlone
	case api || !call.Tidy(segments) || slices.Contains(segments, "-"):
		return call.GitOrForge
	}
	return call.GitAlone
}

func inspect(r *flow.Request) []flow.Operation {
	segments := call.EscapedSegments(r.URL)
	if prefix, path, _ := apiPath(r.Target.Host, segments); isGraphQL(path) && call.Tidy(segments) {
		return schemaBelow(prefix).Inspect(r)
	}
	op := server.Inspect(r)
	if prefix, path, _ := apiPath(r.Target.Host, call.Lenient(r.URL)); isGraphQL(path) {
		return call.WithWorse(op, schemaBelow(prefix).Inspect(r))
	}
	return []flow.Operation{op}
}

func refuse(r *flow.Request, message string) flow.Reply {
	if _, _, api := apiPath(r.Target.Host, call.EscapedSegments(r.URL)); !api && !strings.Contains(r.Header.Get("Accept"), "json") {
		return flow.TextReply(http.StatusForbidden, message)
	}
	return flow.JSONReply(http.StatusForbidden, map[string]string{"message": message})
}
