package gate_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/advisory"
	"drawbar/internal/flow"
	format "drawbar/internal/service/registry"
)

const (
	corp      = "https://corp.example"
	simpleAPI = "application/vnd.pypi.simple.v1+json"
)

// publicShop has advisories on, the mirror as the built-in registry, and corp allowed. All that is named evil is malware.
func publicShop(t *testing.T, files, pages map[string]string) (*shop, *advisor) {
	t.Helper()
	osv := &advisor{known: map[string][]advisory.Advisory{"evil": {{ID: "MAL-1", Malware: true}}}}
	s := newShop(t, files, pages, func(o *setup) { o.Settings.Supply.Advisor, o.Rules.Allow = osv, flow.Hosts{{Host: "corp.example"}} })
	s.builtIn = true
	return s, osv
}

func atCorp(address string) string { return strings.Replace(address, mirror, corp, 1) }

// uvLock pins each "NAME@VERSION" at one index.
func uvLock(index string, pins ...string) map[string]string {
	lock := ""
	for _, pin := range pins {
		name, version, _ := strings.Cut(pin, "@")
		lock += fmt.Sprintf("[[package]]\nname = %q\nversion = %q\nsource = { registry = %q }\n", name, version, index)
	}
	return map[string]string{"uv.lock": lock}
}

func wheelPage(address, date string) string {
	return fmt.Sprintf(`<a href=%q data-upload-time=%q>wheel</a>`, address, date)
}

func TestATarballAtAnotherRegistryIsDatedThereAndNamedNowhereElse(t *testing.T) {
	pages := map[string]string{"corp.example/npm/elsewhere": `{"versions":{"1.0.0":{}},"time":{"1.0.0":"NEW"}}`}
	s, osv := publicShop(t, lockfile("elsewhere@1.0.0", "@corp/elsewhere@1.1.0"), pages)
	p, done := s.hold(http.MethodGet, atCorp(tarball("elsewhere", "1.0.0")), "")
	if got := p.questions[0].Operation; got != "install elsewhere@1.0.0 and 1 more" {
		t.Errorf("asked to %s", got)
	}
	p.answer <- flow.Deny
	s.expect(s.await(done), 451, tooNew)
	s.expect(s.get(atCorp(tarball("unpinned", "1.0.0"))), 200, "archive")
	if s.asked("mirror.example") > 0 || osv.heardOf("elsewhere") || osv.heardOf("unpinned") {
		t.Error("a private name was sent")
	}
}

func TestASecondNameOfThePublicRegistryHasItsAdvisoriesAndOnePrompt(t *testing.T) {
	const entry = "\"%[1]s@npm:^1\":\n  resolution: \"%[1]s@npm:1.1.0\"\n"
	files := map[string]string{"yarn.lock": "__metadata:\n  version: 8\n" + fmt.Sprintf(entry, "first") + fmt.Sprintf(entry, "second")}
	s, _ := publicShop(t, files, map[string]string{
		"/npm/evil": `{"versions":{"1.0.0":{"dist":{"tarball":"` + tarball("evil", "1.0.0") + `"}}},"time":{"1.0.0":"OLD"}}`,
	})
	s.expect(s.get(atCorp(tarball("evil", "1.0.0"))), 451, "known malware")
	s.expectReceived(1)
	s.expect(s.answering(flow.AllowOnce, http.MethodGet, atCorp(tarball("first", "1.1.0"))), 200, "archive")
	s.expect(s.get(atCorp(tarball("second", "1.1.0"))), 200, "archive")
}

func TestALockfilesListGoesToAnotherRegistryOnlyIfItIsPublic(t *testing.T) {
	s, _ := publicShop(t, lockfile("elsewhere@1.1.0", "elsewhere-too@1.1.0"), nil)
	if s.expect(s.answering(flow.Deny, http.MethodGet, tarball("elsewhere", "1.1.0")), 451, tooNew); s.asked("elsewhere-too") > 0 {
		t.Error("a private name was sent")
	}

	// npm fetches from the user's mirror what a lockfile has at the public registry.
	s, _ = publicShop(t, lockfile("first@1.1.0", "second@1.1.0"), nil)
	s.extra = []format.Place{{Ecosystem: "npm", Target: flow.Target{Host: "corp.example", Port: 443, TLS: true}, Root: "/npm"}}
	s.expect(s.answering(flow.AllowOnce, http.MethodGet, atCorp(tarball("first", "1.1.0"))), 200, "archive")
	s.expect(s.get(atCorp(tarball("second", "1.1.0"))), 200, "archive")
}

