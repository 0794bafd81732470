package docker_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/docker"
	"drawbar/internal/service/servicetest"
)

func inspect(t *testing.T, method, path string) flow.Operation {
	t.Helper()
	return servicetest.Inspect(t, docker.Service{}, flowtest.Request(t, method, "https://images.test/v2/"+path, nil))[0]
}

func TestCases(t *testing.T) { servicetest.Run(t, docker.Service{}) }

func TestNoRespellingIsMilder(t *testing.T) {
	servicetest.Respell(t, docker.Service{})
}

// Names are built from the routes' own words.
func TestAPushIsOneSeriesThatEndsWithItsTagWhateverTheRepositoryIsNamed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("acme v2 manifests blobs uploads tags list referrers token")
	for range 500 {
		name := words[random.IntN(len(words))]
		for range random.IntN(4) {
			name += "/" + words[random.IntN(len(words))]
		}
		push := []string{"POST blobs/uploads/", "PATCH blobs/uploads/7", "PUT blobs/uploads/7", "PUT manifests/sha256:ab", "PUT manifests/uploads"}
		for i, step := range push {
			method, route, _ := strings.Cut(step, " ")
			op := inspect(t, method, name+"/"+route)
			if op.Effect != flow.Write || op.Scope != name || op.Series != "the push to "+name || op.Last != (i == len(push)-1) {
				t.Fatalf("%s in %s: %+v", step, name, op)
			}
		}
		for _, route := range []string{"manifests/uploads", "manifests/sha256:ab", "blobs/sha256:ab"} {
			if op := inspect(t, "DELETE", name+"/"+route); op.Effect != flow.Destructive || op.Scope != name || op.Series != "" {
				t.Fatalf("DELETE %s in %s: %+v", route, name, op)
			}
		}
	}
}

type untouchable struct{}

func (untouchable) Open() (io.ReadCloser, error) { panic("the body was opened") }
func (untouchable) Bytes(int64) ([]byte, error)  { panic("the body was read") }

func TestALayerIsNeverRead(t *testing.T) {
	for _, path := range []string{"POST uploads/?digest=sha256:ab", "PATCH uploads/7", "PUT uploads/7"} {
		method, route, _ := strings.Cut(path, " ")
		r := flowtest.Request(t, method, "https://images.test/v2/shop/blobs/"+route, nil)
		r.Length, r.Body = 1<<30, untouchable{}
		if op := (docker.Service{}).Inspect(r)[0]; op.Effect != flow.Write {
			t.Errorf("%s: %+v", path, op)
		}
	}
}

func TestRefusalIsInTheFormOfTheAPI(t *testing.T) {
	for url, want := range map[string]string{
		"https://images.test/v2/shop/manifests/v1":             `{"errors":[{"code":"DENIED","message":"no"}]}`,
		"https://api.hub.docker.com/v2/repositories/acme/shop": `{"detail":"no","message":"no"}`,
	} {
		reply := docker.Service{}.Refuse(flowtest.Request(t, "DELETE", url, nil), "no")
		if reply.Status != http.StatusForbidden || string(reply.Body) != want+"\n" {
			t.Errorf("%s: %d %s", url, reply.Status, reply.Body)
		}
	}
}

const logins = `{
  "auths": {
    "https://images.docker.io/v1/": {"auth": "SECRET"},
    "Images.Example.test": {"auth": "SECRET"},
    "images.example.test/acme/shop": {"identitytoken": "SECRET"},
    "http://plain.test": {},
    "https://me:SE/CRET@user.test:8443/v2/": {},
    "[::1]:5000": {}
  },
  "credHelpers": {"helped.test": "cloud"},
  "credsStore": "desktop"
}`

func TestLoggedInNamesEachRegistryOnceHoweverTheFileWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(logins)
	if err != nil {
		t.Fatal(err)
	}
	const want = "[images.example.test:443 [::1]:5000 plain.test:80 user.test:8443 helped.test:443]"
	for _, config := range []string{logins, "\ufeff" + logins, strings.ReplaceAll(logins, "\n", "\r\n"), utf16} {
		if hosts, err := docker.LoggedIn([]byte(config)); err != nil || fmt.Sprint(hosts) != want {
			t.Errorf("got %v, %v", hosts, err)
		}
	}
}

func TestLoggedInNamesTheCauseAndKeepsTheGoodEntries(t *testing.T) {
	for _, c := range []struct{ config, hosts, cause string }{
		{"", "[]", "<nil>"},
		{`{"auths":null}`, "[]", "<nil>"},
		{`{"auths":{"*.cloud.test":{},"good.test":{}}}`, "[good.test:443]", `"*.cloud.test" is not a host name`},
		{`{"auths":{"me:SECRET@bad host":{}}}`, "[]", `"bad host" is not a host name`},
		{"{\n\"auths\": SECRET}", "[]", "malformed on line 2"},
		{`{"auths":`, "[]", "malformed on line 1"},
		{`{"auths":"SECRET"}`, "[]", "cannot unmarshal string"},
	} {
		hosts, err := docker.LoggedIn([]byte(c.config))
		if cause := fmt.Sprint(err); fmt.Sprint(hosts) != c.hosts || !strings.Contains(cause, c.cause) || strings.Contains(cause, "SECRET") {
			t.Errorf("%s: got %v, %v", c.config, hosts, err)
		}
	}
}

func FuzzLoggedIn(f *testing.F) {
	f.Add([]byte(logins))
	f.Fuzz(func(t *testing.T, config []byte) {
		hosts, _ := docker.LoggedIn(config)
		for _, host := range hosts {
			if host.Host == "" || host.Port == 0 || host.Wildcard {
				t.Errorf("%+v is not one host and port", host)
			}
		}
	})
}

func FuzzInspect(f *testing.F) {
	servicetest.Fuzz(f, docker.Service{}, func(t *testing.T, r *flow.Request, ops []flow.Operation) {
		safe := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions || r.Method == http.MethodPost
		if op := ops[0]; !safe && op.Effect == flow.Read || op.Series != "" && op.Effect != flow.Write {
			t.Errorf("%s is %+v", r.Line(), op)
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	servicetest.Benchmark(b, docker.Service{}, "fetch a manifest", "send a chunk", "set a tag", "log in with an identity token")
}

func BenchmarkMatchMiss(b *testing.B) {
	r := flowtest.Request(b, "POST", "https://api.example.test/v1/messages", nil)
	for b.Loop() {
		docker.Service{}.Match(r)
	}
}
