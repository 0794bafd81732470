package elastic

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

const maxSegments = 32

// A verdict is an effect, with what the request line alone does not tell a person.
type verdict struct {
	effect flow.Effect
	note   string
	unread error
}

var (
	read  = verdict{effect: flow.Read}
	write = verdict{effect: flow.Write}
)

func destructive(note string) verdict { return verdict{effect: flow.Destructive, note: note} }

func unread(why error) verdict { return verdict{effect: flow.Destructive, unread: why} }

// or returns the worse verdict, and v if they are as bad.
func (v verdict) or(other verdict) verdict {
	if other.effect < v.effect {
		return other
	}
	return v
}

func classify(r *flow.Request) verdict {
	path := call.EscapedSegments(r.URL)
	switch {
	case len(path) > maxSegments:
		return unread(fmt.Errorf("the path is %w: it has more than %d segments", flow.ErrTooLarge, maxSegments))
	case !call.Tidy(path) || slices.ContainsFunc(path, climbs):
		v := unread(call.ErrUntidy)
		// Only a statement can make a GET discard anything.
		if slices.Equal(call.Methods(r), []string{http.MethodGet}) && r.Length == 0 &&
			len(call.FormValues(r.URL.RawQuery, "sql"))+len(call.FormValues(r.URL.RawQuery, "source")) == 0 {
			v.effect = flow.Write
		}
		return v
	}
	// The servers ignore overrides and leave a route's words undecoded. A proxy before them may not.
	v := target{r, r.Method, path}.classify()
	for _, method := range call.Methods(r)[1:] {
		v = v.or(target{r, method, path}.classify())
	}
	if r.URL.RawPath != "" {
		asSent := strings.Split(strings.Trim(r.URL.EscapedPath(), "/"), "/")
		if slices.IndexFunc(asSent, isAPIWord) != slices.IndexFunc(path, isAPIWord) || !sameWords(asSent, path) {
			v = v.or(target{r, r.Method, asSent}.classify())
		}
		if slashDecides(path) {
			v = v.or(target{r, r.Method, call.Segments(r.URL)}.classify())
		}
	}
	return v
}

// slashDecides reports whether a proxy that decodes %2F would lead to another API.
// In a document's id, or in date math such as <logs-{now/d}>, it leads nowhere.
func slashDecides(path []string) bool {
	api := slices.IndexFunc(path, isAPIWord)
	for i, segment := range path {
		isID := api >= 0 && i > api && documents.Match(path[api:])
		if strings.Contains(segment, "/_") || strings.Contains(segment, "/") && !isID && !strings.Contains(segment, "<") {
			return true
		}
	}
	return false
}

// climbs reports whether a segment would leave its place if a proxy decoded its slashes.
func climbs(segment string) bool {
	return strings.Contains("/"+segment+"/", "/../")
}

// sameWords reports whether nothing from the API's first word on was escaped.
func sameWords(asSent, decoded []string) bool {
	start := slices.IndexFunc(decoded, isAPIWord)
	return start < 0 || slices.Equal(asSent[start:], decoded[start:])
}

// No index or type may start with an underscore, so the first segment that does names the API.
func isAPIWord(segment string) bool {
	return strings.HasPrefix(segment, "_") && segment != "_all" && !strings.HasPrefix(segment, "_all,")
}

// A target is one reading of a request's method and path.
type target struct {
	request *flow.Request
	method  string
	path    []string
}

func (t target) classify() verdict {
	if t.method == http.MethodOptions {
		return read
	}
	start := slices.IndexFunc(t.path, isAPIWord)
	if start < 0 {
		if consoleProxy.Match(t.path[max(len(t.path)-3, 0):]) {
			return unread(errors.New("the console's proxy passes on a call of any kind"))
		}
		return verdict{effect: call.ByMethod(t.method)} // the root, an index, or an old INDEX/TYPE/ID
	}
	v, known := t.from(start)
	// Up to version 7, INDEX/TYPE/_refresh is a document whose id is "_refresh".
	if start == 2 && len(t.path) == 3 && (t.method != http.MethodPost || !typedReads.Match(t.path[2:])) {
		v = v.or(verdict{effect: call.ByMethod(t.method)})
	}
	// What we took for the API may be a path prefix or an old document's id.
	for next := start + 1; !known && next < len(t.path); next++ {
		if isAPIWord(t.path[next]) {
			var later verdict
			if later, known = t.from(next); later.effect == flow.Destructive {
				return later
			}
		}
	}
	return v
}

// from classes the call as if the API's name were path[start].
func (t target) from(start int) (v verdict, known bool) {
	api := t.path[start:]
	if api[0] == "_opendistro" {
		api = append([]string{"_plugins"}, api[1:]...)
	}
	get := t.method == http.MethodGet || t.method == http.MethodHead
	switch {
	case call.ByMethod(t.method) == flow.Destructive:
		return deletion(api), true
	case get && documents.Match(api):
		return read, true
	}
	for _, rule := range rules[api[0]] {
		if !rule.route.Match(api) || rule.changesOnly && get {
			continue
		}
		if v = rule.judge(t, start); !get && t.method != http.MethodPost {
			v = v.or(write)
		}
		return v, true
	}
	if get && knownToGet(api) {
		return read, true
	}
	return write, false
}

func deletion(api []string) verdict {
	switch {
	case cursors.Match(api) && api[len(api)-1] != "_all":
		return read
	case cursors.Match(api), reversible.Match(api):
		return write
	}
	return destructive("")
}
