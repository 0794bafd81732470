package github

import "drawbar/internal/service/call"

// A table lists the REST routes whose effect is not their method's. Words are in lower case.
type table struct {
	inRepository call.Routes // below /repos/OWNER/REPO
	elsewhere    call.Routes
}

// readingPosts are questions too long for a URL.
var readingPosts = table{
	inRepository: call.Routes{"releases/generate-notes"},
	elsewhere: call.Routes{
		"markdown",
		"markdown/raw",
		"orgs|users/*/attestations/bulk-list",
		"applications/*/token", // checks a token
	},
}

// destroyingPosts cannot be undone by the caller.
var destroyingPosts = table{
	inRepository: call.Routes{"transfer"},
	elsewhere: call.Routes{
		"credentials/revoke",
		"orgs|users/*/attestations/delete-request",
		"orgs/*/personal-access-tokens", // the only action is to revoke
		"orgs/*/personal-access-tokens/*",
	},
}

// unlinks are DELETEs that undo a link or a switch, which one call puts back.
// Removing a collaborator or an organisation's member is not one: it deletes
// their private forks. Nor is lifting a branch's protection.
var unlinks = table{
	inRepository: call.Routes{
		"subscription|interaction-limits",
		"interaction-limits/pulls/bypass-list",
		"vulnerability-alerts|automated-security-fixes|private-vulnerability-reporting",
		"issues/comments/*/pin",
		"issues/*/assignees|labels|lock|sub_issue",
		"issues/*/labels/**", // a label's name may hold a slash
		"issues/*/relates_to/*",
		"issues/*/dependencies/blocked_by/*",
		"pulls/*/requested_reviewers",
		"issues|comments|releases/*/reactions/*",
		"issues|pulls/comments/*/reactions/*",
		"actions/runners/*/labels",
		"actions/runners/*/labels/*",
	},
	elsewhere: call.Routes{
		"user/starred|subscriptions/*/*",
		"user/following|blocks/*",
		"user/interaction-limits|social_accounts",
		"user/installations/*/repositories/*",
		"user/codespaces/secrets/*/repositories/*",
		"gists/*/star",
		"notifications/threads/*",
		"notifications/threads/*/subscription",
		"app/installations/*/suspended",
		"teams/*/members|memberships/*",
		"teams/*/repos/*/*",
		"orgs/*/teams/*/memberships/*",
		"orgs/*/teams/*/repos/*/*",
		"orgs/*/blocks|public_members/*",
		"orgs/*/interaction-limits",
		"orgs/*/security-managers/teams/*",
		"orgs/*/organization-roles/teams|users/**",
		"orgs/*/actions|agents|codespaces|dependabot/secrets|variables/*/repositories/*",
		"orgs/*/actions/permissions/repositories/*",
		"orgs/*/actions/permissions/self-hosted-runners/repositories/*",
		"orgs/*/actions/runner-groups/*/repositories|runners/*",
		"orgs/*/actions/runners/*/labels",
		"orgs/*/actions/runners/*/labels/*",
		"orgs/*/migrations/*/repos/*/lock",
		"user/migrations/*/repos/*/lock",
	},
}
