package gate_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/advisory"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

func TestOneAnswerSettlesAllThatALockfilePins(t *testing.T) {
	for answer, status := range map[flow.Answer]int{flow.AllowOnce: 200, flow.Deny: 451} {
		s := newShop(t, lockfile("a@1.1.0", "@s/b@1.1.0", "old@1.0.0", "elsewhere@1.1.0"), nil, nil)
		s.expect(s.get(mirror+"/npm/a"), 200, `"latest":"1.0.0"},"versions":{"1.0.0":{},"1.1.0":{}}`)
		p, done := s.hold(http.MethodGet, tarball("a", "1.1.0"), "")
		if q := p.questions[0]; q.Operation != "install a@1.1.0 and 1 more" || !strings.Contains(q.Detail, "@s/b@1.1.0 "+tooNew) || !strings.Contains(q.Detail, "package-lock.json") {
			t.Errorf("asked %+v", p.questions)
		}
		p.answer <- answer
		s.expect(s.await(done), status, "")
		s.expect(s.get(tarball("@s/b", "1.1.0")), status, "")
		s.expect(s.get(tarball("old", "1.0.0")), 200, "archive")
		s.expect(s.get(tarball("unpinned", "1.1.0")), 451, tooNew)
		if s.asked("elsewhere") > 0 {
			t.Error("the registry was told of another's package")
		}
	}
}

func TestAnInstallFromALockfileDatesEachPackageOnceAndAhead(t *testing.T) {
	var pins []string
	for i := range 20 {
		pins = append(pins, fmt.Sprintf("p%d@1.0.0", i))
	}
	s := newShop(t, lockfile(pins...), nil, nil)
	for i := range pins {
		if s.expect(s.get(tarball(fmt.Sprint("p", i), "1.0.0")), 200, "archive"); i == 5 {
			s.until(func() bool { return s.asked("/npm/")-s.asked(".tgz") >= len(pins) })
		}
	}
	s.expectReceived(2 * len(pins))
}

func TestNoDateIsOneQuestionForARegistry(t *testing.T) {
	const dateless = `{"versions":{"1.0.0":{}}}`
	pages := map[string]string{"/npm/a": dateless, "/npm/b": dateless, "/npm/gone": "", "/npm/gone/-/gone-1.0.0.tgz": "", "/npm/unlisted": ""}
	s := newShop(t, nil, pages, nil)
	s.expect(s.get(mirror+"/npm/a"), 200, dateless)
	s.expect(s.answering(flow.AllowRun, http.MethodGet, tarball("a", "1.0.0")), 200, "archive")
	s.expect(s.get(tarball("b", "1.0.0")), 200, "archive")
	s.expectReceived(4)
	s.expect(s.get(tarball("dated", "1.1.0")), 451, tooNew)
	s.expect(s.get(tarball("gone", "1.0.0")), 404, "")
	s.expect(s.answering(flow.Deny, http.MethodGet, tarball("unlisted", "1.0.0")), 451, "the registry does not list it")

	s = newShop(t, nil, pages, func(o *setup) { o.Rules.Supply.Undated = flow.Hosts{{Host: "mirror.example"}} })
	s.expect(s.get(tarball("a", "1.0.0")), 200, "archive")
}

func TestMalwareIsRefusedAndAGraveFlawAsks(t *testing.T) {
	osv := &advisor{known: map[string][]advisory.Advisory{
		"evil": {{ID: "MAL-1", Malware: true}}, "Aa": {{ID: "MAL-2", Malware: true}},
		"grave": {{ID: "GHSA-1", Severity: advisory.High}}, "mild": {{ID: "GHSA-2", Severity: advisory.Medium}},
	}}
	s := newShop(t, lockfile("evil@1.1.0"), nil, func(o *setup) { osv.atMirror(o); o.Rules.Supply.Exempt = policy.Packages{"evil"} })
	s.expect(s.get(tarball("evil", "1.1.0")), 451, "evil@1.1.0 is known malware (MAL-1)")
	s.expect(s.get("https://crates.example/aa/1.0.0.crate", "User-Agent", "cargo/1.95"), 451, "MAL-2")
	s.expect(s.get(tarball("mild", "1.0.0")), 200, "archive")
	s.expect(s.answering(flow.Deny, http.MethodGet, tarball("grave", "1.0.0")), 451, "is vulnerable: GHSA-1 (high)")
	s.expect(s.get(tarball("@corp/a", "1.0.0")), 200, "archive")
	if osv.heardOf("@corp/a") {
		t.Error("a private name was sent")
	}
}