func TestAWheelIsDatedByTheIndexThatItsLockfileNames(t *testing.T) {
	const young, old = corp + "/f/inside-1.0.0-py3-none-any.whl", corp + "/f/aged-1.0.0-py3-none-any.whl"
	s, osv := publicShop(t, uvLock(corp+"/team/", "inside@1.0.0", "aged@1.0.0"), map[string]string{
		"/team/inside/": wheelPage(young, "NEW"), "/team/aged/": wheelPage(old, "OLD"),
	})
	s.expect(s.answering(flow.Deny, http.MethodGet, young), 451, tooNew)
	if s.expect(s.get(old), 200, "archive"); s.asked("mirror.example") > 0 || osv.heardOf("inside") {
		t.Error("a private name was sent")
	}
}

func TestAnAllowedPythonIndexIsGatedAtAnyPath(t *testing.T) {
	const wheel = corp + "/whl/a-1.0.0-py3-none-any.whl"
	s, _ := publicShop(t, nil, map[string]string{"/whl/cpu/a/": wheelPage(wheel, "NEW")})
	s.get(corp+"/whl/cpu/a/", "User-Agent", "pip/25.0", "Accept", simpleAPI)
	s.expect(s.get(wheel), 451, tooNew)
}

func TestAFileKeepsItsOwnIndexsDateAndAdvisoriesWhoeverElseLinksToIt(t *testing.T) {
	const own, extra = mirror + "/py/simple/evil/", corp + "/simple/evil/"
	const wheel = "https://files.example/p/evil-1.0.0-py3-none-any.whl"
	for _, vouched := range []bool{false, true} {
		for _, order := range [][]string{{own, extra}, {extra, own}} {
			s, _ := publicShop(t, nil, map[string]string{"/simple/evil/": wheelPage(wheel, "OLD")})
			if vouched {
				s.extra = []format.Place{{Ecosystem: "pypi", Target: flow.Target{Host: "corp.example", Port: 443, TLS: true}, Root: "/simple"}}
			}
			for _, page := range order {
				s.expect(s.get(page, "Accept", simpleAPI), 200, wheel)
			}
			s.expect(s.get(wheel), 451, "known malware")
		}
	}
}

func TestAnotherHostsListingCannotDateARegistrysOwnTarball(t *testing.T) {
	s, _ := publicShop(t, nil, map[string]string{
		"corp.example/npm/a": `{"versions":{"1.1.0":{"dist":{"tarball":"` + tarball("a", "1.1.0") + `"}}},"time":{"1.1.0":"OLD"}}`,
	})
	s.expect(s.get(corp+"/npm/a", "Accept", "application/vnd.npm.install-v1+json"), 200, "tarball")
	s.expect(s.get(tarball("a", "1.1.0")), 451, tooNew)
}

func TestALockfileCannotMoveAPublicFileToAnotherIndex(t *testing.T) {
	wheel := "https://files.example/packages/ab/cd/" + strings.Repeat("0", 60) + "/evil-1.0.0-py3-none-any.whl"
	s, _ := publicShop(t, uvLock(corp+"/simple", "evil@1.0.0"), map[string]string{"/py/simple/evil/": wheelPage(wheel, "OLD")})
	s.expect(s.get(wheel), 451, "known malware")
}

func moduleFile(name, file string) string { return mirror + "/go/a.example/" + name + "/@v/" + file }

func requiring(version string, names ...string) map[string]string {
	text := "module m\n"
	for _, name := range names {
		text += "require a.example/" + name + " " + version + "\n"
	}
	return map[string]string{"go.mod": text}
}

func TestGoModulesAreDatedAheadOnlyOnceTheClientHasNamedThem(t *testing.T) {
	s := newShop(t, requiring("v1.0.0", "a-secret", "b", "c", "d", "e", "named"), nil, nil)
	s.get(moduleFile("named", "v1.0.0.mod"))
	for _, name := range []string{"b", "c", "d", "e"} {
		s.expect(s.get(moduleFile(name, "v1.0.0.zip")), 200, "archive")
	}
	if s.until(func() bool { return s.asked("named/@v/v1.0.0.info") > 0 }); s.asked("secret") > 0 {
		t.Error("a private name was sent")
	}
}

