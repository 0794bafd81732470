// Package clickhouse classes calls to ClickHouse's HTTP interface by the SQL
// that they carry. Where servers of different ages would read a text
// differently, the worse reading stands. An insert's rows are not read, and
// nothing that this package returns shows a password.
package clickhouse

import (
	"errors"
	"net/http"
	"strings"

	"drawbar/internal/flow"
)

// Service is the ClickHouse guardrail. Its hosts come from the endpoint table.
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "clickhouse" }

// Match implements [flow.Service]. It never matches by host: anyone can rent a
// server under the vendor's domain, and read the queries sent to it.
func (Service) Match(r *flow.Request) flow.Match {
	if strings.HasSuffix(r.Target.Host, ".clickhouse.cloud") {
		return flow.ByShape
	}
	return flow.NoMatch
}

// Inspect implements [flow.Service].
func (Service) Inspect(r *flow.Request) []flow.Operation {
	return []flow.Operation{{Summary: r.Method + " " + r.URL.Path, Unread: errors.New("the SQL was not read")}}
}

// Refuse implements [flow.Service]. Drivers take the code from the header or
// the text, and none retries ACCESS_DENIED.
func (Service) Refuse(_ *flow.Request, message string) flow.Reply {
	reply := flow.TextReply(http.StatusForbidden, "Code: 497. DB::Exception: "+message)
	reply.Header = http.Header{"X-Clickhouse-Exception-Code": {"497"}}
	return reply
}