func TestALogInKeepsOnlyPrivateScopesFromTheAdvisor(t *testing.T) {
	osv := &advisor{known: map[string][]advisory.Advisory{"@open/evil": {{ID: "MAL-1", Malware: true}}}}
	s := newShop(t, lockfile("a@1.1.0", "@private/b@1.0.0"), nil, func(o *setup) { o.Settings.Supply.Advisor = osv })
	s.builtIn = true
	logIn := []string{"Authorization", "Bearer made-up"}
	s.expect(s.get(tarball("@open/evil", "1.0.0"), logIn...), 451, "known malware")
	s.expect(s.get(tarball("@private/b", "1.0.0"), logIn...), 200, "archive")
	// Yarn logs in only for a scope, and the question about this pin lists the rest of the lockfile.
	s.expect(s.answering(flow.Deny, http.MethodGet, tarball("a", "1.1.0")), 451, tooNew)
	if osv.heardOf("@private/b") {
		t.Error("a private name was sent")
	}
}

func TestAPackageThatWasInstalledAndSavedBeforeTheAlarmIsADependency(t *testing.T) {
	s := newShop(t, nil, nil, nil)
	for _, address := range []string{tarball("saved", "1.0.0"), tarball("tried", "1.0.0"), mirror + "/npm/viewed"} {
		s.expect(s.get(address), 200, "")
	}
	s.expect(s.get("https://evil.example/", "X-Api-Key", s.decoy), 451, "credential")
	s.save(t, lockfile("saved@1.0.0", "viewed@1.0.0"))
	s.expect(s.get(mirror+"/npm/saved"), 200, "1.0.0")
	s.expect(s.do(http.MethodPost, mirror+"/npm/-/npm/v1/security/advisories/bulk", `{"saved":["1.0.0"]}`), 200, "")
	for _, name := range []string{"tried", "viewed"} {
		s.expect(s.answering(flow.Deny, http.MethodGet, mirror+"/npm/"+name), 451, "not a dependency of the project")
	}
}

func TestAnAdvisorThatIsDownIsAGapButOnlyForAPublicRegistry(t *testing.T) {
	osv := &advisor{err: errors.New("no route")}
	s := newShop(t, nil, nil, func(o *setup) { o.Settings.Supply.Advisor = osv })
	s.expect(s.get(tarball("a", "1.0.0")), 200, "archive")
	if osv.heardOf("a") {
		t.Error("a mirror's name was sent")
	}
	s = newShop(t, nil, nil, osv.atMirror)
	s.expect(s.answering(flow.Deny, http.MethodGet, tarball("a", "1.0.0")), 451, "could not be checked for advisories: no route")
}

func TestAfterATripwireOnlyWhatTheProjectAlreadyHadPasses(t *testing.T) {
	files := lockfile("a@1.0.0")
	files["go.mod"] = "module m\nrequire a.example/org/m v1.0.0\n"
	s := newShop(t, files, nil, func(o *setup) { o.Rules.Allow = flow.Hosts{{Host: "files.example"}} })
	s.expect(s.get(mirror+"/npm/before"), 200, "1.0.0")
	s.expect(s.get("https://evil.example/", "X-Api-Key", s.decoy), 451, "credential")
	s.save(t, map[string]string{"package.json": `{"dependencies":{"secret":"1.0.0"}}`})
	for _, address := range []string{mirror + "/npm/a", tarball("a", "1.0.0"), mirror + "/npm/npm", mirror + "/npm/-/ping", mirror + "/go/a.example/org/@v/list"} {
		s.expect(s.get(address), 200, "")
	}
	for _, address := range []string{
		mirror + "/npm/secret", mirror + "/npm/a?secret", mirror + "/npm/a/secret", mirror + "/npm/-/v1/search?text=secret", mirror + "/py/simple/secret/",
		"https://files.example/p/secret2-1.0.0-py3-none-any.whl", mirror + "/go/sumdb/s.example/lookup/secret.example/m@v1.0.0",
	} {
		s.expect(s.answering(flow.Deny, http.MethodGet, address), 451, "dependency of the project")
	}
	const audit = mirror + "/npm/-/npm/v1/security/advisories/bulk"
	s.expect(s.do(http.MethodPost, audit, `{"a":["1.0.0"]}`), 200, "")
	s.expect(s.do(http.MethodPost, audit, `{"secret":["1.0.0"]}`), 451, "the audit names")
	if s.asked("secret") > 0 {
		t.Error("a name reached the registry")
	}
	s.expect(s.answering(flow.AllowOnce, http.MethodGet, mirror+"/npm/wanted"), 200, "1.0.0")
	s.expect(s.get(tarball("wanted", "1.0.0")), 200, "archive")

	p, whole := s.hold(http.MethodGet, mirror+"/go/b.example/org/m/@v/list", "")
	start := s.start(t.Context(), http.MethodGet, mirror+"/go/b.example/@v/list", "")
	p.answer <- flow.AllowOnce
	s.expect(s.await(whole), 200, "v1.0.0")
	s.expect(s.await(start), 200, "v1.0.0")
}
