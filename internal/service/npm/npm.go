// Package npm knows the registry that npm, Yarn, pnpm and Bun use.
package npm

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/service/registry"
)

// Format implements [registry.Format].
type Format struct{}

var (
	packageName = lazy.Regexp(`^(@[\w.~!*'()-]+/)?[\w.~!*'()-]+$`)
	exact       = lazy.Regexp(`^\d+\.\d+\.\d+[\w.+-]*$`)
	// Yarn and some mirrors repeat the scope before the file's name.
	tarball = lazy.Regexp(`^(.*?)/((?:@[^/]+/)?[^/]+)/-/(?:@[^/]+/)?([^/]+)$`)

	managers = []string{"npm", "pnpm", "yarn", "corepack", "@yarnpkg/cli-dist"}
	fixed    = []string{"ping", "whoami", "npm/v1/keys", "npm/v1/user"}
	audits   = []string{"npm/v1/security/advisories/bulk", "npm/v1/security/audits/quick", "npm/v1/security/audits"}
)

// Name implements [flow.Service].
func (Format) Name() string { return "npm" }

// Client implements [registry.Format]. npm names its command even where a setting has changed its User-Agent.
func (Format) Client(r *flow.Request) bool {
	return registry.From(r, "npm/", "pnpm/", "yarn/", "bun/") || r.Header.Get("Npm-Command") != ""
}

// Claims implements [registry.Format].
func (Format) Claims(r *flow.Request) bool {
	if strings.Contains(r.Header.Get("Accept"), "application/vnd.npm.install") || r.Header.Get("Pacote-Req-Type") == "packument" {
		return true
	}
	path := registry.Tidy(r.URL.Path)
	return registry.EndsWith(path, ".tgz") && archive(path).Version != ""
}

// Root implements [registry.Format]. It takes a tag but for "latest" for a package's name.
func (Format) Root(path string) string {
	if match := tarball().FindStringSubmatch(path); match != nil && archive(path).Version != "" {
		return match[1]
	}
	if root, _, ok := strings.Cut(path, "/-/"); ok {
		return root
	}
	if at := strings.LastIndex(path, "/@"); at >= 0 {
		return path[:at]
	}
	root := registry.Parent(path, 1)
	if last := strings.TrimPrefix(path[len(root):], "/"); last == "latest" || exact().MatchString(last) {
		return registry.Parent(root, 1)
	}
	return root
}

// Route implements [registry.Format].
func (Format) Route(root, path string) registry.Route {
	segments, _ := registry.Below(root, path)
	if len(segments) == 0 {
		return registry.Route{}
	}
	if segments[0] == "-" {
		return apiRoute(segments[1:])
	}
	name, rest := cutName(segments)
	route := registry.Route{Name: name, Stock: slices.Contains(managers, name)}
	switch packed := registry.EndsWith(path, ".tgz"); {
	case name != "" && len(rest) == 0 && !packed:
		route.Kind = registry.Versions
	case name != "" && len(rest) == 1 && !packed:
		route.Kind, route.Version, route.Latest = registry.Version, rest[0], rest[0] == "latest"
	case len(rest) > 0 && rest[0] == "-":
		route.Kind, route.Version = registry.Archive, versionIn(name, rest[len(rest)-1])
	case strings.Contains(path[len(root):], "/-/") || packed:
		return registry.Route{Kind: registry.Archive}
	case segments[0] == "download" && len(segments) == 5: // GitHub's: download/@scope/name/version/digest
		name, _ = cutName(segments[1:])
		return registry.Route{Kind: registry.Archive, Name: name, Version: segments[3]}
	default:
		return registry.Route{}
	}
	return route
}

func apiRoute(segments []string) registry.Route {
	if call := strings.Join(segments, "/"); slices.Contains(fixed, call) || slices.Contains(audits, call) {
		return registry.Route{Kind: registry.Fixed}
	}
	if len(segments) > 2 && segments[0] == "package" {
		if name, rest := cutName(segments[1:]); name != "" && slices.Equal(rest, []string{"dist-tags"}) {
			return registry.Route{Kind: registry.Metadata, Name: name, Stock: slices.Contains(managers, name)}
		}
	}
	return registry.Route{}
}

func archive(path string) registry.Route {
	match := tarball().FindStringSubmatch(path)
	if match == nil {
		return registry.Route{}
	}
	return registry.Route{Kind: registry.Archive, Name: match[2], Version: versionIn(match[2], match[3])}
}

// versionIn reads "NAME-VERSION.tgz", where NAME has no scope.
func versionIn(name, file string) string {
	version, ok := strings.CutPrefix(file, name[strings.IndexByte(name, '/')+1:]+"-")
	if !ok || !registry.EndsWith(version, ".tgz") {
		return ""
	}
	if version = version[:len(version)-len(".tgz")]; !exact().MatchString(version) {
		return ""
	}
	return version
}

// cutName takes a package's name from the start of decoded segments, so both spellings of a scope are one.
func cutName(segments []string) (name string, rest []string) {
	count := 1
	if strings.HasPrefix(segments[0], "@") {
		count = min(2, len(segments))
	}
	if name = strings.Join(segments[:count], "/"); !packageName().MatchString(name) {
		return "", nil
	}
	return name, segments[count:]
}

// Sources implements [registry.Format]. Only the whole listing has dates.
func (f Format) Sources(root, name, _ string) []registry.Source {
	path := (&url.URL{Path: root}).EscapedPath() + "/" + strings.Replace(name, "/", "%2f", 1)
	return []registry.Source{{Path: path, Accept: f.Accept("")}}
}

// Accept implements [registry.Format]. The abbreviated listing has no dates, and every client takes the full one.
func (Format) Accept(string) string { return "application/json" }

// Refuse implements [flow.Service]. npm and Yarn print the error; pnpm prints only the status line,
// and retries a 451 for a minute.
func (Format) Refuse(r *flow.Request, message string) flow.Reply {
	reply := flow.JSONReply(http.StatusForbidden, map[string]string{"error": message})
	if registry.From(r, "pnpm/", "yarn/") {
		reply.Phrase, reply.Fixed = message, registry.From(r, "pnpm/")
	}
	return reply
}
