package github_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/github"
	"drawbar/internal/service/servicetest"
)

// fakeGit takes any path that ends as a fetch does for a read.
type fakeGit struct{}

func (fakeGit) Name() string { return "git" }

func (fakeGit) Match(r *flow.Request) flow.Match {
	if strings.HasSuffix(r.URL.Path, "/git-upload-pack") || strings.HasSuffix(r.URL.Path, "/info/refs") {
		return flow.ByShape
	}
	return flow.NoMatch
}

func (fakeGit) Inspect(r *flow.Request) []flow.Operation {
	return []flow.Operation{{Effect: flow.Read, Summary: "git " + r.Method}}
}

func (fakeGit) Refuse(_ *flow.Request, message string) flow.Reply {
	return flow.TextReply(http.StatusOK, "ng "+message)
}

var service = github.New(fakeGit{})

func TestCases(t *testing.T) { servicetest.Run(t, service) }

func TestNoRespellingIsMilder(t *testing.T) {
	servicetest.Respell(t, service)
}

func TestRefusalSuitsTheClient(t *testing.T) {
	for url, want := range map[string]string{
		"https://api.github.com/graphql":                      `403 {"message":"no","status":"403"}`,
		"https://git.corp.test/api/v3/user":                   `403 {"message":"no","status":"403"}`,
		"https://api.github.com/repos/a/b/contents/info/refs": `403 {"message":"no","status":"403"}`,
		"https://github.com/a/b.git/git-upload-pack":          "200 ng no",
		"https://github.com/a/b/issues":                       "403 no",
	} {
		reply := service.Refuse(flowtest.Request(t, "POST", url, nil), "no")
		if got := fmt.Sprintf("%d %s", reply.Status, reply.Body); got != want+"\n" {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}

func TestBodyPastTheLimitTakesTheWorstOfItsRoute(t *testing.T) {
	huge := []byte(`{"query":"{viewer{id}}"}` + strings.Repeat(" ", 16<<20))
	for path, want := range map[string]flow.Effect{
		"/graphql": flow.Destructive, "/repos/a/b/git/refs/heads/main": flow.Destructive, "/repos/a/b/git/blobs": flow.Write,
	} {
		op := service.Inspect(flowtest.Request(t, "POST", "https://api.github.com"+path, huge))[0]
		if op.Effect != want || errors.Is(op.Unread, flow.ErrTooLarge) != (want == flow.Destructive) {
			t.Errorf("%s is %s, unread %v; want %s", path, op.Effect, op.Unread, want)
		}
	}
}

func TestNamesNeverChangeTheEffectOrScope(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	name := func() string {
		return pick("shop", "graphql", "markdown", "transfer", "git-upload-pack", "info", "refs", "issues", "lock", "labels", "api", "v3")
	}
	for range 1000 {
		repository := name() + "/" + name()
		base := pick("https://api.github.com", "https://git.corp.test/api/v3") + "/repos/" + repository
		tail := name() + pick("/", "%2F") + name()
		for line, want := range map[string]flow.Effect{
			"GET /contents/": flow.Read, "PUT /contents/": flow.Write, "DELETE /contents/": flow.Destructive,
			"POST /git/refs/heads/": flow.Destructive, "DELETE /issues/7/labels/": flow.Write,
		} {
			method, path, _ := strings.Cut(line, " ")
			r := flowtest.Request(t, method, base+path+tail, []byte(`{"force":true}`))
			if ops := service.Inspect(r); flow.Worst(ops) != want || ops[0].Scope != repository {
				t.Fatalf("%s is %+v, want %s in %s", r.Line(), ops, want, repository)
			}
		}
	}
}

func FuzzInspect(f *testing.F) {
	servicetest.Fuzz(f, service, func(t *testing.T, r *flow.Request, ops []flow.Operation) {
		r.Header.Add("X-Http-Method-Override", "GET")
		if overridden := service.Inspect(r); flow.Worst(overridden) > flow.Worst(ops) {
			t.Errorf("an override lowers %s to %+v", r.Line(), overridden)
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	servicetest.Benchmark(b, service, "list pull requests", "open an issue", "force a ref", "delete a team",
		"list pull requests over GraphQL", "open a pull request")
}
