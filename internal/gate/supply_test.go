package gate_test

import (
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

func TestEachListingLosesItsYoungVersionWhateverTheClientHasCached(t *testing.T) {
	s := newShop(t, nil, nil, nil)
	for _, path := range []string{"/npm/a", "/npm/@s%2fa", "/npm//@s/a/", "/py/simple/A/", "/go/a.example/m/@v/list", "/go/a.example/m/@latest", "/cargo/2/aa"} {
		for _, headers := range [][]string{{"If-None-Match", `"tag"`}, {"Range", "bytes=5-"}, {"Accept-Encoding", "gzip"}} {
			got := s.get(mirror+path, headers...)
			if s.expect(got, 200, "1.0.0"); strings.Contains(got.body, "1.1.0") || got.header.Get("Etag") != "" || got.header.Get("Cache-Control") != "no-store" {
				t.Errorf("%s with %s: %v %s", path, headers[0], got.header, got.body)
			}
		}
	}
	if hidden := recorded[trace.Decision](s.rig)[0]; hidden.Outcome != trace.Withhold || hidden.Cause != trace.CauseSupplyChain || hidden.Operation != "a@1.1.0" {
		t.Errorf("recorded %+v", hidden)
	}
}

func TestAListingWithNothingToHidePassesAsItIs(t *testing.T) {
	const old = `{ "versions": {"1.0.0": {}}, "time": {"1.0.0": "OLD"} }`
	s := newShop(t, nil, map[string]string{"/npm/old": old}, func(o *setup) { o.Rules.Supply.Exempt = policy.Packages{"npm:@own/*"} })
	if got := s.get(mirror+"/npm/old", "Accept", "application/vnd.npm.install-v1+json"); got.body != dated(old) || got.header.Get("Etag") == "" {
		t.Errorf("got %v %s", got.header, got.body)
	}
	if accept := s.got()[0].Header.Get("Accept"); accept != "application/json" {
		t.Errorf("it asked for %s, which has no dates", accept)
	}
	s.expect(s.get(mirror+"/npm/@own%2fa"), 200, `"latest":"1.1.0"`)
	s.expect(s.get(tarball("@own/a", "1.1.0")), 200, "archive")
	s.expect(s.get(mirror+"/npm/a?write=true", "Npm-Command", "deprecate"), 200, `"latest":"1.1.0"`) // npm would put it back
	s.expect(s.get(mirror+"/npm/a?write=true"), 200, `"latest":"1.0.0"`)
}

func TestADownloadWithNoListingFirstIsJudgedByItsAge(t *testing.T) {
	for _, address := range []string{
		tarball("@s/a", "VERSION"), "https://files.example/p/a-VERSION-py3-none-any.whl",
		mirror + "/go/a.example/!m/@v/vVERSION.zip", "https://crates.example/Aa/VERSION.crate",
	} {
		s := newShop(t, nil, nil, nil)
		young := s.get(strings.Replace(address, "VERSION", "1.1.0", 1), "User-Agent", map[bool]string{true: "cargo/1.95"}[strings.HasSuffix(address, "crate")])
		if s.expect(young, 451, tooNew); !strings.Contains(young.body, blocked) || s.asked(address[len(address)-4:]) > 0 {
			t.Errorf("%s reached the server, or got %s", address, young.body)
		}
		s.expect(s.get(strings.Replace(address, "VERSION", "1.0.0", 1)), 200, "archive")
		if fetched := recorded[trace.PackageFetched](s.rig); len(fetched) != 1 || fetched[0].Published.Year() != 2020 || !strings.HasSuffix(fetched[0].Version, "1.0.0") {
			t.Errorf("%s: recorded %+v", address, fetched)
		}
	}
}

func TestNoOtherSpellingGetsAYoungArchive(t *testing.T) {
	s := newShop(t, nil, map[string]string{
		"/npm/liar": `{"versions":{"1.0.0":{"dist":{"tarball":"` + tarball("a", "1.1.0") + `"}}},"time":{"1.0.0":"OLD"}}`,
	}, func(o *setup) { o.Rules.Allow = flow.Hosts{{Host: "mirror.example"}, {Host: "files.example"}} })
	s.expect(s.get(mirror+"/npm/liar"), 200, "tarball")
	for _, path := range []string{
		"/npm/a/-/a-1.1.0.tgz", "/npm/a/-/a-1.1.0.tgz/", "//npm//a/-/a-1.1.0.tgz", "/npm/%61/%2d/a-1.1.0%2Etgz", "/npm/a%2f-%2fa-1.1.0.tgz?x", "/npm/a/-/a-1.1.0.tgz;x",
		"/npm/a/-/a-1.0.0.tgz/../a-1.1.0.tgz", "/x/../npm/a/-/a-1.1.0.tgz", "/npm/a/-/a-1.1.0%252etgz", "/npm/a/-/a-1.1.0.tgz.", "/py/packages/A-1.1.0-py3-none-any.whl%20",
	} {
		s.expect(s.get(mirror+path), 451, blocked)
	}
	s.expect(s.get("https://files.example//p/a-1.1.0-py3-none-any.whl?x"), 451, tooNew)
	if got := s.do(http.MethodHead, tarball("a", "1.1.0"), ""); got.status != 451 || s.asked("1.1.0") > 0 {
		t.Errorf("HEAD got %d, and the server was asked %d times", got.status, s.asked("1.1.0"))
	}
}

func TestAnIndexOpensOnlyTheAddressesThatItGivesOut(t *testing.T) {
	s := newShop(t, nil, map[string]string{"/go/a.example/m/@v/v1.0.0.zip": "-> https://cdn.example/x.zip?signed"}, func(o *setup) { o.Rules.OtherHosts = policy.HostsBlock })
	s.get(mirror + "/py/simple/a/")
	s.expect(s.get("https://files.example/p/a-1.0.0-py3-none-any.whl.metadata"), 200, "archive")
	s.expect(s.get("https://files.example/p/a-1.0.0-py3-none-any.whl", "Range", "bytes=4-"), 206, "ive")
	s.expect(s.get("https://files.example/p/a-1.0.0-py3-none-any.whl?secret"), 403, "not allowed")
	s.expect(s.get("https://files.example/secret"), 403, "not allowed")
	s.expect(s.get(mirror+"/go/a.example/m/@v/v1.0.0.zip"), 200, "archive")
	s.expect(s.get("https://cdn.example/x.zip?secret"), 403, "not allowed")
	if lists := s.asked("/simple/"); lists != 1 {
		t.Errorf("the listing was fetched %d times", lists)
	}

	s = newShop(t, nil, nil, func(o *setup) { o.Rules.OtherHosts = policy.HostsBlock })
	s.internet.Point("files.example", "10.0.0.7")
	s.expect(s.get("https://files.example/p/a-1.0.0-py3-none-any.whl"), 403, "private address")
}

func TestADocumentOfOneVersionIsJudgedToo(t *testing.T) {
	s := newShop(t, nil, map[string]string{
		"/npm/a/latest": `{"version":"1.1.0"}`, "/npm/a/1.1.0": `{"version":"1.1.0"}`, "/npm/a/1.0.0": `{"version":"1.0.0"}`,
	}, nil)
	s.expect(s.get(mirror+"/npm/a/latest"), 200, `{"version":"1.0.0"}`)
	s.expect(s.get(mirror+"/npm/a/1.1.0"), 451, tooNew)
	s.expect(s.get(mirror+"/go/a.example/m/@v/main.info"), 451, tooNew)
	s.expect(s.get(mirror+"/go/a.example/m/@v/v1.1.0.mod"), 200, "archive")
	s.expect(s.get(mirror+"/go/golang.org/toolchain/@v/v1.1.0.zip"), 200, "archive")
}

func TestAClientIsToldWhyNoVersionIsLeft(t *testing.T) {
	s := newShop(t, nil, map[string]string{
		"/npm/a": `{"versions":{"1.1.0":{}},"time":{"1.1.0":"NEW"}}`, "/go/a.example/m/@v/list": "v1.1.0", "/cargo/2/aa": `{"vers":"1.1.0","pubtime":"NEW"}`,
	}, nil)
	s.expect(s.get(mirror+"/npm/a"), 451, `{"error":"`+blocked+"a@1.1.0 "+tooNew)
	s.expect(s.get(mirror+"/go/a.example/m/@v/list"), 451, tooNew)
	s.expect(s.get(mirror+"/cargo/2/aa", "Cargo-Protocol", "version=1"), 403, tooNew)
}

func TestPipFindsTheMessageInTheStatusLine(t *testing.T) {
	s := newShop(t, nil, nil, nil)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://files.example/p/a-1.1.0-py3-none-any.whl", nil)
	request.Header.Set("User-Agent", "pip/25.0")
	reply, err := s.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	if _ = reply.Body.Close(); !strings.HasPrefix(reply.Status, "451 "+blocked+"a@1.1.0 "+tooNew) {
		t.Error(reply.Status)
	}
}

func TestAMalformedListingIsReportedAndNotPassedOn(t *testing.T) {
	s := newShop(t, nil, map[string]string{"/npm/a": `{"versions":{"1.1.0":{"cut`}, nil)
	got := s.get(mirror + "/npm/a")
	if s.expect(got, 451, "its listing is malformed"); strings.Contains(got.body, "1.1.0") {
		t.Error(got.body)
	}
	if d := recorded[trace.Decision](s.rig); len(d) != 1 || d[0].Cause != trace.CauseSupplyChain || d[0].Reason != "unreadable" {
		t.Errorf("recorded %+v", d)
	}
	s.expect(s.answering(flow.Deny, http.MethodGet, tarball("a", "1.1.0")), 451, "its listing could not be read")
}

func TestAPythonMirrorsDatesComeFromItsOlderAPI(t *testing.T) {
	s := newShop(t, nil, map[string]string{
		"/py/simple/a/":   `<a href="../../f/a-1.0.0.zip">old</a><a href="../../f/a-1.1.0.zip">new</a>`,
		"/py/pypi/a/json": `{"releases":{"1.0.0":[{"filename":"a-1.0.0.zip","upload_time_iso_8601":"OLD"}],"1.1.0":[{"filename":"a-1.1.0.zip","upload_time_iso_8601":"NEW"}]}}`,
	}, nil)
	if got := s.get(mirror + "/py/simple/a/"); got.body != `<a href="../../f/a-1.0.0.zip">old</a>` {
		t.Error(got.body)
	}
	s.expect(s.get(mirror+"/py/f/a-1.1.0.zip"), 451, tooNew)
}

func TestARegistryThatNothingNamesIsGatedOnceItsHostIsAllowed(t *testing.T) {
	s := newShop(t, nil, nil, nil)
	s.expect(s.answering(flow.AllowOnce, http.MethodGet, "https://other.example/npm/@s/a/-/a-1.1.0.tgz"), 451, tooNew)
	if s.asked("/npm/") != 1 || s.got()[0].Host != "other.example" {
		t.Errorf("it sent %d requests, the first to %s", s.asked("/npm/"), s.got()[0].Host)
	}
}

func TestAWriteToARegistryIsOneQuestionOfItsGuardrail(t *testing.T) {
	s := newShop(t, nil, nil, nil)
	s.expect(s.do(http.MethodPost, mirror+"/npm/-/npm/v1/security/advisories/bulk", "{}"), 200, "")
	s.get(mirror + "/cargo/config.json")
	for address, title := range map[string]string{mirror + "/npm/a/-rev/1": "Destructive call to npm", "https://api.example/api/v1/crates/a/1.0.0/yank": "Destructive call to cargo"} {
		p, done := s.hold(http.MethodDelete, address, "")
		if len(p.questions) != 1 || !strings.HasPrefix(p.questions[0].Title, title) {
			t.Errorf("asked %+v", p.questions)
		}
		p.answer <- flow.Deny
		s.expect(s.await(done), 403, "blocked by Drawbar Guardrails")
	}
}
