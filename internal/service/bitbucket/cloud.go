package bitbucket

import (
	"strings"

	"drawbar/internal/service/call"
)

var cloud = call.API{Locate: locateInCloud}

// cloudPath returns the segments below the API's version. The site serves the API too.
func cloudPath(host string, segments []string) (path []string, ok bool) {
	for _, root := range []call.Route{"2.0", "api|!api/2.0"} {
		if path, ok := root.Cut(segments); ok {
			return path, true
		}
	}
	return segments, host == "api.bitbucket.org"
}

func locateInCloud(host string, segments []string) call.Place {
	path, api := cloudPath(host, segments)
	switch {
	case !api:
		return call.Place{Table: &cloudPages, Path: segments}
	case len(path) >= 3 && path[0] == "repositories":
		return call.Place{Table: &inCloudRepository, Path: path[3:], Scope: path[1] + "/" + path[2]} // as git spells it
	case len(path) >= 4 && path[0] == "workspaces" && path[2] == "projects":
		return call.Place{Table: &elsewhereInCloud, Path: path, Scope: scope(path, 4)}
	case len(path) >= 3 && path[0] == "snippets":
		return call.Place{Table: &elsewhereInCloud, Path: path, Scope: scope(path, 3)}
	}
	return call.Place{Table: &elsewhereInCloud, Path: path, Scope: scope(path, 2)}
}

// scope starts with a slash, as no repository's does.
func scope(path []string, depth int) string {
	return "/" + strings.Join(path[:min(len(path), depth)], "/")
}

// inCloudRepository is below /2.0/repositories/WORKSPACE/REPO.
var inCloudRepository = call.Table{
	ReadingPosts: call.Routes{"commits", "commits/**"}, // a listing whose filters are too long for a URL
	Changes: []call.Rule{
		{Route: "src", Judge: call.ByParams(commitLoss)},
		{Route: "pullrequests/*/merge", Judge: call.WhenOn("close_source_branch", "deletes the source branch")},
		{Route: "issues/import", Judge: call.Always("replaces every issue")},
	},
	Unlinks: call.Routes{
		"commit/*/approve",
		"pullrequests/*/approve|request-changes",
		"pullrequests/*/comments/*/resolve",
		"issues/*/vote|watch",
		"default-reviewers/*",
		"permissions-config/users|groups/*",
	},
	SecretValues: call.Routes{
		"pipelines", "pipelines_config/variables", "pipelines_config/variables/*",
		"deployments_config/environments/*/variables", "deployments_config/environments/*/variables/*",
	},
}

var elsewhereInCloud = call.Table{
	Unlinks: call.Routes{
		"snippets/*/*/watch",
		"workspaces/*/projects/*/default-reviewers/*",
		"workspaces/*/projects/*/permissions-config/users|groups/*",
	},
	SecretValues: call.Routes{"*/*/pipelines_config|pipelines-config/variables", "*/*/pipelines_config|pipelines-config/variables/*"},
}

var cloudPages = call.Table{ReadingPosts: call.Routes{"site/oauth2/access_token"}}

// commitLoss looks for "files", which deletes each path that it lists without content, and has no other use.
func commitLoss(params call.Params) string {
	if params["files"] != nil {
		return "deletes " + params.Describe("files")
	}
	return ""
}
