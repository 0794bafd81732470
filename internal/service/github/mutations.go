package github

import (
	"slices"
	"strings"
	"unicode"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
	"drawbar/internal/service/graphql"
)

// A mutation whose name starts with one of these words is destructive, unless
// listed below. That covers the ones that GitHub has yet to add.
var destroyingVerbs = []string{"delete", "remove", "destroy", "purge", "erase", "revoke", "regenerate"}

var mutationEffects = map[string]flow.Effect{
	"transferEnterpriseOrganization": flow.Destructive,

	// Links that can be put back.
	"deleteLinkedBranch":                        flow.Write, // the branch stays
	"removeAssigneesFromAssignable":             flow.Write,
	"removeBlockedBy":                           flow.Write,
	"removeCloseIssueReferences":                flow.Write,
	"removeEnterpriseSupportEntitlement":        flow.Write,
	"removeLabelsFromLabelable":                 flow.Write,
	"removePullRequestCreationCapBypassUsers":   flow.Write,
	"removeReaction":                            flow.Write,
	"removeRelatesTo":                           flow.Write,
	"removeStar":                                flow.Write,
	"removeSubIssue":                            flow.Write,
	"removeUpvote":                              flow.Write,
	"revokeEnterpriseOrganizationsMigratorRole": flow.Write,
	"revokeMigratorRole":                        flow.Write,
}

func classifyMutation(field graphql.Field) call.Verdict {
	if effect, ok := mutationEffects[field.Name]; ok {
		return call.Verdict{Effect: effect}
	}
	note := discards(field)
	if note != "" || slices.Contains(destroyingVerbs, firstVerb(field.Name)) {
		return call.Destroys(note)
	}
	return call.Writes()
}

func firstVerb(name string) string {
	for _, adverb := range []string{"bulk", "batch", "force"} {
		name = strings.TrimPrefix(name, adverb)
	}
	if len(name) > 1 {
		if end := strings.IndexFunc(name[1:], unicode.IsUpper); end >= 0 {
			name = name[:end+1]
		}
	}
	return strings.ToLower(name)
}

// discards says what a mutation's arguments throw away, or "".
func discards(field graphql.Field) string {
	switch field.Name {
	case "updateRef":
		if truthy(field.Argument("input", "force")) {
			return "forced"
		}
		if zeroID(field.Argument("input", "oid")) {
			return "deletes a ref"
		}
	case "updateRefs":
		for _, item := range graphql.List(field.Argument("input", "refUpdates")) {
			update, _ := item.(map[string]any)
			if zeroID(update["afterOid"]) {
				return "deletes a ref"
			}
			if truthy(update["force"]) {
				return "forced"
			}
		}
	case "updatePullRequestBranch":
		if method := field.Argument("input", "updateMethod"); method != nil && method != "MERGE" {
			return "rebases the branch"
		}
	case "createCommitOnBranch":
		if len(graphql.List(field.Argument("input", "fileChanges", "deletions"))) > 0 {
			return "deletes files"
		}
	}
	return ""
}

func zeroID(value any) bool {
	id, ok := value.(string)
	return ok && strings.Trim(strings.TrimSpace(id), "0") == ""
}
