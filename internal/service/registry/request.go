package registry

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Fetches reports whether r is a plain download.
func Fetches(r *flow.Request) bool {
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Length == 0 && r.Upgrade() == "" && len(call.Methods(r)) == 1
}

// Reading is the operation of a request that changes nothing.
func Reading(r *flow.Request) []flow.Operation {
	return []flow.Operation{{Effect: flow.Read, Summary: r.Line()}}
}

// Unknown is the operation of a call that a format does not know. Unpublishing is a DELETE in
// some registries and a PUT or a POST in others, so it takes the worst effect.
func Unknown(r *flow.Request) []flow.Operation {
	return []flow.Operation{{Effect: flow.Destructive, Summary: r.Line()}}
}

// Ambiguous reports whether servers differ on what a decoded path names.
func Ambiguous(path string) bool {
	return strings.ContainsFunc(path, func(c rune) bool { return c <= ' ' || c == 0x7f || strings.ContainsRune(`\;%?#`, c) }) ||
		strings.Contains(path+"/", "./") // a dot segment, or a final dot, which Windows drops
}

// Plain reports whether r's method and path can each be read in only one way.
func Plain(r *flow.Request) bool { return len(call.Methods(r)) == 1 && !Ambiguous(r.URL.Path) }

// Tidy returns a decoded path with no doubled or final slash.
func Tidy(decoded string) string {
	if !strings.HasPrefix(decoded, "/") {
		decoded = "/" + decoded
	}
	return strings.TrimSuffix(path.Clean(decoded), "/")
}

// EndsWith reports whether text ends so, in any case.
func EndsWith(text, ending string) bool {
	return strings.EqualFold(text[max(0, len(text)-len(ending)):], ending)
}

// Below returns the segments of a tidy path that follow root.
func Below(root, path string) (segments []string, ok bool) {
	rest, ok := strings.CutPrefix(path+"/", root+"/")
	if !ok || rest == "" {
		return nil, ok
	}
	return strings.Split(strings.TrimSuffix(rest, "/"), "/"), true
}

// Parent returns a tidy path without its last count segments.
func Parent(path string, count int) string {
	for range count {
		path = path[:max(0, strings.LastIndexByte(path, '/'))]
	}
	return path
}

// From reports whether r's User-Agent starts with one of these words, in any case.
func From(r *flow.Request, words ...string) bool {
	agent := r.Header.Get("User-Agent")
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(agent[:min(len(agent), len(word))], word) })
}
