package github

import "drawbar/internal/service/call"

// inRepository is below /repos/OWNER/REPO and /repositories/ID.
var inRepository = call.Table{
	ReadingPosts: call.Routes{"releases/generate-notes"},
	Changes: []call.Rule{
		{Route: "transfer", Judge: call.Always("")}, // the caller cannot undo it
		{Route: "git/refs|ref/**", Judge: updateRef},
	},
	// Removing a collaborator is not one: it deletes their private forks. Nor is lifting a branch's protection.
	Unlinks: call.Routes{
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
}

var elsewhere = call.Table{
	ReadingPosts: call.Routes{
		"markdown",
		"markdown/raw",
		"orgs|users/*/attestations/bulk-list",
		"applications/*/token", // checks a token
	},
	Changes: []call.Rule{
		{Route: "credentials/revoke", Judge: call.Always("")},
		{Route: "orgs|users/*/attestations/delete-request", Judge: call.Always("")},
		{Route: "orgs/*/personal-access-tokens", Judge: call.Always("")}, // the only action is to revoke
		{Route: "orgs/*/personal-access-tokens/*", Judge: call.Always("")},
		{Route: "gists/*", Judge: updateGist},
	},
	// Removing an organisation's member is not one: it deletes their private forks.
	Unlinks: call.Routes{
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
