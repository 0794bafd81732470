// Package github classes calls to GitHub and GitHub Enterprise: the REST API by
// route, GraphQL by top-level field, and the web site by method. It hands git's
// own traffic to the service that it is given.
package github

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Service is the GitHub guardrail.
type Service struct{ call.Forge }

// New returns the service. git inspects and refuses clones, pushes and LFS.
func New(git flow.Service) Service {
	return Service{call.Forge{Git: git, Handler: handler, InspectOwn: inspect, RefuseOwn: refuse}}
}

// Name implements [flow.Service].
func (Service) Name() string { return "github" }

// Match implements [flow.Service]. An Enterprise server needs an endpoint.
func (Service) Match(r *flow.Request) flow.Match { return ownHosts.Match(r.Target) }

func handler(r *flow.Request) call.Handler {
	segments := call.Segments(r.URL)
	if _, api := apiPath(r.Target.Host, segments); api {
		return call.ForgeAlone
	}
	// OWNER/REPO, a gist's id, or gist/OWNER/ID on Enterprise Server.
	if call.AtRepository(segments, "*/*", "*", "gist/*/*") {
		return call.GitAlone
	}
	return call.GitOrForge
}

func inspect(r *flow.Request) []flow.Operation {
	segments := call.Segments(r.URL)
	if call.Tidy(segments) && isGraphQL(r.Target.Host, segments) {
		return schema.Inspect(r)
	}
	routes := site
	if _, api := apiPath(r.Target.Host, segments); api {
		routes = rest
	}
	op := routes.Inspect(r)
	if isGraphQL(r.Target.Host, call.Lenient(r.URL)) {
		return call.WithWorse(op, schema.Inspect(r))
	}
	return []flow.Operation{op}
}

func isGraphQL(host string, segments []string) bool {
	path, api := apiPath(host, segments)
	return api && len(path) > 0 && strings.EqualFold(path[0], "graphql")
}

func refuse(r *flow.Request, message string) flow.Reply {
	if _, api := apiPath(r.Target.Host, call.Segments(r.URL)); !api && !strings.Contains(r.Header.Get("Accept"), "json") {
		return flow.TextReply(http.StatusForbidden, message)
	}
	return flow.JSONReply(http.StatusForbidden, map[string]string{"message": message, "status": "403"})
}
