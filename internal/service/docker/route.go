package docker

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

type kind int

const (
	noRoute     kind = iota
	manifest         // NAME/manifests/TAG or DIGEST
	blob             // NAME/blobs/DIGEST
	uploadStart      // NAME/blobs/uploads/
	upload           // NAME/blobs/uploads/ID
	listing          // NAME/tags/list, NAME/referrers/DIGEST
)

// A route is a path of the distribution API.
type route struct {
	kind       kind
	repository string // after the server's path prefix, if it has one
	reference  string // the last segment
}

// parseRoute matches from the right: a repository's name has any number of
// parts, and they may be "manifests" or "blobs".
func parseRoute(path []string) route {
	root, n := slices.Index(path, "v2"), len(path)
	if root < 0 || n < root+4 {
		return route{}
	}
	rt, end := route{reference: path[n-1]}, n-2
	switch word := path[n-2]; {
	case word == "manifests":
		rt.kind = manifest
	case word == "blobs" && rt.reference == "uploads":
		rt.kind = uploadStart
	case word == "blobs" && isDigest(rt.reference):
		rt.kind = blob
	case word == "uploads" && path[n-3] == "blobs":
		rt.kind, end = upload, n-3
	case word == "tags" && rt.reference == "list", word == "referrers" && isDigest(rt.reference):
		rt.kind = listing
	}
	name := path[root+1 : end]
	if rt.kind == noRoute || len(name) == 0 || slices.ContainsFunc(name, notNamePart) {
		return route{}
	}
	rt.repository = strings.Join(name, "/")
	if root > 0 {
		rt.repository = "/" + strings.Join(path[:root+1], "/") + "/" + rt.repository
	}
	return rt
}

// Tags cannot hold a colon.
func isDigest(reference string) bool { return strings.Contains(reference, ":") }

func notNamePart(part string) bool {
	return part == "" || strings.ContainsFunc(part, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '_' && r != '-'
	})
}

// operation refines op, which is the call as its method alone shows it.
func (rt route) operation(r *flow.Request, method string, op flow.Operation) flow.Operation {
	op.Scope = rt.repository
	name := call.Word(rt.repository)
	switch {
	case op.Effect == flow.Read:
	case rt.kind == uploadStart && method == http.MethodPost,
		// Clients cancel an upload in the course of an ordinary push, when a mount was not possible.
		rt.kind == upload && (method == http.MethodPatch || method == http.MethodPut || method == http.MethodDelete):
		// One summary for all, so that layers sent side by side share a prompt.
		op.Effect, op.Series = flow.Write, rt.series()
		op.Summary = "push an image to " + name + " (its tag is not known yet, and may be one that exists)"
	case rt.kind == manifest && method == http.MethodPut:
		op.Series, op.Detail = rt.series(), call.Detail(r)
		if tags := rt.tags(r); len(tags) > 0 {
			op.Summary, op.Last = "push "+strings.Join(tags, ", "), true
		} else {
			op.Summary = "push " + rt.image() + " (a tag may follow: it is not known yet, and may be one that exists)"
		}
	case rt.kind == manifest && method == http.MethodDelete && isDigest(rt.reference):
		op.Summary = "delete " + rt.image() + " and every tag that points to it"
	case rt.kind == manifest && method == http.MethodDelete:
		op.Summary = "delete " + rt.image()
	case rt.kind == blob && method == http.MethodDelete:
		op.Summary = "delete blob " + call.Word(rt.reference) + " from " + name
	}
	return op
}

func (rt route) series() string { return "the push to " + call.Word(rt.repository) }

func (rt route) image() string {
	if isDigest(rt.reference) {
		return call.Word(rt.repository + "@" + rt.reference)
	}
	return call.Word(rt.repository + ":" + rt.reference)
}

// tags lists the names that a manifest is given, in its path or in tag parameters.
func (rt route) tags(r *flow.Request) (images []string) {
	if !isDigest(rt.reference) {
		images = append(images, rt.image())
	}
	for _, tag := range call.FormValues(r.URL.RawQuery, "tag") {
		images = append(images, call.Word(rt.repository+":"+tag))
	}
	return images
}
