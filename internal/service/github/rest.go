package github

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

const (
	maxRefBody  = 1 << 20
	maxGistBody = 16 << 20
)

// A restCall is one reading of a request's path.
type restCall struct {
	*flow.Request
	path []string
	// inRepository is the path below /repos/OWNER/REPO or /repositories/ID, or nil.
	inRepository []string
	scope        string
}

// inspectREST takes the worst of every way that the server may read the call:
// under each method that it names, and with %2F as a slash or not.
func inspectREST(r *flow.Request) flow.Operation {
	methods := call.Methods(r)
	c := newRESTCall(r, call.Segments(r.URL))
	readings := []restCall{c}
	if r.URL.RawPath != "" {
		readings = append(readings, newRESTCall(r, call.EscapedSegments(r.URL)))
	}
	worst := verdict{effect: flow.Read}
	if r.Upgrade() != "" {
		worst.effect = flow.Write
	}
	op := flow.Operation{Summary: summary(r, methods), Scope: c.scope}
	for _, reading := range readings {
		for _, method := range methods {
			if v := reading.classify(method); v.effect < worst.effect {
				worst = v
			}
		}
		if reading.scope != c.scope || !call.Tidy(reading.path) {
			op.Scope = r.URL.EscapedPath() // no repository's grant may cover it
		}
	}
	op.Effect, op.Unread = worst.effect, worst.unread
	if worst.note != "" {
		op.Summary += " (" + worst.note + ")"
	}
	if op.Effect != flow.Read {
		op.Detail = call.Detail(r)
	}
	return op
}

func newRESTCall(r *flow.Request, segments []string) restCall {
	path, ok := apiPath(r.Target.Host, segments)
	if !ok {
		path = segments
	}
	// GitHub ignores the case of names, and may ignore that of the route's own words.
	c := restCall{Request: r, path: slices.Clone(path)}
	for i, segment := range path {
		c.path[i] = strings.ToLower(segment)
	}
	switch path := c.path; {
	case len(path) >= 3 && path[0] == "repos":
		c.inRepository, c.scope = path[3:], repository(path[1], path[2])
	case len(path) >= 2 && path[0] == "repositories":
		c.inRepository, c.scope = path[2:], "/repositories/"+path[1]
	case len(path) >= 2 && slices.Contains(ownedRoots, path[0]):
		c.scope = "/" + path[0] + "/" + path[1]
	case len(path) >= 1:
		c.scope = "/" + path[0]
	}
	return c
}

// Roots whose next segment is narrow enough to be a scope.
var ownedRoots = []string{"orgs", "organizations", "enterprises", "teams", "users", "user", "gists"}

// A verdict is an effect, with the reason if the route alone does not show it.
type verdict struct {
	effect flow.Effect
	note   string
	unread error
}

func (c restCall) classify(method string) verdict {
	switch effect := call.ByMethod(method); {
	case effect == flow.Read:
		return verdict{effect: flow.Read}
	case !call.Tidy(c.path):
		return verdict{effect: flow.Destructive, unread: call.ErrUntidy}
	case effect == flow.Destructive && c.in(unlinks):
		return verdict{effect: flow.Write}
	case effect == flow.Destructive, c.in(destroyingPosts):
		return verdict{effect: flow.Destructive}
	case method == http.MethodPost && c.in(readingPosts):
		return verdict{effect: flow.Read}
	// Whatever the method: GitHub takes POST for PATCH.
	case call.Route("git/refs|ref/**").Match(c.inRepository):
		return c.updateRef()
	case call.Route("gists/*").Match(c.path):
		return c.updateGist()
	}
	return verdict{effect: flow.Write}
}

func (c restCall) in(t table) bool {
	return t.inRepository.Match(c.inRepository) || c.inRepository == nil && t.elsewhere.Match(c.path)
}

func (c restCall) updateRef() verdict {
	var update struct {
		Force any `json:"force"`
	}
	if err := call.JSON(c.Request, maxRefBody, &update); err != nil {
		return verdict{effect: flow.Destructive, unread: err}
	}
	if truthy(update.Force) || len(call.FormValues(c.URL.RawQuery, "force")) > 0 {
		return verdict{effect: flow.Destructive, note: "forced"}
	}
	return verdict{effect: flow.Write}
}

// truthy is Ruby's idea of true, in which "false" and 0 are true.
func truthy(value any) bool { return value != nil && value != false }

// A gist's file is deleted by an entry that is null, or has no content and no new name.
func (c restCall) updateGist() verdict {
	var update struct {
		Files map[string]struct {
			Content  *string `json:"content"`
			Filename string  `json:"filename"`
		} `json:"files"`
	}
	if err := call.JSON(c.Request, maxGistBody, &update); err != nil {
		return verdict{effect: flow.Destructive, unread: err}
	}
	for _, file := range update.Files {
		if file.Content == nil && file.Filename == "" || file.Content != nil && *file.Content == "" {
			return verdict{effect: flow.Destructive, note: "deletes a file"}
		}
	}
	return verdict{effect: flow.Write}
}
