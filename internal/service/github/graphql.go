package github

import (
	"maps"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/service/call"
	"drawbar/internal/service/graphql"
)

const maxNameInSummary = 100

// inspectGraphQL returns one operation for each top-level field.
func inspectGraphQL(r *flow.Request) []flow.Operation {
	if call.ByMethod(r.Method) == flow.Read && r.Length == 0 && r.Upgrade() == "" && !graphql.HasParameters(r.URL.RawQuery) {
		return []flow.Operation{{Effect: flow.Read, Summary: r.Line()}} // asks for the schema
	}
	fields, err := graphql.Fields(r)
	if err != nil || r.Upgrade() != "" || call.ByMethod(r.Method) == flow.Destructive {
		return []flow.Operation{{Effect: flow.Destructive, Summary: r.Line(), Detail: call.Detail(r), Scope: "/graphql", Unread: err}}
	}
	ops := make([]flow.Operation, len(fields))
	for i, field := range fields {
		ops[i] = inspectField(field)
	}
	return ops
}

func inspectField(field graphql.Field) flow.Operation {
	op := flow.Operation{Effect: flow.Read, Summary: string(field.Kind) + " " + field.Name + subjects(field), Scope: fieldScope(field)}
	if field.Kind == graphql.Query {
		return op
	}
	v := classifyMutation(field)
	if op.Effect = v.effect; v.note != "" {
		op.Summary += " (" + v.note + ")"
	}
	if len(field.Arguments) > 0 {
		op.Detail = call.ShowValue(field.Arguments)
	}
	return op
}

var namingArguments = []string{
	"id", "oid", "owner", "login", "name", "title", "base", "head",
	"baseRefName", "headRefName", "branchName", "repositoryNameWithOwner",
}

// subjects lists the arguments that say what a field acts on: ` issueId=I_1 title="A title"`.
func subjects(field graphql.Field) string {
	arguments := field.Arguments
	if input, ok := field.Argument("input").(map[string]any); ok {
		arguments = input
	}
	if branch, ok := field.Argument("input", "branch").(map[string]any); ok {
		arguments = branch // of createCommitOnBranch
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		value, ok := arguments[key].(string)
		if ok && (strings.HasSuffix(key, "Id") && key != "clientMutationId" || slices.Contains(namingArguments, key)) {
			text.WriteString(" " + call.Word(key) + "=" + call.Word(plain.Clip(value, maxNameInSummary)))
		}
	}
	return text.String()
}

// fieldScope is never empty, which would be the whole host. Most mutations name
// their subject by an opaque id; their grant covers that one mutation.
func fieldScope(field graphql.Field) string {
	text := func(path ...string) string {
		value, _ := field.Argument(path...).(string)
		return value
	}
	switch {
	case field.Kind == graphql.Query && field.Name == "repository":
		return repository(text("owner"), text("name"))
	case field.Name == "createCommitOnBranch" && field.Argument("input", "branch", "id") == nil:
		if owner, name, ok := strings.Cut(text("input", "branch", "repositoryNameWithOwner"), "/"); ok && owner != "" {
			return repository(owner, name)
		}
	case slices.Contains(actOnRepository, field.Name) && text("input", "repositoryId") != "":
		return "repository " + call.Word(text("input", "repositoryId"))
	}
	return string(field.Kind) + " " + field.Name
}

// Mutations that change only the repository that they name. Others, such as
// transferIssue and cloneTemplateRepository, name one and change another.
var actOnRepository = []string{
	"createIssue", "createPullRequest", "createDiscussion", "createLabel", "createRef", "updateRefs", "mergeBranch",
	"createDeployment", "createEnvironment", "createCheckRun", "createCheckSuite", "createBranchProtectionRule",
	"updateRepository", "updateTopics", "archiveRepository", "unarchiveRepository",
}
