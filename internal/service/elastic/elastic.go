// Package elastic classes calls to Elasticsearch and OpenSearch. Routes are
// matched by position, a body is read only where it can make a call destructive,
// and a bulk body is streamed.
package elastic

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
)

// Service is the guardrail for Elasticsearch and OpenSearch. Its hosts come from the endpoint table.
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "elasticsearch" }

// Match implements [flow.Service]. It never matches by host: a hosted cluster may be a stranger's.
func (Service) Match(r *flow.Request) flow.Match {
	if hosted(r.Target.Host) || distinctivePath(r.URL.Path) || officialClient(r.Header) {
		return flow.ByShape
	}
	return flow.NoMatch
}

func hosted(host string) bool {
	if strings.HasSuffix(host, ".aoss.amazonaws.com") {
		return true
	}
	if !strings.Contains(host, ".es.") && !strings.Contains(host, ".aos.") {
		return false
	}
	for _, domain := range [...]string{".es.amazonaws.com", ".on.aws", ".es.io", ".found.io", ".elastic-cloud.com", ".elastic.cloud"} {
		if strings.HasSuffix(host, domain) {
			return true
		}
	}
	return false
}

func distinctivePath(path string) bool {
	_, rest, found := strings.Cut(path, "/_")
	if !found {
		return false
	}
	switch word, _, _ := strings.Cut(rest, "/"); word {
	case "search", "msearch", "mget", "doc", "bulk", "update_by_query", "delete_by_query", "reindex", "aliases", "mapping",
		"cat", "cluster", "snapshot", "data_stream", "index_template", "component_template", "ilm", "slm", "ingest", "opendistro":
		return true
	}
	return strings.HasPrefix(rest, "plugins/_")
}

func officialClient(header http.Header) bool {
	if agent := header["User-Agent"]; len(agent) > 0 {
		for _, name := range [...]string{"elasticsearch-", "opensearch-", "go-elasticsearch/"} {
			if strings.HasPrefix(agent[0], name) {
				return true
			}
		}
	}
	accept := header["Accept"]
	return len(accept) > 0 && strings.HasPrefix(accept[0], "application/vnd.elasticsearch+")
}

// Inspect implements [flow.Service]. The scope is the host: aliases, patterns,
// scripts and pipelines all reach past the index that a path names.
func (Service) Inspect(r *flow.Request) []flow.Operation {
	v := classify(r)
	op := flow.Operation{Effect: v.effect, Unread: v.unread, Summary: requestLine(r)}
	if v.note != "" {
		op.Summary += ": " + v.note
	}
	if op.Effect != flow.Read {
		op.Detail = detail(r)
	}
	return []flow.Operation{op}
}

// Refuse implements [flow.Service]. The Python client shows only a root cause's reason.
func (Service) Refuse(_ *flow.Request, message string) flow.Reply {
	cause := map[string]any{"type": "security_exception", "reason": message}
	return flow.JSONReply(http.StatusForbidden, map[string]any{
		"error":  map[string]any{"root_cause": []any{cause}, "type": cause["type"], "reason": message},
		"status": http.StatusForbidden,
	})
}
