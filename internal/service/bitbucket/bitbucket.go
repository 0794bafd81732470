// Package bitbucket classes calls to Bitbucket Cloud and Bitbucket Data Center, two
// products with different APIs, by route and parameters. It hands git's own traffic
// to the service that it is given.
package bitbucket

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Static sites (bitbucket.io) are strangers' pages.
var ownHosts = call.Hosts{"bitbucket.org": true, "www.bitbucket.org": true, "api.bitbucket.org": true}

// Service is the Bitbucket guardrail.
type Service struct{ call.Forge }

// New returns the service. git inspects and refuses clones, pushes and LFS.
func New(git flow.Service) Service {
	return Service{call.Forge{Git: git, Handler: handler, InspectOwn: inspect, RefuseOwn: refuse}}
}

// Name implements [flow.Service].
func (Service) Name() string { return "bitbucket" }

// Match implements [flow.Service]. Jira and Confluence have a /rest too, but no repositories.
func (Service) Match(r *flow.Request) flow.Match {
	match := ownHosts.Match(r.Target)
	if match == flow.NoMatch && strings.HasPrefix(r.URL.Path, "/rest/") {
		if _, ok := call.Route("rest/*/1.0|latest/projects|users/*/repos").Cut(call.Segments(r.URL)); ok {
			return flow.ByShape
		}
	}
	return match
}

func isCloud(r *flow.Request) bool {
	return ownHosts[r.Target.Host] || strings.HasPrefix(r.URL.Path, "/2.0/")
}

func handler(r *flow.Request) call.Handler {
	segments := call.Segments(r.URL)
	// WORKSPACE/REPO, or its wiki, or a snippet.
	names := []call.Route{"*/*", "*/*/wiki", "snippets/*/*/*"}
	if isCloud(r) {
		if _, api := cloudPath(r.Target.Host, segments); api {
			return call.ForgeAlone
		}
	} else {
		_, segments = cutPrefix(segments)
		names = []call.Route{"scm/*/*", "*/*"}
	}
	if call.AtRepository(segments, names...) {
		return call.GitAlone
	}
	return call.GitOrForge
}

func inspect(r *flow.Request) []flow.Operation {
	if isCloud(r) {
		return []flow.Operation{cloud.Inspect(r)}
	}
	op := dataCenter.Inspect(r)
	if call.Route("2.0/**").Match(call.Lenient(r.URL)) {
		return call.WithWorse(op, []flow.Operation{cloud.Inspect(r)})
	}
	return []flow.Operation{op}
}

func refuse(r *flow.Request, message string) flow.Reply {
	if isCloud(r) {
		return flow.JSONReply(http.StatusForbidden, map[string]any{"type": "error", "error": map[string]string{"message": message}})
	}
	return flow.JSONReply(http.StatusForbidden, map[string]any{"errors": []map[string]any{{
		"context": nil, "message": message, "exceptionName": "com.atlassian.bitbucket.AuthorisationException",
	}}})
}
