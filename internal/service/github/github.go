// Package github classes calls to GitHub and GitHub Enterprise: the REST API by
// route, GraphQL by top-level field, and the web site by method. It hands git's
// own traffic to the service that it is given.
package github

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Service is the GitHub guardrail.
type Service struct {
	git flow.Service
}

// New returns the service. git inspects and refuses clones, pushes and LFS.
func New(git flow.Service) Service { return Service{git: git} }

// Name implements [flow.Service].
func (Service) Name() string { return "github" }

// Match implements [flow.Service]. An Enterprise server needs an endpoint.
func (Service) Match(r *flow.Request) flow.Match {
	if ownHost(r.Target) {
		return flow.ByHost
	}
	return flow.NoMatch
}

// Inspect implements [flow.Service].
func (s Service) Inspect(r *flow.Request) []flow.Operation {
	segments := call.Segments(r.URL)
	path, api := apiPath(r.Target.Host, segments)
	switch {
	case api && len(path) > 0 && strings.EqualFold(path[0], "graphql") && call.Tidy(segments):
		return inspectGraphQL(r)
	case api:
		return []flow.Operation{inspectREST(r)}
	case s.git.Match(r) == flow.NoMatch:
		return []flow.Operation{inspectWeb(r)}
	case atRepositoryRoot(segments):
		return s.git.Inspect(r)
	}
	// It looks like git, but may be a page about a file or branch with such a name.
	return append(slices.Clip(s.git.Inspect(r)), inspectWeb(r))
}

// Refuse implements [flow.Service].
func (s Service) Refuse(r *flow.Request, message string) flow.Reply {
	_, api := apiPath(r.Target.Host, call.Segments(r.URL))
	switch {
	case !api && s.git.Match(r) != flow.NoMatch:
		return s.git.Refuse(r, message)
	case !api && !strings.Contains(r.Header.Get("Accept"), "json"):
		return flow.TextReply(http.StatusForbidden, message)
	}
	return flow.JSONReply(http.StatusForbidden, map[string]string{"message": message, "status": "403"})
}

// atRepositoryRoot reports whether git's own part of the path follows the
// repository's name: OWNER/REPO, a gist's id, or gist/OWNER/ID on Enterprise Server.
func atRepositoryRoot(segments []string) bool {
	for _, name := range []call.Route{"*/*", "*", "gist/*/*"} {
		if rest, ok := name.Cut(segments); ok && gitRoutes.Match(rest) {
			return call.Tidy(segments)
		}
	}
	return false
}

var gitRoutes = call.Routes{"git-upload-pack|git-receive-pack|git-upload-archive", "info/refs", "info/lfs/**"}
