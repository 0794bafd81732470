// Package aws classes calls to AWS's APIs. The host and the signature say which
// API is called, the API says which protocols it speaks, and only those name the
// operation. Where several readings remain, each one that changes something is returned.
package aws

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Service is the AWS guardrail.
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "aws" }

// Match implements [flow.Service].
func (Service) Match(r *flow.Request) flow.Match {
	h := hostOf(r.Target.Host)
	usual := r.Target.TLS && r.Target.Port == 443
	switch {
	case h.kind == apiHost && usual:
		return flow.ByHost
	// Anyone can own a bucket and read its logs, and a presigned URL is as much a stranger's link as an unsigned one.
	case h.kind == s3Host && usual && signedInHeader(r):
		return flow.ByHost
	case h.kind == apiHost || h.kind == s3Host:
		return flow.ByShape
	case h.kind == otherServiceHost:
		return flow.NoMatch
	}
	names, signed := signingNames(r)
	if !signed || forSearchEngine(r, names) {
		return flow.NoMatch
	}
	return flow.ByShape
}

// forSearchEngine reports whether r is for an OpenSearch domain, which shares its signing name with the API that manages it.
func forSearchEngine(r *flow.Request, names []string) bool {
	switch {
	case slices.Equal(names, []string{"es"}):
		return !strings.HasPrefix(r.URL.Path, "/2015-01-01/") && !strings.HasPrefix(r.URL.Path, "/2021-01-01/")
	case slices.Equal(names, []string{"aoss"}):
		return r.Header.Get(targetHeader) == ""
	}
	return false
}

// Inspect implements [flow.Service]. The scope is the API, or the bucket in S3.
func (Service) Inspect(r *flow.Request) []flow.Operation {
	c := newCall(r)
	if op, ok := c.outsideTheAPIs(); ok {
		return []flow.Operation{op}
	}
	var ops []flow.Operation
	for _, apis := range c.candidates() {
		ops = append(ops, c.readAs(apis)...)
	}
	if len(ops) == 0 {
		return []flow.Operation{c.unknown(c.serviceName(), c.Method, c.Header.Values(targetHeader)...)}
	}
	return worthShowing(ops)
}

// worthShowing puts the worst first, and drops repeats and any read beside another reading.
func worthShowing(ops []flow.Operation) []flow.Operation {
	slices.SortStableFunc(ops, func(a, b flow.Operation) int { return int(a.Effect - b.Effect) })
	shown := ops[:1]
	for _, op := range ops[1:] {
		if op.Effect != flow.Read && !slices.ContainsFunc(shown, func(s flow.Operation) bool { return s.Summary == op.Summary }) {
			shown = append(shown, op)
		}
	}
	return shown
}
