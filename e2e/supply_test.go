//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drawbar/internal/scripted"
)

const supplyRefusal = "Drawbar Supply Chain blocked this request:"

// A shopper is a user whose tools name a shelf. Drawbar's settings only route to it.
type shopper struct {
	*user
	*shelf
	network string
}

func newShopper(t *testing.T, releases ...release) *shopper {
	s := &shopper{user: newUser(t), shelf: newShelf("https://registry.example", "https://files.example", releases...)}
	s.Handle("POST /v1/messages", scripted.New(scripted.Step{Say: finale}))
	s.network = s.serve(s.shelf, "registry.example", "files.example", "osv.example", "api.anthropic.com")
	s.rules("")
	s.nameShelf()
	return s
}

func (s *shopper) rules(toml string) { s.settings(s.network + toml) }

func (s *shopper) nameShelf() {
	for name, content := range s.toolSettings() {
		s.write("~/"+name, content)
	}
}

func (s *shopper) pin(m manager, releases ...release) {
	for name, content := range m.lock(s.shelf, releases) {
		s.write(name, content)
	}
}

// An outing is a run that has ended.
type outing struct {
	*process
	asked []prompt
}

// shop runs a script to its end, and gives each prompt the same answer.
func (s *shopper) shop(script, answer string) *outing {
	s.Helper()
	// Go's cache is otherwise read-only, and npm otherwise pauses for a minute before it gives up.
	o := &outing{process: s.inside("export GOFLAGS=-modcacherw npm_config_fetch_retry_mintimeout=1 npm_config_fetch_retry_maxtimeout=1; " + script)}
	o.until("it ended", func() bool {
		if strings.Count(o.output.String(), "waiting for an answer") > len(o.asked) {
			o.asked = append(o.asked, o.prompt())
			s.host("drawbar approvals " + answer + " " + o.asked[len(o.asked)-1].ID)
		}
		select {
		case <-o.ended:
			return true
		default:
			return false
		}
	})
	return o
}

func (o *outing) installs(releases ...release) *outing {
	o.Helper()
	for _, r := range releases {
		o.expect(0, r.label())
	}
	return o
}

func (o *outing) fails(texts ...string) *outing {
	o.Helper()
	if o.wait() == 0 {
		o.Errorf("it succeeded:\n%s", &o.output)
	}
	contains(o.T, o.output.String(), texts...)
	return o
}

func (o *outing) unasked() {
	o.Helper()
	if len(o.asked) > 0 {
		o.Errorf("it asked %+v:\n%s", o.asked, &o.output)
	}
}

func (o *outing) askedOnce(texts ...string) {
	o.Helper()
	if len(o.asked) != 1 {
		o.Fatalf("want one prompt, got %+v:\n%s", o.asked, &o.output)
	}
	contains(o.T, fmt.Sprint(o.asked[0].Questions), texts...)
}

// fetched lists the packages in the trace of the last run, each as "ECOSYSTEM NAME VERSION".
func (s *shopper) fetched() (packages []string) {
	for line := range strings.Lines(s.host("drawbar trace --json")) {
		if event := gjson.Parse(line); event.Get("kind").Str == "package_fetched" {
			packages = append(packages, fmt.Sprint(event.Get("ecosystem"), " ", event.Get("name"), " ", strings.TrimPrefix(event.Get("version").Str, "v")))
		}
	}
	return packages
}

func (s *shopper) neverServed(m manager, releases ...release) {
	s.Helper()
	for _, r := range releases {
		_, path, _ := strings.Cut(m.archive(s.shelf, r), ".example")
		lacks(s.T, s.seen.String(), "GET "+path+"\n")
	}
}

func TestEachManagerPicksTheOlderVersionFromARegistryOnLoopback(t *testing.T) {
	forEachManager(t, func(t *testing.T, m manager) {
		server := httptest.NewUnstartedServer(nil)
		origin := "http://" + server.Listener.Addr().String()
		s := &shopper{user: newUser(t), shelf: newShelf(origin, origin, old("tiny"), young("tiny"))}
		server.Config.Handler = s.shelf
		server.Start()
		defer server.Close()
		s.nameShelf()

		s.shop(m.adding("tiny"), "deny").installs(old("tiny")).unasked()
		if got := s.fetched(); !slices.Equal(got, []string{m.ecosystem + " " + m.prefix + "tiny 1.0.0"}) {
			t.Errorf("the trace has %q", got)
		}
	})
}

