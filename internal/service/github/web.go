package github

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

const maxForm = 32 << 20 // the site takes files of 25 MB

// Logging in, as gh auth login does. The bodies hold secrets, and as reads are never shown.
var logins = call.Routes{"login/device/code", "login/oauth/access_token"}

// inspectWeb is for the site and the content hosts. The site is Rails, where a
// posted form says which method it means.
func inspectWeb(r *flow.Request) flow.Operation {
	segments := call.Segments(r.URL)
	methods, err := call.FormMethods(r, maxForm)
	op := flow.Operation{Effect: flow.Read, Summary: summary(r, methods), Unread: err}
	for _, method := range methods {
		if method != http.MethodPost || !logins.Match(segments) {
			op.Effect = min(op.Effect, call.ByMethod(method))
		}
	}
	if r.Upgrade() != "" {
		op.Effect = min(op.Effect, flow.Write)
	}
	if op.Effect != flow.Read && !call.Tidy(segments) {
		op.Unread = call.ErrUntidy
	}
	if op.Unread != nil {
		op.Effect = flow.Destructive
	}
	if op.Scope = r.URL.EscapedPath(); len(segments) >= 2 && call.Tidy(segments) {
		op.Scope = repository(segments[0], segments[1])
	}
	if op.Effect != flow.Read {
		op.Detail = call.Detail(r)
	}
	return op
}

// summary reads "POST /path?query", and names any method that the call asks to be taken for.
func summary(r *flow.Request, methods []string) string {
	if len(methods) > 1 {
		return r.Line() + " (as " + strings.Join(methods[1:], " or ") + ")"
	}
	return r.Line()
}
