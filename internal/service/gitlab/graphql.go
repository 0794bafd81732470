package gitlab

import (
	"slices"
	"strings"
	"unicode"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
	"drawbar/internal/service/graphql"
)

var namingArguments = []string{
	"id", "iid", "fullPath", "projectPath", "groupPath", "namespacePath", "targetProjectPath",
	"name", "title", "branch", "sourceBranch", "targetBranch", "tagName",
}

func schemaBelow(prefix string) graphql.Schema {
	scope := func(field graphql.Field) string { return fieldScope(prefix, field) }
	return graphql.Schema{Classify: classifyMutation, Scope: scope, Naming: namingArguments}
}

// A mutation with one of these words anywhere in its name is destructive, unless listed
// below: destroySnippet, branchDelete, todoDeleteMany, and those that GitLab has yet to add.
var destroyingVerbs = []string{"delete", "destroy", "remove", "purge", "erase", "clear", "revoke", "regenerate", "reset", "rotate"}

var mutationEffects = map[string]flow.Effect{
	"ciLint":     flow.Read,
	"echoCreate": flow.Read,

	"projectTextReplace": flow.Destructive, // rewrites the repository's history

	// Links that can be put back.
	"awardEmojiRemove":                      flow.Write,
	"ciJobTokenScopeRemoveGroup":            flow.Write,
	"ciJobTokenScopeRemoveProject":          flow.Write,
	"removeProjectFromSecurityDashboard":    flow.Write,
	"userAddOnAssignmentBulkRemove":         flow.Write,
	"userAddOnAssignmentRemove":             flow.Write,
	"vulnerabilityExternalIssueLinkDestroy": flow.Write,
	"workItemRemoveLinkedItems":             flow.Write,
}

func classifyMutation(field graphql.Field) call.Verdict {
	if effect, ok := mutationEffects[field.Name]; ok && field.Kind == graphql.Mutation {
		return call.Verdict{Effect: effect}
	}
	if note := discards(field); note != "" || hasDestroyingVerb(field.Name) {
		return call.Destroys(note)
	}
	return call.Writes()
}

func hasDestroyingVerb(name string) bool {
	for name != "" {
		end := 1 + strings.IndexFunc(name[1:]+"A", unicode.IsUpper)
		if slices.Contains(destroyingVerbs, strings.ToLower(name[:end])) {
			return true
		}
		name = name[end:]
	}
	return false
}

// discards says what a mutation's arguments throw away, or "".
func discards(field graphql.Field) string {
	input, _ := field.Argument("input").(map[string]any)
	switch field.Name {
	case "commitCreate", "updateSnippet":
		for _, item := range slices.Concat(graphql.List(input["actions"]), graphql.List(input["blobActions"])) {
			change, _ := item.(map[string]any)
			if action, _ := change["action"].(string); strings.EqualFold(action, "delete") {
				return deletesFiles
			}
		}
	case "mergeRequestAccept":
		if remove := input["shouldRemoveSourceBranch"]; remove != nil && remove != false {
			return deletesBranch
		}
	}
	for _, key := range []string{"body", "description"} {
		if text, _ := input[key].(string); asksForRebase(text) {
			return rebases
		}
	}
	return ""
}

// fieldScope is the project where a field names one and nothing else. With an id or a
// second path it may act elsewhere, so its grant covers that one mutation.
func fieldScope(prefix string, field graphql.Field) string {
	own := string(field.Kind) + " " + field.Name
	input, _ := field.Argument("input").(map[string]any)
	project, _ := input["projectPath"].(string)
	if field.Kind == graphql.Query && field.Name == "project" {
		project, _ = field.Argument("fullPath").(string)
	}
	if !strings.Contains(strings.Trim(project, "/"), "/") || strings.ContainsAny(project, " \"") || project[0] == '/' {
		return own
	}
	project = prefix + strings.ToLower(project)
	for key := range input {
		if reachesFurther(key) {
			return own + " in " + project
		}
	}
	return project
}

func reachesFurther(argument string) bool {
	switch argument = strings.TrimSuffix(argument, "s"); argument {
	case "projectPath", "clientMutationId", "labelId", "assigneeId", "milestoneId":
		return false
	}
	return argument == "id" || strings.HasSuffix(argument, "Id") || strings.HasSuffix(argument, "Path")
}
