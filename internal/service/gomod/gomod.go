// Package gomod knows the GOPROXY protocol and the checksum database.
package gomod

import (
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/mod/module"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/service/registry"
)

// Format implements [registry.Format].
type Format struct{}

// The go command checks every toolchain against the checksum database, whatever its settings.
const toolchain = "golang.org/toolchain"

var (
	sumdbFixed = lazy.Regexp(`^(sumdb/[\w.-]+/)?(supported|latest|tile/\d+/(\d+|data)(/x?\d+)+(\.p/\d+)?)$`)
	sumdbEntry = lazy.Regexp(`^(?:sumdb/[\w.-]+/)?lookup/([^@]+)@[^/]+$`)
)

// Name implements [flow.Service].
func (Format) Name() string { return "go" }

// Match implements [flow.Service]. A proxy has no writes.
func (Format) Match(*flow.Request) flow.Match { return flow.NoMatch }

// Inspect implements [flow.Service].
func (Format) Inspect(r *flow.Request) []flow.Operation {
	if registry.Fetches(r) {
		return registry.Reading(r)
	}
	return registry.Unknown(r)
}

// Refuse implements [flow.Service]. The go command prints plain text. It would take 404 or 410 for leave to try elsewhere.
func (Format) Refuse(_ *flow.Request, message string) flow.Reply {
	return flow.TextReply(http.StatusForbidden, message)
}

// Client implements [registry.Format]. The go command may give no name of its own.
func (f Format) Client(r *flow.Request) bool {
	path := r.URL.Path
	return f.Claims(r) || registry.From(r, "go-http-client/", "gocommand/") &&
		(strings.Contains(path, "/sumdb/") || strings.Contains(path, "/lookup/") || strings.Contains(path, "/tile/"))
}

// Claims implements [registry.Format].
func (f Format) Claims(r *flow.Request) bool {
	path := registry.Tidy(r.URL.Path)
	return (strings.Contains(path, "/@v/") || strings.HasSuffix(path, "/@latest")) && f.Route(f.Root(path), path).Name != ""
}

// Root implements [registry.Format]. A module's path starts with a host's name, which has a dot.
func (Format) Root(path string) string {
	before, _, _ := strings.Cut(path, ".")
	return strings.TrimSuffix(registry.Parent(before, 1), "/sumdb")
}

// Route implements [registry.Format].
func (Format) Route(root, path string) registry.Route {
	segments, _ := registry.Below(root, path)
	rest := strings.Join(segments, "/")
	escaped, file, ok := strings.Cut(rest, "/@v/")
	if !ok {
		escaped, ok = strings.CutSuffix(rest, "/@latest")
	}
	if !ok {
		return sumdbRoute(rest)
	}
	route := named(escaped)
	dot := max(0, strings.LastIndexByte(file, '.'))
	route.Version, _ = module.UnescapeVersion(file[:dot])
	switch suffix := file[dot:]; {
	case strings.EqualFold(suffix, ".zip"):
		route.Kind = registry.Archive
	case route.Name == "":
		return registry.Route{}
	case file == "":
		route.Kind, route.Latest = registry.Version, true
	case file == "list":
		route.Kind = registry.Versions
	case suffix == ".info" && route.Version != "":
		route.Kind = registry.Version
	case suffix == ".mod" && route.Version != "": // needed of every version in the graph, and holds no code
		route.Kind = registry.Metadata
	default:
		return registry.Route{}
	}
	return route
}

func sumdbRoute(path string) (route registry.Route) {
	if sumdbFixed().MatchString(path) {
		route.Kind = registry.Fixed
	} else if match := sumdbEntry().FindStringSubmatch(path); match != nil {
		if route = named(match[1]); route.Name != "" {
			route.Kind = registry.Metadata
		}
	}
	return route
}

func named(escaped string) registry.Route {
	name, _ := module.UnescapePath(escaped)
	return registry.Route{Name: name, Toolchain: name == toolchain, Stock: name == toolchain}
}

// Sources implements [registry.Format].
func (Format) Sources(root, name, version string) []registry.Source {
	path, err := module.EscapePath(name)
	file := "list"
	if version != "" && err == nil {
		file, err = module.EscapeVersion(version)
		file += ".info"
	}
	if err != nil {
		return nil
	}
	return []registry.Source{{Path: (&url.URL{Path: root}).EscapedPath() + "/" + path + "/@v/" + file}}
}

// Accept implements [registry.Format].
func (Format) Accept(clients string) string { return clients }
