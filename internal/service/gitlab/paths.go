package gitlab

import (
	"slices"
	"strings"

	"drawbar/internal/service/call"
)

// The API and the site are one Rails application.
var server = call.API{Locate: locate, KeepsSlashes: true, Rails: true}

// apiPath returns what follows "api", starting with "v4" or "graphql". A self-managed
// server may sit below a prefix, which is returned in lower case with a last slash.
func apiPath(host string, segments []string) (prefix string, path []string, ok bool) {
	for i := 0; i+1 < len(segments) && segments[i] != "-"; i++ {
		if next := segments[i+1]; segments[i] == "api" && (next == "v4" || isGraphQL(segments[i+1:])) {
			if i > 0 {
				prefix = strings.ToLower(strings.Join(segments[:i], "/")) + "/"
			}
			return prefix, segments[i+1:], true
		}
		if ownHosts[host] {
			break
		}
	}
	return "", nil, false
}

func isGraphQL(path []string) bool { return len(path) == 1 && withoutFormat(path[0]) == "graphql" }

// withoutFormat drops the ".json", or any other ending, that a route's last word may have.
func withoutFormat(segment string) string {
	if dot := strings.IndexByte(segment, '.'); dot > 0 {
		return segment[:dot]
	}
	return segment
}

func routeWords(path []string) []string {
	if len(path) == 0 {
		return nil
	}
	last := len(path) - 1
	return append(path[:last:last], withoutFormat(path[last]))
}

func locate(host string, segments []string) call.Place {
	prefix, path, ok := apiPath(host, segments)
	if !ok {
		return locatePage(host, segments)
	}
	path = path[1:]
	place := call.Place{Table: &elsewhere, Path: routeWords(path)}
	switch {
	case len(path) >= 2 && path[0] == "projects" && strings.Contains(path[1], "/"):
		return call.Place{Table: &inProject, Path: place.Path[2:], Scope: prefix + path[1]} // as git spells it
	case len(path) >= 2 && path[0] == "projects" && isNumber(path[1]):
		return call.Place{Table: &inProject, Path: place.Path[2:], Scope: "/projects/" + path[1]}
	case len(path) >= 3 && path[0] == "projects":
		// Ruby reads "7x" as 7, so this may name a project too.
		return call.Place{Table: &inProject, Path: place.Path[2:]}
	case len(path) >= 2 && path[0] == "groups":
		return call.Place{Table: &inGroup, Path: place.Path[2:], Scope: "/groups/" + path[1]}
	case len(path) >= 1:
		place.Scope = "/" + strings.Join(path[:min(len(path), 2)], "/")
	}
	return place
}

func isNumber(segment string) bool { return strings.Trim(segment, "0123456789") == "" }

// locatePage knows a project's pages by the "-" that follows its name.
func locatePage(host string, segments []string) call.Place {
	place := call.Place{Table: &pages, Path: routeWords(segments)}
	dash, oauth := slices.Index(segments, "-"), slices.Index(segments, "oauth")
	switch {
	case dash >= 2 && segments[0] != "groups":
		place.Path, place.Scope = place.Path[dash:], strings.Join(segments[:dash], "/")
	case dash >= 0:
		place.Path = place.Path[dash:]
	case oauth == 1 && !ownHosts[host]:
		place.Path = place.Path[oauth:]
	}
	return place
}
