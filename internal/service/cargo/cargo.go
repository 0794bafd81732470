// Package cargo knows Cargo's sparse index, its downloads and its web API.
package cargo

import (
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/service/call"
	"drawbar/internal/service/registry"
)

// Format implements [registry.Format].
type Format struct{}

const (
	namePattern    = `[\w-]+?`
	versionPattern = `\d+\.\d+\.\d+[\w.+-]*?`
	maxMetadata    = 16 << 20
)

var (
	crateName = lazy.Regexp(`^` + namePattern + `$`)
	// The usual spellings of a download, for when config.json has not been seen.
	download = lazy.Regexp(`(?i)/(` + namePattern + `)(?:/(` + versionPattern + `)/download|-(` + versionPattern + `)\.crate)$`)
	webAPI   = lazy.Regexp(`/api/v1/crates/(?:(new)|([\w-]+)/(?:(owners)|([^/]+)/(yank|unyank)))$`)
)

// Name implements [flow.Service].
func (Format) Name() string { return "cargo" }

// Client implements [registry.Format].
func (Format) Client(r *flow.Request) bool { return registry.From(r, "cargo ", "cargo/") }

// Claims implements [registry.Format].
func (f Format) Claims(r *flow.Request) bool {
	return r.Header.Get("Cargo-Protocol") != "" || f.Client(r) && download().MatchString(r.URL.Path)
}

// Root implements [registry.Format].
func (Format) Root(path string) string {
	if root, ok := strings.CutSuffix(path, "/config.json"); ok {
		return root
	}
	root, _ := strings.CutSuffix(path, "/"+indexPath(path[strings.LastIndexByte(path, '/')+1:]))
	if root == path {
		return ""
	}
	return root
}

// Route implements [registry.Format].
func (Format) Route(root, path string) registry.Route {
	name := path[strings.LastIndexByte(path, '/')+1:]
	switch {
	case path == root+"/config.json":
		return registry.Route{Kind: registry.Config}
	case crateName().MatchString(name) && strings.EqualFold(path, root+"/"+indexPath(name)):
		return registry.Route{Kind: registry.Versions, Name: strings.ToLower(name)}
	case !strings.EqualFold(name, "download") && !registry.EndsWith(name, ".crate"):
		return registry.Route{}
	}
	if match := download().FindStringSubmatch(path); match != nil {
		return registry.Route{Kind: registry.Archive, Name: strings.ToLower(match[1]), Version: match[2] + match[3]}
	}
	return registry.Route{Kind: registry.Archive}
}

func indexPath(name string) string {
	switch name = strings.ToLower(name); len(name) {
	case 0, 1, 2:
		return fmt.Sprintf("%d/%s", len(name), name)
	case 3:
		return "3/" + name[:1] + "/" + name
	}
	return name[:2] + "/" + name[2:4] + "/" + name
}

// Sources implements [registry.Format]. With no name, it is the registry's configuration.
func (Format) Sources(root, name, _ string) []registry.Source {
	file := "config.json"
	if name != "" {
		file = indexPath(name)
	}
	return []registry.Source{{Path: (&url.URL{Path: root + "/" + file}).EscapedPath()}}
}

// Accept implements [registry.Format].
func (Format) Accept(clients string) string { return clients }

// Match implements [flow.Service]. The web API is often at another host than the index.
func (Format) Match(r *flow.Request) flow.Match {
	if !registry.Fetches(r) && webAPI().MatchString(r.URL.Path) {
		return flow.ByShape
	}
	return flow.NoMatch
}

// Inspect implements [flow.Service].
func (Format) Inspect(r *flow.Request) []flow.Operation {
	if registry.Fetches(r) {
		return registry.Reading(r)
	}
	match := webAPI().FindStringSubmatch(r.URL.Path)
	if match == nil || !registry.Plain(r) {
		return registry.Unknown(r)
	}
	name := match[2]
	op := flow.Operation{Effect: flow.Write, Scope: name}
	switch r.Method + " " + match[1] + match[3] + match[5] {
	case "PUT new":
		op = publish(r)
	case "PUT unyank":
		op.Summary = "restore the yanked " + name + " " + match[4]
	case "DELETE yank":
		op.Effect, op.Summary = flow.Destructive, "yank "+name+" "+match[4]
	case "PUT owners":
		op.Summary, op.Detail = "add owners to "+name, call.Detail(r)
	case "DELETE owners":
		op.Effect, op.Summary, op.Detail = flow.Destructive, "remove owners from "+name, call.Detail(r)
	default:
		return registry.Unknown(r)
	}
	return []flow.Operation{op}
}

// publish reads the JSON that comes before the archive, after its length.
func publish(r *flow.Request) flow.Operation {
	var crate struct {
		Name    string `json:"name"`
		Version string `json:"vers"`
	}
	metadata, err := readMetadata(r)
	if err == nil {
		err = call.Unmarshal(metadata, &crate)
	}
	if err != nil {
		return flow.Operation{Effect: flow.Write, Summary: "publish a crate", Unread: fmt.Errorf("read the crate's metadata: %w", err)}
	}
	return flow.Operation{Effect: flow.Write, Summary: "publish " + crate.Name + " " + crate.Version, Scope: crate.Name}
}

func readMetadata(r *flow.Request) ([]byte, error) {
	body, err := r.Body.Open()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var length uint32
	if err := binary.Read(body, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(body, min(int64(length), maxMetadata)))
}

// Refuse implements [flow.Service].
func (Format) Refuse(r *flow.Request, message string) flow.Reply {
	if !registry.Fetches(r) || strings.Contains(r.Header.Get("Accept"), "application/json") {
		return flow.JSONReply(http.StatusForbidden, map[string]any{"errors": []map[string]string{{"detail": message}}})
	}
	reply := flow.TextReply(http.StatusForbidden, message)
	reply.Fixed = r.Header.Get("Cargo-Protocol") != "" // from an index, cargo takes 451 for "no such crate" and prints nothing
	return reply
}
