package gitlab

import "drawbar/internal/service/call"

var revokes = call.Always("revokes the old token")

// inProject is below /api/v4/projects/ID.
var inProject = call.Table{
	ActingGets: call.Routes{"merge_requests/*/merge_ref"}, // merges into a hidden ref
	ReadingPosts: call.Routes{
		"ci/lint",
		"product_analytics/request/load|dry-run|meta",
		npmAdvisories, npmAudit,
		"ml/mlflow/api/2.0/mlflow/runs|experiments/search",
		"ml/mlflow/api/2.0/mlflow/registered-models/get-latest-versions",
	},
	Changes: []call.Rule{
		{Route: "repository/commits", Judge: call.ByParams(commitLoss)},
		{Route: "repository/commits/*/cherry_pick|revert", Judge: unlessDryRun},
		{Route: "merge_requests/*/merge", Judge: call.WhenOn("should_remove_source_branch", deletesBranch)},
		{Route: "merge_requests/*/rebase", Judge: call.Always(rebases)},
		{Route: "merge_requests/*", Judge: call.ByParams(quickActionLoss)},
		{Route: "merge_requests/*/notes|discussions|draft_notes", Judge: call.ByParams(quickActionLoss)},
		{Route: "merge_requests/*/notes|discussions|draft_notes/**", Judge: call.ByParams(quickActionLoss)},
		{Route: "snippets/*", Judge: call.ByParams(fileLoss)},
		{Route: "jobs/*/erase", Judge: call.Always("erases the log and artifacts")},
		{Route: "housekeeping", Judge: call.ByParams(housekeepingLoss)},
		{Route: "ml/mlflow/api/2.0/mlflow/*/delete|delete-tag", Judge: call.Always("")},
		{Route: "access_tokens/*/rotate", Judge: revokes},
		{Route: "service_accounts/*/personal_access_tokens/*/rotate", Judge: revokes},
		{Route: "runners/reset_registration_token", Judge: revokes},
	},
	// Lifting the protection of a branch, tag or environment is not one: its rules are lost.
	Unlinks: call.Routes{
		"star",
		"metrics/user_starred_dashboards",
		"members|share|invitations|access_requests/*",
		"runners/*", // the runner stays
		"job_token_scope/allowlist|groups_allowlist/*",
		"issues|merge_requests|snippets/*/award_emoji/*",
		"issues|merge_requests|snippets/*/notes/*/award_emoji/*",
		"issues/*/links/*",
		"merge_requests/*/blocks/*",
		"merge_requests/*/context_commits",
		"terraform/state/*/lock",
	},
	SecretValues: call.Routes{"variables", "variables/*", "hooks/*/url_variables|custom_headers/*"},
}

// inGroup is below /api/v4/groups/ID.
var inGroup = call.Table{
	ReadingPosts: call.Routes{"-/" + npmAdvisories, "-/" + npmAudit},
	Changes: []call.Rule{
		{Route: "access_tokens/*/rotate", Judge: revokes},
		{Route: "service_accounts/*/personal_access_tokens/*/rotate", Judge: revokes},
		{Route: "manage/personal_access_tokens|resource_access_tokens/*/rotate", Judge: revokes},
		{Route: "runners/reset_registration_token", Judge: revokes},
		{Route: "tokens/revoke", Judge: call.Always("")},
	},
	// Removing a billable member is not one: it ends every membership below the group.
	Unlinks: call.Routes{
		"members|share|invitations|access_requests/*",
		"members/*/override",
		"epics/*/issues|epics|related_epics|award_emoji/*",
		"epics/*/notes/*/award_emoji/*",
	},
	SecretValues: inProject.SecretValues,
}

// elsewhere is the rest of /api/v4.
var elsewhere = call.Table{
	ReadingPosts: call.Routes{"markdown", "ci/lint", "glql", "orbit/query", "admin/token", npmAdvisories, npmAudit},
	Changes: []call.Rule{
		{Route: "projects/import|remote-import|remote-import-s3", Judge: call.WhenOn("overwrite", "replaces a project")},
		{Route: "snippets/*", Judge: call.ByParams(fileLoss)},
		{Route: "users/*/reject", Judge: call.Always("deletes the user")},
		{Route: "topics/merge", Judge: call.Always("deletes a topic")},
		{Route: "runners/verify", Judge: verifyRunner},
		{Route: "personal_access_tokens/*/rotate", Judge: revokes},
		{Route: "runner_controllers/*/tokens/*/rotate", Judge: revokes},
		{Route: "runners/reset_registration_token|reset_authentication_token", Judge: revokes},
		{Route: "runners/*/reset_authentication_token", Judge: revokes},
		{Route: "applications/*/renew-secret", Judge: revokes},
	},
	Unlinks:      call.Routes{"runner_controllers/*/scopes/**"},
	SecretValues: call.Routes{"admin/ci/variables", "admin/ci/variables/*", "hooks/*/url_variables|custom_headers/*"},
}

// What npm audit asks of the package registry.
const (
	npmAdvisories = "packages/npm/-/npm/v1/security/advisories/bulk"
	npmAudit      = "packages/npm/-/npm/v1/security/audits/quick"
)

// pages is the site. A project's or group's pages are given from their "-".
var pages = call.Table{
	ActingGets:   call.Routes{"-/sent_notifications/*/unsubscribe", "-/invites/*/decline", "users/confirmation|unlock"},
	ReadingPosts: call.Routes{"oauth/token|authorize_device|introspect|userinfo", "-/preview_markdown"},
	Changes: []call.Rule{
		{Route: "oauth/revoke", Judge: call.Always("")},
		{Route: "-/jobs/*/erase", Judge: call.Always("erases the log and artifacts")},
		{Route: "-/merge_requests/*/rebase", Judge: call.Always(rebases)},
		// A POST there can evict a pod, and only the Kubernetes guardrail can tell.
		{Route: "-/kubernetes-agent/k8s-proxy/**", Judge: call.Always("")},
	},
}
