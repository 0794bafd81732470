// Package pypi knows Python's package index: the simple API of PEP 503 and 691, and the older JSON one.
package pypi

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/service/registry"
)

// Format implements [registry.Format].
type Format struct{}

const simpleJSON = "application/vnd.pypi.simple.v1+json"

var (
	projectName = lazy.Regexp(`^[A-Za-z0-9][\w.-]*$`)
	index       = lazy.Regexp(`^(.*?/\+?simple)(/[^/]+){0,2}$`)
	legacy      = lazy.Regexp(`^(.*)/pypi/([^/]+)(?:/([^/]+))?/json$`)

	builtEndings  = []string{".whl", ".egg"}
	sourceEndings = []string{".tar.gz", ".zip", ".tgz", ".tar", ".tar.bz2", ".tbz", ".tar.xz", ".txz", ".tlz", ".tar.lz", ".tar.lzma", ".tar.zst"}
	installers    = []string{"pip", "setuptools", "wheel", "uv"}
)

// Name implements [flow.Service].
func (Format) Name() string { return "pypi" }

// Client implements [registry.Format].
func (Format) Client(r *flow.Request) bool {
	return registry.From(r, "pip/", "uv/", "poetry/", "pdm/", "twine/", "hatch/", "flit")
}

// Claims implements [registry.Format]. An index may be at any path, and an installer asks for its pages as folders.
func (f Format) Claims(r *flow.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "application/vnd.pypi.simple") &&
		(f.Client(r) && strings.HasSuffix(r.URL.Path, "/") || index().MatchString(registry.Tidy(r.URL.Path)))
}

// Root implements [registry.Format].
func (Format) Root(path string) string {
	if match := index().FindStringSubmatch(path); match != nil {
		return match[1]
	}
	if match := legacy().FindStringSubmatch(path); match != nil {
		return match[1] + "/simple"
	}
	if before, _, ok := strings.Cut(path, "/packages/"); ok {
		return before + "/simple"
	}
	return "/simple"
}

// Route implements [registry.Format].
func (Format) Route(root, path string) registry.Route {
	file := path[strings.LastIndexByte(path, '/')+1:]
	segments, inIndex := registry.Below(root, path)
	described, isMetadata := strings.CutSuffix(file, ".metadata") // PEP 658
	var route registry.Route
	switch found, match := fileRoute(described), legacy().FindStringSubmatch(path); {
	case found.Kind == registry.Archive && (len(segments) != 1 || found.Name != ""): // a project may be named like "jaraco.zip"
		if route = found; isMetadata {
			route.Kind = registry.Metadata
		}
	case match != nil && match[3] != "":
		route = project(registry.Version, match[2])
	case match != nil:
		route = project(registry.Versions, match[2])
	case len(segments) == 1, len(segments) == 2 && segments[1] == "index.html":
		route = project(registry.Versions, segments[0])
	case inIndex && len(segments) == 0:
		route.Kind = registry.Fixed
	}
	route.Stock = slices.Contains(installers, route.Name)
	return route
}

func project(kind registry.Kind, name string) registry.Route {
	if !projectName().MatchString(name) {
		return registry.Route{}
	}
	return registry.Route{Kind: kind, Name: flow.PackageName("pypi", name)}
}

func fileRoute(file string) registry.Route {
	name, version, ok := splitFile(file)
	if !ok {
		return registry.Route{}
	}
	return registry.Route{Kind: registry.Archive, Name: project(registry.Archive, name).Name, Version: version, File: file}
}

// splitFile reads the name of a wheel or a source archive. It reports whether file ends as one does.
func splitFile(file string) (name, version string, ok bool) {
	if stem, ok := cutEnding(file, builtEndings); ok {
		name, rest, _ := strings.Cut(stem, "-")
		version, _, _ = strings.Cut(rest, "-")
		return name, version, true
	}
	stem, ok := cutEnding(file, sourceEndings)
	// Before PEP 625 a name could hold hyphens.
	for i := len(stem) - 2; i > 0; i-- {
		if stem[i] == '-' && stem[i+1] >= '0' && stem[i+1] <= '9' {
			return stem[:i], stem[i+1:], true
		}
	}
	return "", "", ok
}

func cutEnding(file string, endings []string) (stem string, ok bool) {
	for _, ending := range endings {
		if at := len(file) - len(ending); at >= 0 && strings.EqualFold(file[at:], ending) {
			return file[:at], true
		}
	}
	return "", false
}

// Sources implements [registry.Format]. Many mirrors have dates only in the older API.
func (Format) Sources(root, name, _ string) []registry.Source {
	root = (&url.URL{Path: root}).EscapedPath()
	beside := root
	if strings.HasSuffix(root, "simple") {
		beside = registry.Parent(root, 1)
	}
	return []registry.Source{
		{Path: root + "/" + name + "/", Accept: simpleJSON + ", text/html;q=0.1"},
		{Path: beside + "/pypi/" + name + "/json", Accept: "application/json"},
	}
}

// Accept implements [registry.Format]. Clients that read JSON already prefer it.
func (Format) Accept(clients string) string { return clients }

// Refuse implements [flow.Service].
func (Format) Refuse(r *flow.Request, message string) flow.Reply {
	reply := flow.TextReply(http.StatusForbidden, message)
	switch {
	case registry.From(r, "pip/") && strings.Contains(r.Header.Get("Accept"), "text/html"):
		// pip keeps quiet about an index's errors, but warns of a page's type, and quotes it.
		reply.Status, reply.ContentType = http.StatusOK, "text/plain; refused="+strconv.QuoteToASCII(message)
		reply.Header = http.Header{"Cache-Control": {"no-store"}}
	case registry.From(r, "uv/"): // RFC 9457
		reply = flow.JSONReply(http.StatusForbidden, map[string]string{"detail": message})
		reply.ContentType, reply.Phrase = "application/problem+json", message
	case (Format{}).Client(r):
		reply.Phrase = message
	}
	return reply
}
