package graphql

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/service/call"
)

const maxNameInSummary = 100

// A Schema is what a service knows of its own fields.
type Schema struct {
	// Classify judges a field of a mutation or a subscription. A query's is a read.
	Classify func(Field) call.Verdict
	// Scope is never empty, which would be the whole host.
	Scope func(Field) string
	// Naming lists the arguments that say what a field acts on, besides those that end in "Id".
	Naming []string
}

// Inspect returns one operation for each top-level field that r would run.
func (s Schema) Inspect(r *flow.Request) []flow.Operation {
	// Under another method the path may lead to something other than GraphQL.
	otherwise := r.Upgrade() != "" || slices.ContainsFunc(call.Methods(r), func(method string) bool {
		return method != http.MethodPost && call.ByMethod(method) != flow.Read
	})
	if !otherwise && call.ByMethod(r.Method) == flow.Read && r.Length == 0 && !HasParameters(r.URL.RawQuery) {
		return []flow.Operation{{Effect: flow.Read, Summary: call.LineWithoutSecrets(r)}} // asks for the schema
	}
	fields, err := Fields(r)
	if err != nil || otherwise {
		return []flow.Operation{{
			Effect: flow.Destructive, Summary: call.LineWithoutSecrets(r), Detail: call.DetailWithoutSecrets(r),
			Scope: "/graphql", Unread: err,
		}}
	}
	ops := make([]flow.Operation, len(fields))
	for i, field := range fields {
		ops[i] = s.inspectField(field)
	}
	return ops
}

func (s Schema) inspectField(field Field) flow.Operation {
	op := flow.Operation{Effect: flow.Read, Summary: string(field.Kind) + " " + field.Name + s.subjects(field), Scope: s.Scope(field)}
	if field.Kind == Query {
		return op
	}
	verdict := s.Classify(field)
	op.Effect, op.Summary = verdict.Effect, verdict.Annotate(op.Summary)
	if op.Effect != flow.Read && len(field.Arguments) > 0 {
		op.Detail = call.ValueWithoutSecrets(field.Arguments)
	}
	return op
}

// subjects lists the arguments that say what a field acts on: ` issueId=I_1 title="A title"`.
func (s Schema) subjects(field Field) string {
	arguments := field.Arguments
	if input, ok := field.Argument("input").(map[string]any); ok {
		arguments = input
	}
	if branch, ok := field.Argument("input", "branch").(map[string]any); ok {
		arguments = branch // of GitHub's createCommitOnBranch
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		value, ok := arguments[key].(string)
		if ok && (strings.HasSuffix(key, "Id") && key != "clientMutationId" || slices.Contains(s.Naming, key)) {
			text.WriteString(" " + call.Word(key) + "=" + call.Word(plain.Clip(value, maxNameInSummary)))
		}
	}
	return text.String()
}

// List follows GraphQL, which takes a single value for a list of one.
func List(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
