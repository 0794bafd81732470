package docker

import (
	"net/http"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Hub's API shares "/v2" with the distribution API, and nothing else.
const hubRoots = "v2/repositories|namespaces|users|user|auth|access-tokens|auditlogs|orgs|invites|scim"

const deleteImages call.Route = "v2/namespaces/*/delete-images"

var (
	hubAPI    = call.Routes{hubRoots, hubRoots + "/**"}
	hubLogins = call.Routes{"v2/users/login|2fa-login", "v2/auth/token"}
	// Links that can be put back.
	hubLinks = call.Routes{"v2/orgs/*/groups/*/members/*", "v2/repositories/*/*/stars", "v2/repositories/*/*/groups/*"}
	// Bodies that hold no credential. A webhook's address may be one.
	hubShown = call.Routes{
		"v2/repositories|access-tokens", "v2/repositories/*/*", "v2/repositories/*/*/privacy|groups|collaborators",
		"v2/namespaces/*/repositories|delete-images", "v2/namespaces/*/repositories/*",
		"v2/namespaces/*/repositories/*/groups|immutabletags", "v2/access-tokens|orgs|invites/**",
	}
)

// hubOperation refines op, which is the call as its method alone shows it.
func hubOperation(r *flow.Request, method string, path []string, op flow.Operation) flow.Operation {
	post := method == http.MethodPost
	switch {
	case post && hubLogins.Match(path):
		return flow.Operation{Effect: flow.Read, Summary: "log in"}
	case post && call.Route("v2/namespaces/*/repositories/*/immutabletags/verify").Match(path):
		op.Effect = flow.Read
	case method == http.MethodDelete && hubLinks.Match(path):
		op.Effect = flow.Write
	}
	if _, ok := call.Route("v2/repositories/*/*").Cut(path); ok {
		op.Scope = path[2] + "/" + path[3]
	} else if _, ok := call.Route("v2/namespaces/*/repositories/*").Cut(path); ok {
		op.Scope = path[2] + "/" + path[4]
	}
	if op.Effect != flow.Read && hubShown.Match(path) {
		op.Detail = call.Detail(r)
	}
	return op
}
