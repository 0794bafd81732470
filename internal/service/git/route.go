package git

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

type routeKind int

const (
	noCall routeKind = iota
	listRefs
	fetchObjects
	pushRefs
	callLFS
)

// A route is what a request's method, path and headers make of it.
type route struct {
	kind routeKind
	repo repository
	lfs  []string // the segments below the LFS root
	// shared is set for a push that another handler might take. It is never a read.
	shared bool
	// ambiguous is set for a change whose method or repository depends on the server.
	ambiguous bool
}

// routeOf is wide for pushes and narrow for the rest. A push that we miss goes
// unguarded, while anything else that we take for git could pass as a read.
func routeOf(r *flow.Request) route {
	segments := split(r.URL.Path)
	if rt, ok := pushRoute(r, segments); ok {
		return rt
	}
	rt, depth := otherRoute(r, segments)
	if rt.kind == noCall || inForgeAPI(r.Target, segments[:depth]) {
		return route{}
	}
	rt.ambiguous = overridesMethod(r) || ambiguousPath(r, segments, depth)
	if rt.ambiguous && (rt.kind != callLFS || isGet(r)) {
		return route{}
	}
	rt.repo = repositoryAt(r.Target, segments[:depth])
	return rt
}

func pushRoute(r *flow.Request, segments []string) (route, bool) {
	overridden := overridesMethod(r)
	if !strings.EqualFold(r.Method, http.MethodPost) && !overridden {
		return route{}, false
	}
	typed := call.MentionsType(r, "application/x-git-receive-pack-request")
	depth := len(segments) - 1
	if depth < 0 || segments[depth] != "git-receive-pack" || ambiguousPath(r, segments, depth) {
		// Some servers fold case, resolve dot segments, or drop ";parameters" and ".formats".
		folder, last := path.Split(path.Clean(strings.ReplaceAll(r.URL.Path, `\`, "/")))
		rest, named := strings.CutPrefix(strings.ToLower(last), "git-receive-pack")
		named = named && (rest == "" || strings.ContainsAny(rest[:1], ";. \x00\n"))
		return route{kind: pushRefs, ambiguous: true}, typed || named && !inForgeAPI(r.Target, split(folder))
	}
	inAPI := inForgeAPI(r.Target, segments[:depth])
	return route{
		kind:      pushRefs,
		repo:      repositoryAt(r.Target, segments[:depth]),
		shared:    inAPI || !hasType(r, "git-receive-pack") || r.URL.RawQuery != "",
		ambiguous: overridden || inAPI && r.URL.RawQuery != "",
	}, typed || !inAPI
}

// otherRoute also returns how many segments name the repository.
func otherRoute(r *flow.Request, segments []string) (route, int) {
	n := len(segments)
	if n >= 2 && segments[n-2] == "info" && segments[n-1] == "refs" && isGet(r) {
		switch r.URL.RawQuery {
		case "", "service=git-upload-pack", "service=git-receive-pack", "service=git-upload-archive":
			return route{kind: listRefs}, n - 2
		}
	}
	if n >= 1 && (segments[n-1] == "git-upload-pack" || segments[n-1] == "git-upload-archive") &&
		r.Method == http.MethodPost && r.URL.RawQuery == "" && hasType(r, segments[n-1]) {
		return route{kind: fetchObjects}, n - 1
	}
	for i := n - 3; i >= 0; i-- {
		if segments[i] == "info" && segments[i+1] == "lfs" {
			return route{kind: callLFS, lfs: segments[i+2:]}, i
		}
		if segments[i] == "gitlab-lfs" && segments[i+1] == "objects" {
			return route{kind: callLFS, lfs: segments[i+1:]}, i
		}
	}
	return route{}, 0
}

func split(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == '/' })
}

func isGet(r *flow.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// hasType compares exactly, as git http-backend does.
func hasType(r *flow.Request, service string) bool {
	types := r.Header["Content-Type"]
	return len(types) == 1 && types[0] == "application/x-"+service+"-request"
}

func overridesMethod(r *flow.Request) bool {
	for name := range r.Header {
		// CGI and Rack read "_" in a header's name as "-".
		switch strings.ReplaceAll(strings.ToLower(name), "_", "-") {
		case "x-http-method-override", "x-http-method", "x-method-override":
			return true
		}
	}
	return len(call.FormValues(r.URL.RawQuery, "_method")) > 0
}

// ambiguousPath reports whether servers differ on where the path leads. An
// escaped slash is harmless within the repository's name, where Gerrit has one.
func ambiguousPath(r *flow.Request, segments []string, depth int) bool {
	if slices.Contains(segments, ".") || slices.Contains(segments, "..") || strings.ContainsAny(r.URL.Path, ";\\\x00") {
		return true
	}
	escaped := strings.LastIndex(strings.ToLower(r.URL.RawPath), "%2f")
	if escaped < 0 {
		return false
	}
	after := split(r.URL.RawPath[escaped:])[1:]
	return len(after) < len(segments)-depth
}

// inForgeAPI reports whether repo lies where a forge keeps routes that end in a
// name of the caller's choice, such as a file, a branch or a new repository.
func inForgeAPI(target flow.Target, repo []string) bool {
	if label, _, _ := strings.Cut(target.Host, "."); label == "api" || label == "uploads" {
		return true
	}
	if len(repo) <= 2 {
		return false
	}
	if target.Host == "github.com" || target.Host == "bitbucket.org" {
		return true // where a repository is always OWNER/NAME
	}
	// GitLab and Gitea may be served below a prefix, and Gitea routes without regard to case.
	place := "/" + strings.ToLower(strings.Join(repo, "/"))
	return len(repo) > 3 && strings.HasPrefix(place, "/repos/") ||
		strings.HasPrefix(place, "/rest/") ||
		slices.ContainsFunc(apiRoots, func(root string) bool { return strings.Contains(place, root) })
}

var apiRoots = []string{
	"/api/v1/", "/api/v3/", "/api/v4/", "/api/uploads/", "/api/packages/", "/rest/api/", "/2.0/repositories/", "/-/",
}
