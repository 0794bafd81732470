// Package git describes git's smart HTTP protocol and Git LFS, on any host.
//
// A push is one operation for each ref. The wire has no force flag, so an update
// is destructive until the pack, or the server through a [flow.Probe], proves
// that it is a fast-forward. A request that a forge might route to its REST API
// is never a read here, so a forge's service may hand over whatever Match accepts.
package git

import (
	"errors"
	"net/http"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

var errAmbiguous = errors.New("servers differ on which repository or method this request names")

// Service implements [flow.Service].
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "git" }

// Match implements [flow.Service].
func (Service) Match(r *flow.Request) flow.Match {
	if routeOf(r).kind == noCall {
		return flow.NoMatch
	}
	return flow.ByShape
}

// Inspect implements [flow.Service].
func (Service) Inspect(r *flow.Request) []flow.Operation {
	rt := routeOf(r)
	if rt.ambiguous {
		// The request as sent is a scope that no repository's grant covers.
		return []flow.Operation{{Effect: flow.Destructive, Summary: requestLine(r), Scope: r.Line(), Unread: errAmbiguous}}
	}
	switch rt.kind {
	case listRefs:
		return []flow.Operation{rt.repo.operation(flow.Read, "list the refs of "+rt.repo.name)}
	case fetchObjects:
		return []flow.Operation{inspectFetch(r, rt.repo)}
	case pushRefs:
		return inspectPush(r, rt)
	case callLFS:
		return []flow.Operation{inspectLFS(r, rt)}
	default:
		return []flow.Operation{{Effect: flow.Destructive, Summary: requestLine(r)}}
	}
}

// Refuse implements [flow.Service].
func (Service) Refuse(r *flow.Request, message string) flow.Reply {
	message = plain.Line(message)
	switch routeOf(r).kind {
	case pushRefs:
		return refusePush(r, message)
	case callLFS:
		reply := flow.JSONReply(http.StatusForbidden, map[string]string{"message": message})
		reply.ContentType = "application/vnd.git-lfs+json"
		return reply
	default:
		return flow.TextReply(http.StatusForbidden, message)
	}
}
