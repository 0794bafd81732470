// Package clickhouse classes calls to ClickHouse's HTTP interface by the SQL
// that they carry. Where servers of different ages would read a text
// differently, the worse reading stands. An insert's rows are not parsed, and
// credentials in the URL or the SQL appear in nothing that this package returns.
package clickhouse

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/service/call"
)

const defaultPort = 8123

// Service is the ClickHouse guardrail. Its hosts come from the endpoint table.
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "clickhouse" }

// Match implements [flow.Service]. It never matches by host: anyone can rent a
// server under the vendor's domain, and read the queries sent to it.
func (Service) Match(r *flow.Request) flow.Match {
	// A database is ID.REGION.PROVIDER; shorter names are the vendor's other APIs.
	name, rented := strings.CutSuffix(r.Target.Host, ".clickhouse.cloud")
	if rented && strings.Contains(name, ".") ||
		r.Header["X-Clickhouse-User"] != nil || r.Header["X-Clickhouse-Key"] != nil || r.Header["X-Clickhouse-Database"] != nil ||
		r.Target.Port == defaultPort && strings.Contains(r.URL.RawQuery, "query=") {
		return flow.ByShape
	}
	return flow.NoMatch
}

// Inspect implements [flow.Service]. Each statement is an operation, and the
// scope is the whole host. The method does not lower a class: 18.16 runs an
// insert that comes by HEAD, and a gateway may turn a GET into a POST.
func (Service) Inspect(r *flow.Request) []flow.Operation {
	req := request{Request: r}
	defer req.close()
	if err := req.open(); err != nil {
		return []flow.Operation{{Summary: req.line(), Unread: err}}
	}
	ops := req.operations()
	if handler, ok := req.handler(); ok {
		ops = append(ops, handler)
	}
	if len(ops) == 0 {
		return []flow.Operation{{Effect: flow.Read, Summary: req.line()}}
	}
	return ops
}

// line leaves out the URL's parameters, which may hold a password.
func (r *request) line() string { return r.Method + " " + r.URL.EscapedPath() }

func (r *request) operations() []flow.Operation {
	var hazards [holdsSQL + 1]string // a setting for each
	for _, f := range r.fields {
		hazards[hazardOf(strings.ToUpper(f.name), strings.ToUpper(f.value))] = f.name
	}
	r.parameters = shownParameters(r.fields)
	var ops []flow.Operation
	for _, s := range classify(&r.sql, hazards[truncates] != "") {
		op := flow.Operation{Effect: s.effect, Unread: s.unread}
		if op.Summary, op.Detail = r.show(s); op.Summary == "" {
			op.Summary = r.line()
		}
		if hazards[switches] != "" {
			op.Effect, op.Unread = flow.Destructive, errDialect
		}
		if hazards[holdsSQL] != "" {
			op.Effect = min(op.Effect, flow.Write)
		}
		op.Summary += r.notes(s, hazards[switches:])
		ops = append(ops, op)
	}
	return ops
}

// notes returns what a person needs to know that the SQL does not say.
func (r *request) notes(s statement, settings []string) (notes string) {
	database := r.Header.Get("X-Clickhouse-Database")
	if database == "" {
		database = r.fields.get("database")
	}
	if database != "" {
		notes += " (in database " + call.Word(plain.Clip(database, maxToken)) + ")"
	}
	for _, name := range settings {
		if name != "" {
			notes += " (with " + call.Word(plain.Clip(name, maxToken)) + " set)"
		}
	}
	if s.reading != current {
		notes += " (as some servers would read it)"
	}
	return notes
}

// Refuse implements [flow.Service]. Drivers take the code from the header or
// the text, and none retries ACCESS_DENIED.
func (Service) Refuse(_ *flow.Request, message string) flow.Reply {
	reply := flow.TextReply(http.StatusForbidden, "Code: 497. DB::Exception: "+message)
	reply.Header = http.Header{"X-Clickhouse-Exception-Code": {"497"}}
	return reply
}
