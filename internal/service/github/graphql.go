package github

import (
	"slices"
	"strings"

	"drawbar/internal/service/call"
	"drawbar/internal/service/graphql"
)

var schema = graphql.Schema{
	Classify: classifyMutation,
	Scope:    fieldScope,
	Naming: []string{
		"id", "oid", "owner", "login", "name", "title", "base", "head",
		"baseRefName", "headRefName", "branchName", "repositoryNameWithOwner",
	},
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
