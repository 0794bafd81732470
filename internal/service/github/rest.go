package github

import (
	"slices"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

const (
	maxRefBody  = 1 << 20
	maxGistBody = 16 << 20
)

var rest = call.API{Locate: locate}

func locate(host string, segments []string) call.Place {
	path, ok := apiPath(host, segments)
	if !ok {
		path = segments
	}
	place := call.Place{Table: &elsewhere, Path: path}
	switch {
	case len(path) >= 3 && path[0] == "repos":
		return call.Place{Table: &inRepository, Path: path[3:], Scope: repository(path[1], path[2])}
	case len(path) >= 2 && path[0] == "repositories":
		return call.Place{Table: &inRepository, Path: path[2:], Scope: "/repositories/" + path[1]}
	case len(path) >= 2 && slices.Contains(ownedRoots, path[0]):
		place.Scope = "/" + path[0] + "/" + path[1]
	case len(path) >= 1:
		place.Scope = "/" + path[0]
	}
	return place
}

// Roots whose next segment is narrow enough to be a scope.
var ownedRoots = []string{"orgs", "organizations", "enterprises", "teams", "users", "user", "gists"}

func updateRef(r *flow.Request) call.Verdict {
	var update struct {
		Force any `json:"force"`
	}
	if err := call.JSON(r, maxRefBody, &update); err != nil {
		return call.Unread(err)
	}
	if truthy(update.Force) || len(call.FormValues(r.URL.RawQuery, "force")) > 0 {
		return call.Destroys("forced")
	}
	return call.Writes()
}

// truthy is Ruby's idea of true, in which "false" and 0 are true.
func truthy(value any) bool { return value != nil && value != false }

// A gist's file is deleted by an entry that is null, or has no content and no new name.
func updateGist(r *flow.Request) call.Verdict {
	var update struct {
		Files map[string]struct {
			Content  *string `json:"content"`
			Filename string  `json:"filename"`
		} `json:"files"`
	}
	if err := call.JSON(r, maxGistBody, &update); err != nil {
		return call.Unread(err)
	}
	for _, file := range update.Files {
		if file.Content == nil && file.Filename == "" || file.Content != nil && *file.Content == "" {
			return call.Destroys("deletes a file")
		}
	}
	return call.Writes()
}