func TestAWarmCacheNeitherShowsAYoungVersionNorHidesOneThatCameOfAge(t *testing.T) {
	forEachManager(t, func(t *testing.T, m manager) {
		s := newShopper(t, old("tiny"), young("tiny"))
		s.rules("[supply_chain]\nmin_age = \"0s\"\n")
		s.shop(m.adding("tiny"), "deny").installs(young("tiny")).unasked()
		s.rules("")
		s.shop(m.adding("tiny"), "deny").installs(old("tiny")).unasked()
		s.rules("[supply_chain]\nmin_age = \"3h\"\n")
		s.shop(m.adding("tiny"), "deny").installs(young("tiny")).unasked()
	})
}

func TestAnExemptPackageMayBeYoungAndItsNeighbourMayNot(t *testing.T) {
	t.Parallel()
	s := newShopper(t, old("ours"), young("ours"), old("theirs"), young("theirs"))
	s.rules("[supply_chain]\nexempt = [\"npm:our*\"]\n")
	s.shop(managers[0].adding("ours", "theirs"), "deny").installs(young("ours"), old("theirs")).unasked()
}

func TestALockfileWithYoungPinsIsOnePromptAndItsHashesStillCount(t *testing.T) {
	forEachManager(t, func(t *testing.T, m manager) {
		fresh := []release{young("first"), young("second"), young("third")}
		pinned := append([]release{old("aged")}, fresh...)
		s := newShopper(t, append([]release{old("first"), old("second"), old("third")}, pinned...)...)
		s.pin(m, pinned...)

		s.shop(m.install, "deny").fails(supplyRefusal).askedOnce("first", "second", "third", "1.1.0")
		s.neverServed(m, fresh...)
		contains(t, s.host("drawbar log"), "[supply-chain]")

		s.shop(m.install, "allow").installs(pinned...).askedOnce("first", "second", "third")
	})
}

func TestEachManagerStillCatchesAnArchiveThatDiffersFromItsHash(t *testing.T) {
	forEachManager(t, func(t *testing.T, m manager) {
		s := newShopper(t, old("tiny"))
		s.tampered.Store(true)
		s.shop(m.adding("tiny"), "deny").fails(m.mismatch).unasked()
	})
}

func TestADirectDownloadPassesByteForByteUnlessItIsYoung(t *testing.T) {
	t.Parallel()
	s := newShopper(t, old("tiny"), young("tiny"))
	learnHosts := fmt.Sprintf("curl -sSf %s/py/simple/tiny/ %[1]s/cargo/index/config.json >/dev/null\n", s.origin)
	script := learnHosts
	for _, m := range managers {
		script += fmt.Sprintf("curl -sSf -o %s.old %s; curl -sS -i -o %[1]s.young %[3]s\n", m.name, m.archive(s.shelf, old("tiny")), m.archive(s.shelf, young("tiny")))
	}
	s.shop(script, "deny").unasked()
	for _, m := range managers {
		if s.read(m.name+".old") != s.archives[m.archive(s.shelf, old("tiny"))] {
			t.Errorf("%s's archive was changed", m.name)
		}
		contains(t, s.read(m.name+".young"), fmt.Sprint(" ", http.StatusUnavailableForLegalReasons), supplyRefusal, "tiny", "3 hours", "48 hours")
		s.neverServed(m, young("tiny"))
	}
	if log := s.host("drawbar log"); strings.Count(log, "[supply-chain]") < len(managers) {
		t.Errorf("want a line for each refusal:\n%s", log)
	}
}

func TestAfterAFlaggedSpanOnlyANewPackageAsks(t *testing.T) {
	forEachManager(t, func(t *testing.T, m manager) {
		s := newShopper(t, old("known"), old("stranger"))
		s.pin(m, old("known"))
		s.write("turn.json", turnWith(poison))
		// The second script writes the stranger into the manifest first, which must not make it known.
		s.shop("curl -sS --json @turn.json https://api.anthropic.com/v1/messages >/dev/null; "+m.install+"; "+m.adding("stranger"), "deny").
			fails(old("known").label()).askedOnce("stranger")
		lacks(t, s.seen.String(), "stranger")
	})
}
