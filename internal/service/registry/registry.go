package registry

import (
	"net/http"

	"drawbar/internal/flow"
)

// Service is a kind of registry, by its name in the settings.
type Service string

// Name implements [flow.Service].
func (s Service) Name() string { return string(s) }

// Match implements [flow.Service]. No registry's host is built in.
func (Service) Match(*flow.Request) flow.Match { return flow.NoMatch }

// Inspect implements [flow.Service]. Unpublishing is a DELETE in some registries and
// a PUT in others, so whatever is not a download takes the worst effect.
func (Service) Inspect(r *flow.Request) []flow.Operation {
	op := flow.Operation{Effect: flow.Destructive, Summary: r.Line()}
	if (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Length == 0 && r.Upgrade() == "" {
		op.Effect = flow.Read
	}
	return []flow.Operation{op}
}

// Refuse implements [flow.Service].
func (Service) Refuse(_ *flow.Request, message string) flow.Reply {
	return flow.JSONReply(http.StatusForbidden, map[string]string{"error": message})
}
