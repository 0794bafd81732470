package catalog

import (
	"iter"
	"slices"
	"strings"
)

// A Route is a URI template, such as "/{Bucket}/{Key+}?uploadId&^x-amz-copy-source".
type Route struct {
	segments []string
	greedy   int // the index of the one label that takes several segments, or -1
	// markers must all be in the request: "name" or "name=value" in the query, or the header "^name".
	markers []string
}

func parseRoute(template string) Route {
	path, query, _ := strings.Cut(template, "?")
	r := Route{
		segments: strings.FieldsFunc(path, func(c rune) bool { return c == '/' }),
		markers:  strings.FieldsFunc(query, func(c rune) bool { return c == '&' }),
	}
	r.greedy = slices.IndexFunc(r.segments, func(s string) bool { return strings.HasSuffix(s, "+}") })
	return r
}

// Routed returns the operations of apis that a server could choose for a request. There
// are several when it has the markers of several, since servers break that tie differently.
func Routed(apis []*API, method string, segments []string, has func(marker string) bool) []*Operation {
	var found []*Operation
	for _, api := range apis {
		if !api.Speaks(RestJSON, RestXML) {
			continue
		}
		for _, op := range api.content().routes[method] {
			if op.Route.fits(segments) && !slices.ContainsFunc(op.Route.markers, func(m string) bool { return !has(m) }) {
				found = append(found, op)
			}
		}
	}
	if len(found) < 2 {
		return found
	}
	return slices.DeleteFunc(slices.Clone(found), func(op *Operation) bool {
		return slices.ContainsFunc(found, func(other *Operation) bool { return other.Route.outranks(op.Route) })
	})
}

func (r Route) fits(segments []string) bool {
	spare := len(segments) - len(r.segments)
	if spare < 0 || spare > 0 && r.greedy < 0 {
		return false
	}
	for i, want := range r.segments {
		if i > r.greedy {
			i += spare
		}
		if want[0] != '{' && want != segments[i] {
			return false
		}
	}
	return true
}

// outranks follows Smithy's order for two routes that both fit: from the left, a literal
// beats a label and that a greedy label; then the longer path wins, then more markers.
func (r Route) outranks(other Route) bool {
	for i := range min(len(r.segments), len(other.segments)) {
		if mine, theirs := r.looseness(i), other.looseness(i); mine != theirs {
			return mine < theirs
		}
	}
	if len(r.segments) != len(other.segments) {
		return len(r.segments) > len(other.segments)
	}
	return len(r.markers) > len(other.markers) &&
		!slices.ContainsFunc(other.markers, func(m string) bool { return !slices.Contains(r.markers, m) })
}

func (r Route) looseness(i int) int {
	switch {
	case i == r.greedy:
		return 2
	case r.segments[i][0] == '{':
		return 1
	}
	return 0
}

// Labels yields the name and value of each label, for segments that the route fits.
func (r Route) Labels(segments []string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		rest := segments
		for i, want := range r.segments {
			n := 1
			if i == r.greedy {
				n += len(segments) - len(r.segments)
			}
			if want[0] == '{' && !yield(strings.Trim(want, "{+}"), strings.Join(rest[:n], "/")) {
				return
			}
			rest = rest[n:]
		}
	}
}
