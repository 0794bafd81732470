//go:build e2e

package e2e

import (
	"fmt"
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
