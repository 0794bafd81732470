// Package aws classes calls to AWS's APIs by the operation that each one names.
package aws

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
)

// Service is the AWS guardrail.
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "aws" }

// Match implements [flow.Service].
func (Service) Match(r *flow.Request) flow.Match {
	if strings.HasPrefix(r.Header.Get("Authorization"), "AWS4-") {
		return flow.ByShape
	}
	return flow.NoMatch
}

// Inspect implements [flow.Service].
func (Service) Inspect(r *flow.Request) []flow.Operation {
	return []flow.Operation{{Effect: flow.Destructive, Summary: r.Method + " " + r.URL.EscapedPath()}}
}

// Refuse implements [flow.Service].
func (Service) Refuse(_ *flow.Request, message string) flow.Reply {
	return flow.JSONReply(http.StatusForbidden, map[string]string{"__type": "AccessDeniedException", "message": message})
}
