// Package call holds what every guarded service needs to read an HTTP call:
// its path by position, the methods that it may stand for, its parameters, and its
// body as a person should see it. Whatever is ambiguous is an error. An [API] puts
// these together for a service that a [Table] of routes can describe.
package call

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// ErrUntidy is why a path that is not [Tidy] cannot be matched to a route.
var ErrUntidy = errors.New(`the path has an empty, "." or ".." segment, which servers resolve in different ways`)

// Segments decodes u's path and then splits it, as a server does that takes
// %2F for a slash. One slash at each end is dropped.
func Segments(u *url.URL) []string { return split(u.Path) }

// EscapedSegments splits u's path and then decodes each part, as a server does
// that keeps %2F inside its segment. One slash at each end is dropped.
func EscapedSegments(u *url.URL) []string {
	if u.RawPath == "" {
		return split(u.Path)
	}
	segments := split(u.EscapedPath())
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // EscapedPath is always well formed
	}
	return segments
}

func split(path string) []string {
	path = strings.TrimPrefix(path, "/")
	if path == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(path, "/"), "/")
}

// Tidy reports whether no segment is empty, "." or "..".
func Tidy(segments []string) bool {
	return !slices.ContainsFunc(segments, func(s string) bool { return s == "" || s == "." || s == ".." })
}

// A Route matches segments by position. It is written "repos/*/*/git/refs/**":
// "*" is any one segment, "a|b" is either word, and a last "**" is one or more segments.
type Route string

// Match reports whether the route is all of segments.
func (r Route) Match(segments []string) bool {
	rest, ok := r.Cut(segments)
	return ok && len(rest) == 0
}

// Cut returns what follows the route at the start of segments.
func (r Route) Cut(segments []string) (rest []string, ok bool) {
	for part := range strings.SplitSeq(string(r), "/") {
		switch {
		case len(segments) == 0:
			return nil, false
		case part == "**":
			return nil, true
		case part != "*" && !oneOf(part, segments[0]):
			return nil, false
		}
		segments = segments[1:]
	}
	return segments, true
}

func oneOf(words, segment string) bool {
	for word := range strings.SplitSeq(words, "|") {
		if word == segment {
			return true
		}
	}
	return false
}

// Routes is a list of routes.
type Routes []Route

// Match reports whether any route is all of segments.
func (r Routes) Match(segments []string) bool {
	return slices.ContainsFunc(r, func(route Route) bool { return route.Match(segments) })
}
