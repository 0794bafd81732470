package bitbucket_test

import (
	"math/rand/v2"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/bitbucket"
	"drawbar/internal/service/git"
	"drawbar/internal/service/servicetest"
)

var service = bitbucket.New(git.Service{})

func TestCases(t *testing.T) { servicetest.Run(t, service) }

func TestNoRespellingIsMilder(t *testing.T) {
	servicetest.Respell(t, service)
}

func TestRefusalHasEachProductsForm(t *testing.T) {
	for url, want := range map[string]string{
		"https://api.bitbucket.org/2.0/snippets":         `{"error":{"message":"no"},"type":"error"}`,
		"https://git.corp.test/rest/api/latest/projects": `{"errors":[{"context":null,"exceptionName":"com.atlassian.bitbucket.AuthorisationException","message":"no"}]}`,
	} {
		if reply := service.Refuse(flowtest.Request(t, "POST", url, nil), "no"); reply.Status != 403 || string(reply.Body) != want+"\n" {
			t.Errorf("%s: got %d %s, want %s", url, reply.Status, reply.Body, want)
		}
	}
}

func TestNamesNeverChangeTheEffectAndTheScopeIsGits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	name := func() string {
		names := []string{"Shop", "commits", "watch", "permissions", "repos", "projects", "scm", "search", "git-upload-pack"}
		return names[random.IntN(len(names))]
	}
	for range 300 {
		owner, slug := name(), name()
		for clone, api := range map[string]string{
			"https://bitbucket.org/":        "https://api.bitbucket.org/2.0/repositories/" + owner + "/",
			"https://git.corp.test/scm/":    "https://git.corp.test/rest/api/1.0/projects/" + owner + "/repos/",
			"https://git.corp.test/bb/scm/": "https://git.corp.test/bb/rest/api/latest/projects/" + owner + "/repos/",
		} {
			scope := service.Inspect(flowtest.Request(t, "GET", clone+owner+"/"+slug+".git/info/refs", nil))[0].Scope
			for method, want := range map[string]flow.Effect{"GET": flow.Read, "POST": flow.Write, "DELETE": flow.Destructive} {
				r := flowtest.Request(t, method, api+slug, nil)
				if ops := service.Inspect(r); flow.Worst(ops) != want || ops[0].Scope != scope {
					t.Fatalf("%s is %+v, want %s in %s", r.Line(), ops, want, scope)
				}
			}
		}
	}
}

func FuzzInspect(f *testing.F) { servicetest.Fuzz(f, service, nil) }

func BenchmarkInspect(b *testing.B) {
	servicetest.Benchmark(b, service, "list pull requests", "open a pull request", "delete a branch")
}
