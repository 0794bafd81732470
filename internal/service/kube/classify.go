package kube

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// An apiCall is a request with its route.
type apiCall struct {
	*flow.Request
	route
}

// Subresources that are plain stored state: GET reads them, and they honour a dry run.
var storedSubresources = []string{
	"", "status", "scale", "ephemeralcontainers", "resize", "binding", "approval", "finalize",
}

// The server ignores method overrides, so they count only behind its proxy.
func (c *apiCall) classify() flow.Operation {
	switch {
	case !c.tidy:
		op := c.unknown()
		if op.Unread = call.ErrUntidy; call.ByMethod(c.Method) != flow.Read {
			op.Effect = flow.Destructive
		}
		return op
	case !c.found:
		return c.unknown()
	case c.resource == "":
		if call.ByMethod(c.Method) == flow.Read && c.Upgrade() == "" {
			return flow.Operation{Effect: flow.Read, Summary: c.Line()}
		}
		return c.unknown()
	case c.subresource == "proxy":
		return c.proxy()
	case len(c.rest) == 0 && slices.Contains(streams, c.subresource):
		return c.stream()
	case call.ByMethod(c.Method) == flow.Read:
		return c.get()
	case len(c.rest) > 0:
		return c.unknown()
	case c.Method == http.MethodDelete:
		return c.delete()
	case c.Method == http.MethodPost && c.subresource == "eviction":
		return c.evict()
	case c.Method == http.MethodPost && c.isReview():
		return flow.Operation{Effect: flow.Read, Summary: c.summary("create", "")}
	}
	return c.store()
}

// unknown is for a call that follows none of the server's conventions.
func (c *apiCall) unknown() flow.Operation {
	op := flow.Operation{Effect: flow.Write, Summary: c.Line() + c.impersonation(), Detail: c.detail(c.readBody())}
	for _, method := range call.Methods(c.Request) {
		op.Effect = min(op.Effect, call.ByMethod(method))
	}
	if c.endsInEviction() {
		op.Effect = flow.Destructive
	}
	return op
}

// endsInEviction sees an eviction that goes through a proxy to an API server.
func (c *apiCall) endsInEviction() bool {
	segments := call.Segments(c.URL)
	return c.Method == http.MethodPost && call.Route("pods/*/eviction").Match(segments[max(0, len(segments)-3):])
}

func (c *apiCall) get() flow.Operation {
	verb := "get"
	if watch := c.URL.Query().Get("watch"); c.watch || watch != "" && watch != "0" && !strings.EqualFold(watch, "false") {
		verb = "watch"
	} else if c.name == "" {
		verb = "list"
	}
	known := len(c.rest) == 0 && (c.subresource == "log" || slices.Contains(storedSubresources, c.subresource)) ||
		c.group == "custom.metrics.k8s.io" // names a metric where others name a subresource
	if !known || c.Upgrade() != "" && verb != "watch" && c.subresource != "log" {
		return c.unknown()
	}
	return flow.Operation{Effect: flow.Read, Summary: c.summary(verb, c.name)}
}

// A review is a question sent as a create. Nothing is stored.
func (c *apiCall) isReview() bool {
	return c.direct && c.name == "" &&
		(c.is("authorization.k8s.io", "subjectaccessreviews", "selfsubjectaccessreviews",
			"localsubjectaccessreviews", "selfsubjectrulesreviews") ||
			c.is("authentication.k8s.io", "tokenreviews", "selfsubjectreviews"))
}

func (c *apiCall) delete() flow.Operation {
	verb := "delete"
	if c.name == "" {
		verb = "delete all"
	}
	b := c.readBody()
	dry, err := b.deleteIsDry()
	if b.empty() {
		// With any body, even {}, the server ignores the query and deletes.
		dry = c.queryIsDry()
	}
	return c.finish(flow.Operation{Effect: flow.Destructive, Summary: c.summary(verb, c.name), Unread: err}, b, dry)
}

func (c *apiCall) evict() flow.Operation {
	op := flow.Operation{Effect: flow.Destructive, Summary: "evict " + c.object(c.name) + c.where() + c.impersonation()}
	b, dry := c.readBody(), c.queryIsDry()
	if !dry {
		dry, op.Unread = b.evictionIsDry()
	}
	return c.finish(op, b, dry)
}

var storeVerbs = map[string]string{http.MethodPost: "create", http.MethodPut: "replace", http.MethodPatch: "patch"}

func (c *apiCall) store() flow.Operation {
	verb, ok := storeVerbs[c.Method]
	if !ok {
		return c.unknown()
	}
	if verb == "patch" && strings.HasPrefix(call.MediaType(c.Request), "application/apply-patch+") {
		verb = "apply"
	}
	b, name := c.readBody(), c.name
	if name == "" {
		name = b.name()
	}
	op := flow.Operation{Effect: flow.Write, Summary: c.summary(verb, name)}
	if verb != "create" && c.hasReplicas() {
		var zero bool
		if zero, op.Unread = b.zeroesReplicas(c.subresource == "scale", verb); zero {
			op.Summary += ", scaling it to zero"
		}
		if zero || op.Unread != nil {
			op.Effect = flow.Destructive
		}
	}
	return c.finish(op, b, c.queryIsDry())
}

func (c *apiCall) hasReplicas() bool {
	return c.subresource == "scale" || c.subresource == "" &&
		(c.is("apps", "deployments", "statefulsets", "replicasets") || c.is("", "replicationcontrollers"))
}

// finish makes op a read if the dry run that was asked for will be honoured, and else adds its detail.
func (c *apiCall) finish(op flow.Operation, b payload, dry bool) flow.Operation {
	if dry && c.direct && (slices.Contains(storedSubresources, c.subresource) || c.subresource == "eviction" && c.is("", "pods")) {
		return flow.Operation{Effect: flow.Read, Summary: op.Summary + " (dry run)"}
	}
	op.Detail = c.detail(b)
	return op
}