func TestAQuestionAboutGoPinsKeepsToThoseThatTheClientNamedBeforehand(t *testing.T) {
	s := newShop(t, requiring("v1.1.0", "first", "second", "secret"), nil, nil)
	s.get(moduleFile("first", "v1.1.0.mod"))
	s.get(moduleFile("second", "v1.1.0.mod"))
	s.expect(s.answering(flow.AllowOnce, http.MethodGet, moduleFile("first", "v1.1.0.zip")), 200, "archive")
	if s.expect(s.get(moduleFile("second", "v1.1.0.zip")), 200, "archive"); s.asked("secret") > 0 {
		t.Error("a private name was sent")
	}
}

func TestAGoBuildThatStartsWithArchivesIsOnePrompt(t *testing.T) {
	s := newShop(t, requiring("v1.1.0", "first", "second"), nil, nil)
	s.expect(s.answering(flow.AllowOnce, http.MethodGet, moduleFile("first", "v1.1.0.zip")), 200, "archive")
	s.expect(s.get(moduleFile("second", "v1.1.0.zip")), 200, "archive")
}

func TestAnUnlistedNameGoesToTheAdvisorOnlyOnceItsArchiveIsServed(t *testing.T) {
	s, osv := publicShop(t, nil, map[string]string{"/npm/inside": "", "/npm/inside/-/inside-1.0.0.tgz": "", "/npm/evil": ""})
	if s.expect(s.get(tarball("inside", "1.0.0")), 404, ""); osv.heardOf("inside") {
		t.Error("a private name was sent")
	}
	s.expect(s.get(tarball("evil", "1.0.0")), 451, "known malware")
	s.expect(s.get(tarball("evil", "1.0.0"), "If-None-Match", `"tag"`), 451, "known malware")

	s, _ = publicShop(t, uvLock(mirror+"/py/simple", "evil@1.0.0"), map[string]string{"/py/simple/evil/": ""})
	s.expect(s.get(corp+"/p/evil-1.0.0-py3-none-any.whl"), 451, "known malware")
}

func TestAFailedLookUpDoesNotMakeAnotherHostsFilePublic(t *testing.T) {
	s, osv := publicShop(t, nil, map[string]string{"/py/simple/inside/": "broken"})
	s.expect(s.answering(flow.Deny, http.MethodGet, corp+"/f/inside-1.0.0-py3-none-any.whl"), 451, "its listing could not be read")
	if osv.heardOf("inside") {
		t.Error("a private name was sent")
	}
}

func TestABrokenLockfileIsReportedOnceWhenAYoungVersionIsRefused(t *testing.T) {
	s := newShop(t, map[string]string{"package-lock.json": "<<<<<<< HEAD"}, nil, nil)
	if s.expect(s.get(tarball("a", "1.0.0")), 200, "archive"); s.notices("supply-chain") != nil {
		t.Error("it was reported before it mattered")
	}
	s.expect(s.get(tarball("a", "1.1.0")), 451, tooNew)
	s.expect(s.get(tarball("b", "1.1.0")), 451, tooNew)
	if got := s.notices("supply-chain"); len(got) != 1 || !strings.Contains(got[0], "package-lock.json") {
		t.Errorf("noted %q", got)
	}
}

func TestATarballMaySpellItsVersionOtherwiseUnlessThatOneIsListed(t *testing.T) {
	padded := tarball("a", "3001.0001.0000-dev")
	pages := map[string]string{
		"/npm/a": `{"versions":{"3001.1.0-dev":{"dist":{"tarball":"` + padded + `"}},"1.0.0":{"dist":{"tarball":"` + tarball("a", "1.1.0") + `"}},"1.1.0":{}},` +
			`"time":{"3001.1.0-dev":"OLD","1.0.0":"OLD","1.1.0":"NEW"}}`,
	}
	s := newShop(t, nil, pages, nil)
	for range 2 { // before the listing is known, and after
		s.expect(s.get(padded), 200, "archive")
	}
	s.expectReceived(3)
	s.expect(s.get(tarball("a", "1.1.0")), 451, tooNew)
}
