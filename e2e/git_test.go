//go:build e2e

package e2e

import (
	"net/http"
	"net/http/cgi"
	"path/filepath"
	"strings"
	"testing"
)

const (
	realToken = "ghp_madeUpREALtoken0123456789abcdefghijkl"
	refusal   = "blocked by Drawbar Guardrails"
)

func forge(t *testing.T, settings string) *user {
	u := newUser(t)
	u.settings(settings + u.serve(u.gitServer(), "github.com"))
	return u
}

// gitServer serves acme/shop with git's own http-backend, to the real token only.
func (u *user) gitServer() http.Handler {
	u.setenv("GH_TOKEN=" + realToken)
	u.host("git clone -q --bare . ~/forge/acme/shop.git && git remote add origin https://github.com/acme/shop.git")
	backend := &cgi.Handler{
		Path: filepath.Join(strings.TrimSpace(u.host("git --exec-path")), "git-http-backend"),
		Env:  []string{"GIT_PROJECT_ROOT=" + u.path("~/forge"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=dev"},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != realToken {
			w.Header().Set("WWW-Authenticate", `Basic realm="forge"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.TransferEncoding = nil // net/http/cgi refuses it, and the backend reads to the end
		backend.ServeHTTP(w, r)
	})
}

func (u *user) pushed() string {
	return u.host("git -C ~/forge/acme/shop.git log --all --format='%s%d'")
}

func TestGitPushIsHeldAndThenApprovedOrDeniedAtTheTerminal(t *testing.T) {
	t.Parallel()
	u := forge(t, "")
	u.host("git commit -q --allow-empty -m second")
	c := u.console("drawbar", "run", "--", "git", "push", "origin", "main")
	c.answer("to main in acme/shop", deny)
	c.expect(1, "remote rejected", refusal)
	lacks(t, u.pushed(), "second")

	// Past 1 MiB git sends a probe and then chunks.
	u.host("head -c 3000000 /dev/urandom > big && git add big && git commit -qm third")
	c = u.console("drawbar", "run", "--", "git", "push", "origin", "main")
	c.prompt()
	lacks(t, u.pushed(), "second")
	c.answer("to main in acme/shop", allowOnce)
	c.expect(0, "main -> main")
	contains(t, u.pushed(), "second", "third")
}

func TestAGrantForPushesDoesNotCoverAForcePush(t *testing.T) {
	t.Parallel()
	u := forge(t, "")
	c := u.console("drawbar", "run", "--", "sh", "-ec", `
		git commit -q --allow-empty -m second; git push origin main
		git commit -q --allow-empty -m third; git push origin main
		git commit -q --allow-empty --amend -m rewritten; git push --force origin main`)
	c.answer("to main in acme/shop", allowRun)
	c.answer("force-push to main in acme/shop", deny)
	c.expect(1, refusal)
	contains(t, u.pushed(), "third")
	lacks(t, u.pushed(), "rewritten")
}

func TestBlockDestructivePassesOrdinaryGitAndRefusesTheRest(t *testing.T) {
	t.Parallel()
	u := forge(t, "[guardrails]\ngithub = \"block-destructive\"\n")
	u.inside(`
		git clone -q git@github.com:acme/shop.git /tmp/clone
		git checkout -qb topic; git commit -q --allow-empty -m topic; git push -u origin topic
		git push origin topic:main
		git checkout -q main; git commit -q --allow-empty -m aside; git merge -q --no-ff -m merged topic; git push origin main`).expect(0)
	before := u.pushed()
	contains(t, before, "merged")
	for _, push := range []string{"--force origin main~1:main", "origin :topic"} {
		u.inside("git push "+push).expect(1, refusal)
	}
	if after := u.pushed(); after != before {
		t.Errorf("the server went from\n%s\nto\n%s", before, after)
	}
}

func TestGhReadsFreelyAndPrintsTheRefusalOfAWrite(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("GH_TOKEN=" + realToken)
	var received transcript
	u.settings("[guardrails]\ngithub = \"read-only\"\n" + u.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = received.Write([]byte(r.Method + " " + r.Header.Get("Authorization") + "\n"))
		says(`{"name":"shop"}`)(w, r)
	}), "api.github.com"))
	u.inside("gh api repos/acme/shop; gh api -X DELETE repos/acme/shop").expect(1, `"shop"`, refusal)
	if got := received.String(); got != "GET token "+realToken+"\n" {
		t.Errorf("the server got %q", got)
	}
}
