package npm

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/plain"
	"drawbar/internal/service/call"
	"drawbar/internal/service/registry"
)

const maxPublish = 256 << 20 // the archive is in the body, in base64

var revision = lazy.Regexp(`(?i)/-rev/`) // Express routes in any case

// Match implements [flow.Service]. No registry's host is built in.
func (f Format) Match(r *flow.Request) flow.Match {
	if !registry.Fetches(r) && f.Client(r) && (r.Method == http.MethodPut || r.Method == http.MethodDelete) {
		return flow.ByShape
	}
	return flow.NoMatch
}

// Inspect implements [flow.Service].
func (f Format) Inspect(r *flow.Request) []flow.Operation {
	if registry.Fetches(r) {
		return registry.Reading(r)
	}
	if !registry.Plain(r) || r.Upgrade() != "" {
		return registry.Unknown(r)
	}
	path := registry.Tidy(r.URL.Path)
	if at := revision().FindStringIndex(path); at != nil {
		return unpublish(r, path[:at[0]])
	}
	if _, api, ok := strings.Cut(path, "/-/"); ok {
		return apiCall(r, api)
	}
	if name := lastName(path); r.Method == http.MethodPut && name != "" {
		return []flow.Operation{put(r, name)}
	}
	return registry.Unknown(r)
}

func lastName(path string) string {
	segments, _ := registry.Below("", path)
	if len(segments) == 0 {
		return ""
	}
	if len(segments) > 1 && strings.HasPrefix(segments[len(segments)-2], "@") {
		name, _ := cutName(segments[len(segments)-2:])
		return name
	}
	name, _ := cutName(segments[len(segments)-1:])
	return name
}

// unpublish covers whatever names a revision. npm takes a version away by putting the
// listing back without it, and then deletes the archive; `npm owner` puts only the maintainers.
func unpublish(r *flow.Request, document string) []flow.Operation {
	op := flow.Operation{Effect: flow.Destructive, Scope: lastName(document)}
	file := archive(document)
	var members map[string]jsontext.Value
	switch {
	case r.Method == http.MethodDelete && file.Version != "":
		op.Scope, op.Summary, op.Last = file.Name, "unpublish "+file.Name+"@"+file.Version, true
	case r.Method == http.MethodDelete:
		op.Summary = "unpublish every version of " + op.Scope
		return []flow.Operation{op}
	case r.Method != http.MethodPut:
		return registry.Unknown(r)
	case call.JSON(r, maxPublish, &members) == nil && slices.Equal(slices.Sorted(maps.Keys(members)), []string{"_id", "_rev", "maintainers"}):
		op.Summary, op.Detail = "replace the owners of "+op.Scope, call.Detail(r)
		return []flow.Operation{op}
	default:
		op.Summary = "unpublish versions of " + op.Scope
		var left struct {
			Versions map[string]struct{} `json:"versions"`
		}
		if call.JSON(r, maxPublish, &left) == nil {
			op.Detail = "These would be left: " + list(left.Versions)
		}
	}
	op.Series = "unpublishing from " + op.Scope
	return []flow.Operation{op}
}

func apiCall(r *flow.Request, api string) []flow.Operation {
	op := flow.Operation{Effect: flow.Write, Summary: r.Line()}
	rest, aboutPackage := strings.CutPrefix(api, "package/")
	name, tag, tagged := strings.Cut(rest, "/dist-tags/")
	switch {
	case r.Method == http.MethodPost && (slices.Contains(audits, api) || api == "v1/search"):
		return registry.Reading(r)
	case aboutPackage && tagged && r.Method == http.MethodDelete: // a tag holds nothing, and can be put back
		op.Summary, op.Scope = "remove the tag "+tag+" of "+name, name
	case aboutPackage && tagged:
		op.Summary, op.Scope, op.Detail = "move the tag "+tag+" of "+name, name, call.Detail(r)
	case r.Method == http.MethodPost && api == "v1/login", r.Method == http.MethodPut && strings.HasPrefix(api, "user/org.couchdb.user:"):
		op.Summary = "log in"
	default:
		return registry.Unknown(r)
	}
	return []flow.Operation{op}
}

// put reads a publication, or the listing as `npm deprecate` and `npm star` put it back.
func put(r *flow.Request, name string) flow.Operation {
	var document struct {
		Versions    map[string]struct{} `json:"versions"`
		Tags        map[string]string   `json:"dist-tags"`
		Attachments map[string]struct{} `json:"_attachments"`
	}
	op := flow.Operation{Effect: flow.Write, Scope: name, Summary: "change the listing of " + name + ", as to deprecate versions"}
	if err := call.JSON(r, maxPublish, &document); err != nil {
		return flow.Operation{Effect: flow.Destructive, Scope: name, Summary: "replace the listing of " + name, Unread: err}
	}
	if len(document.Attachments) > 0 {
		op.Summary, op.Detail = fmt.Sprintf("publish %s@%s", name, list(document.Versions)), "Tags: "+list(document.Tags)
	}
	return op
}

func list[V any](members map[string]V) string {
	return plain.Clip(strings.Join(slices.Sorted(maps.Keys(members)), ", "), 2000)
}
