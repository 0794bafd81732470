package gate_test

import (
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/service/cargo"
	"drawbar/internal/service/npm"
	"drawbar/internal/service/pypi"
)

const ownRegistry = "https://own.example"

func asEndpoint(service string) func(*setup) {
	return func(o *setup) {
		o.Rules.Endpoints = []policy.Endpoint{{Host: flow.HostPattern{Host: "own.example"}, Service: service}}
		o.Services = append(o.Services, cargo.Format{}, pypi.Format{}, npm.Format{})
	}
}

func TestACrateIsKnownByItsIndexsTemplateThoughTheClientNeverAskedForIt(t *testing.T) {
	const entries = `{"vers":"1.0.0","pubtime":"OLD"}` + "\n" + `{"vers":"1.1.0","pubtime":"NEW"}`
	for _, c := range []struct{ host, index, files string }{
		{mirror, "/cargo", "/cargo/dl"}, {mirror, "/cargo", "/beside"}, {ownRegistry, "", "/dl"}, {ownRegistry, "/index", "/dl"},
	} {
		pages := map[string]string{
			"/config.json": "", c.index + "/2/aa": entries, c.files + "/aa/1.0.0": "archive", c.files + "/aa/1.1.0": "archive",
		}
		pages[c.index+"/config.json"] = `{"dl":"` + c.host + c.files + `/{crate}/{version}"}`
		s := newShop(t, nil, pages, asEndpoint("cargo"))
		s.expect(s.get(c.host+c.files+"/aa/1.1.0"), 451, tooNew)
		s.expect(s.get(c.host+c.files+"/aa/1.0.0"), 200, "archive")
	}
}

func TestAnEndpointsIndexMayBeAtAnyPath(t *testing.T) {
	s := newShop(t, nil, map[string]string{
		"/team/a/":          strings.ReplaceAll(stock("/py/simple/a/"), "https://files.example", ""),
		"/team/b/":          strings.ReplaceAll(stock("/py/simple/b/"), "https://files.example", ""),
		"/team/2/aa":        stock("/cargo/2/aa"),
		"/team/config.json": `{"dl":"` + ownRegistry + `/dl"}`,
	}, asEndpoint("pypi"))
	if got := s.get(ownRegistry+"/team/a/", "User-Agent", "poetry/2.1"); !strings.Contains(got.body, "1.0.0") || strings.Contains(got.body, "1.1.0") {
		t.Error(got.body)
	}
	s.expect(s.get(ownRegistry+"/p/a-1.0.0-py3-none-any.whl"), 200, "archive")
	s.expect(s.get(ownRegistry+"/p/b-1.1.0-py3-none-any.whl"), 451, tooNew)

	s = newShop(t, nil, s.pages, asEndpoint("cargo"))
	s.expect(s.get(ownRegistry+"/team/2/aa"), 200, "1.0.0")
	s.expect(s.get(ownRegistry+"/dl/aa/1.1.0/download"), 451, tooNew)
}

func TestALockfileLeadsToTheListingOfAnArchiveWhoseAddressSaysNothing(t *testing.T) {
	const address = ownRegistry + "/tarballs/a-1.0.0.tgz"
	files := map[string]string{"package-lock.json": `{"lockfileVersion":3,"packages":{
		"node_modules/a":{"version":"1.0.0","resolved":"` + address + `"},
		"node_modules/b":{"version":"1.0.0","resolved":"` + ownRegistry + `/tarballs/young.tgz"}}}`}
	s := newShop(t, files, map[string]string{
		"/a": `{"versions":{"1.0.0":{"dist":{"tarball":"` + address + `"}}},"time":{"1.0.0":"OLD"}}`,
		"/b": `{"versions":{"1.0.0":{}},"time":{"1.0.0":"OLD"}}`,
	}, asEndpoint("npm"))
	s.expect(s.get(address), 200, "archive")
	s.expect(s.answering(flow.Deny, "GET", ownRegistry+"/tarballs/young.tgz"), 451, "its address does not say")
}

func TestAnEndpointsPackageIsNotNamedToAnotherRegistry(t *testing.T) {
	const address = ownRegistry + "/inside/-/inside-1.0.0.tgz"
	s := newShop(t, nil, map[string]string{
		"/inside": `{"versions":{"1.0.0":{"dist":{"tarball":"` + address + `"}}},"time":{"1.0.0":"OLD"}}`,
	}, asEndpoint("npm"))
	if s.expect(s.get(address), 200, "archive"); s.asked("/npm/") > 0 {
		t.Error("the user's usual registry was asked")
	}
}

func TestAYoungWheelsMetadataPassesOnlyIfItIsPinned(t *testing.T) {
	s := newShop(t, map[string]string{"requirements.txt": "pinned==1.1.0"}, nil, nil)
	for name, status := range map[string]int{"a": 451, "pinned": 200} {
		s.get(mirror+"/py/simple/"+name+"/", "User-Agent", "uv/0.9")
		s.expect(s.get("https://files.example/p/"+name+"-1.1.0-py3-none-any.whl.metadata"), status, "")
	}
}

func TestAModuleWithNoTagsStaysAtTheProjectsCommitWhileItsLatestIsYoung(t *testing.T) {
	const commit = "v0.0.0-20200101000000-0123456789ab"
	pages := map[string]string{"/go/a.example/m/@v/" + commit + ".info": `{"Version":"` + commit + `","Time":"OLD"}`}
	pages["/go/a.example/m/@v/list"], pages["/go/a.example/new/@v/list"] = "\n", "\n"
	s := newShop(t, map[string]string{"go.mod": "module m\nrequire a.example/m " + commit}, pages, nil)
	s.expect(s.get(mirror+"/go/a.example/m/@latest"), 200, commit)
	s.expect(s.get(mirror+"/go/a.example/new/@latest"), 451, tooNew)
}

func TestDatingAGoListCostsTheClientNoSecondRequest(t *testing.T) {
	s := newShop(t, nil, nil, nil)
	const versions = mirror + "/go/a.example/!m/@v/"
	s.expect(s.get(versions+"list"), 200, "v1.0.0")
	s.expect(s.get(versions+"v1.0.0.info"), 200, `{"Version":"v1.0.0","Time":"2020-01-01T00:00:00Z"}`)
	s.expect(s.get(versions+"v1.1.0.info"), 451, tooNew)
	s.expectReceived(3)
}
