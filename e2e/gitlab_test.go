//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

const gitlabToken = "glpat-madeUpREALtoken012345"

// gitlabUser has a project on a stand-in for gitlab.com. The transcript lists the changes that reached it.
func gitlabUser(t *testing.T, settings string) (*user, *transcript) {
	const (
		project = "/api/v4/projects/acme%2Fshop"
		details = `{"id":42,"path":"shop","path_with_namespace":"acme/shop","namespace":{"id":7},"issues_enabled":true,` +
			`"default_branch":"main","http_url_to_repo":"https://gitlab.com/acme/shop.git","web_url":"https://gitlab.com/acme/shop"}`
		issue = `{"id":1,"iid":1,"project_id":42,"title":"Cart is empty","state":"opened","author":{"username":"ada"},` +
			`"created_at":"2020-01-01T00:00:00Z","web_url":"https://gitlab.com/acme/shop/-/issues/1"}`
	)
	answers := map[string]string{
		"GET " + project:                   details,
		"GET " + project + "/issues":       "[" + issue + "]",
		"GET " + project + "/issues/1":     issue,
		"POST " + project + "/issues":      issue,
		"DELETE " + project + "/issues/1":  "",
		"POST /api/v4/projects/42/ci/lint": `{"valid":true}`,
		"POST /api/graphql":                `{"data":{"currentUser":{"username":"ada"}}}`,
	}
	u, changes := newUser(t), &transcript{}
	u.setenv("GITLAB_TOKEN=" + gitlabToken)
	settings += "[[credential]]\nenv = \"GITLAB_TOKEN\"\nhosts = [\"gitlab.com\"]\n"
	u.host("git remote add origin https://gitlab.com/acme/shop.git")
	u.settings(settings + u.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		line := r.Method + " " + strings.TrimSuffix(r.URL.EscapedPath(), "/")
		body, _ := io.ReadAll(r.Body)
		asks := r.Method == http.MethodGet || strings.HasSuffix(line, "/lint") ||
			strings.HasSuffix(line, "/graphql") && !strings.Contains(string(body), "mutation")
		if !asks {
			_, _ = io.WriteString(changes, line+"\n")
		}
		w.Header().Set("Content-Type", "application/json")
		switch answer, known := answers[line]; {
		case r.Header.Get("Private-Token") != gitlabToken:
			http.Error(w, `{"message":"401 Unauthorized"}`, http.StatusUnauthorized)
		case !known:
			http.Error(w, `{"message":"404 Not Found"}`, http.StatusNotFound)
		default:
			says(answer)(w, r)
		}
	}), "gitlab.com"))
	return u, changes
}

// glab reports each command to GitLab, which is a write, unless it exits first.
const noTelemetry = "export GLAB_SEND_TELEMETRY=false; "

func TestGlabReadsFreelyAndPrintsTheRefusalOfAChange(t *testing.T) {
	t.Parallel()
	u, changes := gitlabUser(t, "[guardrails]\ngitlab = \"read-only\"\n")
	u.write(".gitlab-ci.yml", "test: {script: make}\n")
	u.inside(`glab issue list; glab ci lint; glab api graphql -f query='{currentUser{username}}'`).
		expect(0, "Cart is empty", "is valid", `"ada"`)
	for _, command := range []string{
		"issue create --title Hello --description There --yes",
		"issue delete 1",
		`api graphql -f query='mutation{branchDelete(input:{projectPath:"acme/shop",name:"old"}){errors}}'`,
	} {
		output := u.inside("glab " + command).expect(1)
		contains(t, strings.Join(strings.Fields(output), " "), refusal) // glab wraps its errors
	}
	if got := changes.String(); got != "" {
		t.Errorf("the server got %q", got)
	}
}

func TestAGrantForAGitLabProjectDoesNotCoverADeletion(t *testing.T) {
	t.Parallel()
	u, changes := gitlabUser(t, "")
	c := u.console("drawbar", "run", "--", "sh", "-ec", noTelemetry+`
		glab issue create -R acme/shop --title One --description Text --yes
		glab issue create -R acme/shop --title Two --description Text --yes
		glab issue delete -R acme/shop 1 </dev/null`)
	c.answer("POST /api/v4/projects/acme%2Fshop/issues", allowRun)
	c.answer("DELETE /api/v4/projects/acme%2Fshop/issues/1", deny)
	c.expect(1, "Drawbar Guardrails")
	if got, want := changes.String(), strings.Repeat("POST /api/v4/projects/acme%2Fshop/issues\n", 2); got != want {
		t.Errorf("the server got %q, want %q", got, want)
	}
}
