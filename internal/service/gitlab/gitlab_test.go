package gitlab_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/call"
	"drawbar/internal/service/git"
	"drawbar/internal/service/gitlab"
	"drawbar/internal/service/servicetest"
)

var service = gitlab.New(git.Service{})

func TestCases(t *testing.T) { servicetest.Run(t, service) }

func TestNoRespellingIsMilder(t *testing.T) {
	// GitLab names a project with %2F, so it cannot work behind anything that decodes it.
	servicetest.Respell(t, service, "escaped slash")
}

func TestRefusalSuitsTheClient(t *testing.T) {
	for path, want := range map[string]string{
		"/api/v4/projects":                      `application/json {"message":"no"}`,
		"/api/graphql":                          `application/json {"message":"no"}`,
		"/acme/shop.git/info/lfs/objects/batch": `application/vnd.git-lfs+json {"message":"no"}`,
		"/acme/shop/-/issues":                   "text/plain; charset=utf-8 no",
	} {
		reply := service.Refuse(flowtest.Request(t, "POST", "https://gitlab.com"+path, nil), "no")
		if got := fmt.Sprintf("%d %s %s", reply.Status, reply.ContentType, reply.Body); got != "403 "+want+"\n" {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestBodyPastTheLimitTakesTheWorstOfItsRoute(t *testing.T) {
	huge := []byte("{}" + strings.Repeat(" ", call.MaxParams))
	for path, want := range map[string]flow.Effect{"repository/commits": flow.Destructive, "repository/files/a": flow.Write} {
		op := service.Inspect(flowtest.Request(t, "POST", "https://gitlab.com/api/v4/projects/1/"+path, huge, "Content-Type", "application/json"))[0]
		if op.Effect != want || errors.Is(op.Unread, flow.ErrTooLarge) != (want == flow.Destructive) {
			t.Errorf("%s is %s, unread %v; want %s", path, op.Effect, op.Unread, want)
		}
	}
}

func TestNamesNeverChangeTheEffectAndTheScopeIsGits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	name := func() string {
		return pick("Shop", "graphql", "markdown", "ci", "lint", "members", "star", "jobs", "erase", "git-upload-pack", "info", "a.json")
	}
	for range 500 {
		base := pick("https://gitlab.com", "https://git.corp.test", "https://git.corp.test/GitLab")
		project := name() + "/" + name() + pick("", "/"+name())
		scope := service.Inspect(flowtest.Request(t, "GET", base+"/"+project+".git/info/refs", nil))[0].Scope
		file := url.PathEscape(name() + "/" + name())
		for method, want := range map[string]flow.Effect{"GET": flow.Read, "POST": flow.Write, "DELETE": flow.Destructive} {
			for _, tail := range []string{"", "/repository/files/" + file} {
				r := flowtest.Request(t, method, base+"/api/v4/projects/"+url.PathEscape(project)+tail, nil)
				if ops := service.Inspect(r); flow.Worst(ops) != want || ops[0].Scope != scope {
					t.Fatalf("%s is %+v, want %s in %s", r.Line(), ops, want, scope)
				}
			}
		}
	}
}

func FuzzInspect(f *testing.F) {
	servicetest.Fuzz(f, service, func(t *testing.T, r *flow.Request, ops []flow.Operation) {
		if service.Git.Match(r) != flow.NoMatch {
			return
		}
		r.Header.Add("X-Http-Method-Override", "GET")
		if overridden := service.Inspect(r); flow.Worst(overridden) > flow.Worst(ops) {
			t.Errorf("an override lowers %s to %+v", r.Line(), overridden)
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	servicetest.Benchmark(b, service, "list merge requests", "open an issue", "commit", "query a project", "create an issue")
}

func BenchmarkMatchOfAnotherHost(b *testing.B) {
	r := flowtest.Request(b, "GET", "https://example.test/api/v4/users", nil)
	for b.Loop() {
		service.Match(r)
	}
}
