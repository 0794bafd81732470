package kube

import (
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/service/call"
)

// A route is a path as the API server reads it: after decoding, so %2F is a slash.
type route struct {
	tidy  bool
	found bool     // the path leads to an API server's root
	path  []string // from that root on

	prefix string // what comes before the root
	// direct says that the prefix is none, or that of a gateway known to pass the
	// rest on. Under any other, another program may answer, and ignore a dry run.
	direct bool

	group, namespace            string
	resource, name, subresource string // resource is "" for discovery, health and the like
	rest                        []string
	watch                       bool // the old /watch/ form
}

var gateways = []call.Route{
	"k8s/clusters/*",               // Rancher
	"clusters/*",                   // kcp
	"api/endpoints/*/kubernetes",   // Portainer
	"v1/teleport/*/*",              // Teleport
	"k8s-proxy",                    // GitLab agent
	"-/kubernetes-agent/k8s-proxy", // GitLab agent, self-managed
	"v1|v1beta1/projects/*/locations/*/gkeMemberships|memberships/*", // GKE Connect
}

// What the server answers outside /api and /apis.
var plainRoots = call.Routes{
	"version|healthz|livez|readyz|metrics|configz|flagz|statusz|logs",
	"healthz|livez|readyz|metrics|openapi|logs/**",
	"debug/pprof|api_priority_and_fairness/**",
	".well-known/openid-configuration",
	"openid/v1/jwks",
}

func parseRoute(u *url.URL) route {
	segments := call.Segments(u)
	rt := route{tidy: call.Tidy(segments)}
	start := gatewayLength(segments)
	root := start
	for root < len(segments) && !isRoot(segments[root:]) {
		root++
	}
	if root == len(segments) && root > start {
		rt.prefix = strings.Join(segments[:start], "/")
		return rt
	}
	rt.found, rt.direct = true, root == start
	rt.prefix, rt.path = strings.Join(segments[:root], "/"), segments[root:]
	switch path := rt.path; {
	case len(path) > 2 && path[0] == "api":
		rt.readResource(path[2:])
	case len(path) > 3 && path[0] == "apis":
		rt.group = path[1]
		rt.readResource(path[3:])
	}
	return rt
}

func gatewayLength(segments []string) int {
	for _, gateway := range gateways {
		if rest, ok := gateway.Cut(segments); ok {
			return len(segments) - len(rest)
		}
	}
	return 0
}

func isRoot(path []string) bool {
	switch path[0] {
	case "api":
		return len(path) == 1 || path[1] == "v1"
	case "apis":
		return true
	}
	return plainRoots.Match(path)
}

func (rt *route) readResource(parts []string) {
	oldProxy := parts[0] == "proxy" && len(parts) > 1
	rt.watch = parts[0] == "watch" && len(parts) > 1
	if oldProxy || rt.watch {
		parts = parts[1:]
	}
	if parts[0] == "namespaces" && len(parts) > 2 &&
		(rt.group != "" || parts[2] != "status" && parts[2] != "finalize") {
		rt.namespace, parts = parts[1], parts[2:]
	}
	if oldProxy {
		parts = slices.Insert(slices.Clone(parts), min(2, len(parts)), "proxy")
	}
	for _, field := range []*string{&rt.resource, &rt.name, &rt.subresource} {
		if len(parts) > 0 {
			*field, parts = parts[0], parts[1:]
		}
	}
	rt.rest = parts
}

// is reports whether the route is to one of a group's resources.
func (rt *route) is(group string, resources ...string) bool {
	return rt.group == group && slices.Contains(resources, rt.resource)
}
