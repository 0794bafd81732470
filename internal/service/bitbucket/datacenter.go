package bitbucket

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

var dataCenter = call.API{Locate: locateInDataCenter, Servlet: true}

// cutPrefix takes off the context path below which a server may sit, and returns it with a last slash.
func cutPrefix(segments []string) (prefix string, path []string) {
	root := slices.IndexFunc(segments, func(segment string) bool {
		return slices.Contains([]string{"rest", "scm", "projects", "users", "plugins", "admin"}, segment)
	})
	if root <= 0 {
		return "", segments
	}
	return strings.Join(segments[:root], "/") + "/", segments[root:]
}

// locateInDataCenter reads /rest/MODULE/VERSION/…. The tables keep the module, since any plugin may add one.
func locateInDataCenter(_ string, segments []string) call.Place {
	prefix, path := cutPrefix(segments)
	if len(path) < 4 || path[0] != "rest" {
		return call.Place{Table: &call.Table{}, Path: path}
	}
	module, version, path := path[1:2], path[2], path[3:]
	inRepository := func(project, name string, below []string) call.Place {
		// The scope is the path that git clones.
		return call.Place{Table: &inServerRepository, Path: slices.Concat(module, below), Scope: prefix + "scm/" + project + "/" + name}
	}
	switch {
	case len(path) >= 4 && path[0] == "projects" && path[2] == "repos":
		return inRepository(path[1], path[3], path[4:])
	case len(path) >= 4 && path[0] == "users" && path[2] == "repos":
		return inRepository("~"+path[1], path[3], path[4:])
	case len(path) == 3 && module[0] == "git-lfs" && version == "storage":
		return inRepository(path[0], path[1], path[2:])
	case path[0] == "projects" || path[0] == "users" || path[0] == "admin":
		return call.Place{Table: &elsewhereInServer, Path: slices.Concat(module, path), Scope: scope(path, 2)}
	}
	path = slices.Concat(module, path)
	return call.Place{Table: &elsewhereInServer, Path: path, Scope: scope(path, 2)}
}

// inServerRepository is the module, and then what follows projects/KEY/repos/SLUG.
var inServerRepository = call.Table{
	Changes: []call.Rule{
		{Route: "git/pull-requests/*/rebase", Judge: call.Always("rebases the branch")},
		{Route: "sync/synchronize", Judge: call.ByParams(syncLoss)},
		{Route: "pull-request-cleanup/pull-requests/*", Judge: call.WhenOn("deletesourceref", "deletes the source branch")},
	},
	Deletes: []call.Rule{{Route: "branch-utils/branches", Judge: deleteBranch}},
	// Deleting a review is not one: its draft comments are lost.
	Unlinks: call.Routes{
		"api/watch|permissions",
		"api/permissions/users|groups",
		"api/labels|hook-scripts/*",
		"api/settings/hooks/*/enabled",
		"api/secret-scanning/exempt",
		"api/commits/*/watch",
		"api/pull-requests/*/approve|watch|auto-merge|participants",
		"api/pull-requests/*/participants/*",
		"comment-likes/commits|pull-requests/*/comments/*/likes",
		"comment-likes/commits|pull-requests/*/comments/*/reactions/*",
	},
}

var elsewhereInServer = call.Table{
	ReadingPosts: call.Routes{
		"api/markup/preview",
		"api/migration/exports|mesh/preview",
		"build-status/commits/stats",
		"search/search",
		"mirroring/authenticate",
		"oauth2/token",
	},
	Changes: []call.Rule{{Route: "api/admin/users/erasure", Judge: call.Always("erases the user's personal data")}},
	Unlinks: call.Routes{
		"api/projects/*/permissions",
		"api/projects/*/permissions/users|groups",
		"api/projects/*/hook-scripts/*",
		"api/projects/*/settings/hooks/*/enabled",
		"api/admin/permissions/users|groups",
		"api/admin/users/captcha",
		"mirroring/account/settings/preferred-mirror",
	},
}

// syncLoss is for a fork's branch that has diverged from its origin.
func syncLoss(params call.Params) string {
	switch {
	case params.Has("action", "discard"):
		return "discards the fork's commits"
	case params.Has("action", "rebase"):
		return "rebases the branch"
	}
	return ""
}

// deleteBranch names the branch, which only the body holds.
func deleteBranch(r *flow.Request) call.Verdict {
	if call.MediaType(r) == "application/json" && r.Length != 0 && r.URL.RawQuery == "" && call.SurelyOn(r, "dryRun") {
		return call.Verdict{Effect: flow.Read, Note: "dry run"}
	}
	params, err := call.ReadParams(r)
	if err != nil {
		return call.Unread(err)
	}
	return call.Destroys(params.Describe("name"))
}
