package call

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// An API classes calls by method and route.
type API struct {
	// Locate finds where a path leads. Its segments are in lower case: servers ignore
	// the case of names, and may ignore that of the route's own words.
	Locate func(host string, segments []string) Place
	// KeepsSlashes is for a server that is known to leave %2F inside its segment.
	KeepsSlashes bool
	// Rails is for a server that takes _method from a posted form.
	Rails bool
	// Servlet is for a server that drops ";parameters" from each segment.
	Servlet bool
}

// A Place is a path as one table knows it.
type Place struct {
	Table *Table
	Path  []string
	Scope string
}

// Inspect takes the worst of every way that the server may read the call: under
// each method that it names, and with each reading of its path.
func (a API) Inspect(r *flow.Request) flow.Operation {
	worst := Verdict{Effect: flow.Read}
	if r.Upgrade() != "" {
		worst = Writes()
	}
	methods, err := a.methods(r)
	if err != nil {
		worst = Unread(err)
	}
	var op flow.Operation
	var secretValues bool
	for i, segments := range a.readings(r) {
		tidy := Tidy(segments)
		if !tidy {
			segments = resolved(segments) // to find a GET that acts
		}
		place := a.Locate(r.Target.Host, segments)
		for _, method := range methods {
			verdict := Unread(ErrUntidy)
			if tidy || ByMethod(method) == flow.Read {
				verdict = place.Table.classify(r, method, place.Path)
			}
			if verdict.Effect < worst.Effect || verdict.Effect == worst.Effect && worst.Note == "" && worst.Unread == nil {
				worst = verdict
			}
		}
		if i > 0 && place.Scope != op.Scope || !tidy || place.Scope == "" {
			place.Scope = cmp.Or(r.URL.EscapedPath(), "/") // no wider grant may cover it
		}
		op.Scope = place.Scope
		secretValues = secretValues || place.Table.SecretValues.Match(place.Path)
	}
	hider := secrets{values: secretValues}
	op.Effect, op.Unread = worst.Effect, worst.Unread
	if op.Summary = hider.line(r); len(methods) > 1 {
		op.Summary += " (as " + strings.Join(methods[1:], " or ") + ")"
	}
	if op.Summary = worst.Annotate(op.Summary); op.Effect != flow.Read {
		op.Detail = hider.detail(r)
	}
	return op
}

// WithWorse returns op, after those operations of another reading that are worse than it.
func WithWorse(op flow.Operation, others []flow.Operation) []flow.Operation {
	return append(slices.DeleteFunc(others, func(other flow.Operation) bool { return other.Effect >= op.Effect }), op)
}

func (a API) methods(r *flow.Request) ([]string, error) {
	if a.Rails {
		return FormMethods(r, MaxParams)
	}
	return Methods(r), nil
}

func (a API) readings(r *flow.Request) [][]string {
	readings := [][]string{EscapedSegments(r.URL)}
	if r.URL.RawPath != "" {
		// A proxy in front may resolve "%2F..%2F", even where the server would not.
		if decoded := Segments(r.URL); !a.KeepsSlashes || slices.Contains(decoded, "..") {
			readings = append(readings, decoded)
		}
	}
	if strings.Contains(r.URL.Path, ";") {
		for i, segments := range readings {
			if bare := withoutParameters(segments); a.Servlet {
				readings[i] = bare
			} else { // a front end may drop them
				readings = append(readings, bare)
			}
		}
	}
	for _, segments := range readings {
		for i, segment := range segments {
			segments[i] = strings.ToLower(segment)
		}
	}
	return readings
}

func withoutParameters(segments []string) []string {
	bare := make([]string, len(segments))
	for i, segment := range segments {
		bare[i], _, _ = strings.Cut(segment, ";")
	}
	return bare
}

// Lenient returns u's path as the most lenient router reads it: decoded, in lower case,
// resolved, and without ";parameters". Use it to raise a class, never to lower one.
func Lenient(u *url.URL) []string {
	return resolved(withoutParameters(split(strings.ToLower(u.Path))))
}

// resolved is [path.Clean] for segments, which may hold slashes.
func resolved(segments []string) (clean []string) {
	for _, segment := range segments {
		switch segment {
		case "", ".":
		case "..":
			clean = clean[:max(len(clean)-1, 0)]
		default:
			clean = append(clean, segment)
		}
	}
	return clean
}

// Hosts are a vendor's own, where no stranger runs the server or sees the request.
type Hosts map[string]bool

// Match is [flow.ByHost] for one of the hosts, on its default port.
func (h Hosts) Match(t flow.Target) flow.Match {
	if h[t.Host] && (t.TLS && t.Port == 443 || !t.TLS && t.Port == 80) {
		return flow.ByHost
	}
	return flow.NoMatch
}
