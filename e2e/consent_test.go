//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"
)

// fetchLoop fetches once for each line typed, so that one run meets several states.
const fetchLoop = `echo ready; while read -r line; do curl -sS https://new.example/$line; echo "fetched $line"; done`

func TestAGrantIsListedAndRevokedFromAnotherTerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settings(u.serve(says("hello"), "new.example"))
	c := u.console("drawbar", "run", "--", "sh", "-c", fetchLoop)
	c.see("ready")
	c.press("one\r")
	c.answer("GET /one", allowRun)
	c.see("fetched one")
	c.press("two\r")
	contains(t, c.see("fetched two"), "hello")

	var grants []struct{ ID, Covers string }
	if err := json.Unmarshal([]byte(u.host("drawbar grants --json")), &grants); err != nil || len(grants) != 1 {
		t.Fatalf("got %+v, %v", grants, err)
	}
	contains(t, u.host("drawbar grants"), grants[0].ID, "every request to new.example")
	u.host("drawbar grants revoke " + grants[0].ID)
	c.press("three\r")
	c.answer("GET /three", allowRun)
	c.see("fetched three")
	c.press("\x04")
	c.expect(0)
	contains(t, u.host("drawbar grants"), "no grants")
}

func TestASavedHostAsksNothingInTheNextRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settings("# my notes\n" + u.serve(says("hello"), "new.example"))
	c := u.console("drawbar", "run", "--", "curl", "-sS", "https://new.example/")
	c.answer("new.example", allowAlways)
	c.expect(0, "hello")
	contains(t, u.read("~/.config/drawbar/config.toml"), "# my notes", `allow = ["new.example:443"]`)
	u.inside("curl -sS https://new.example/").expect(0, "hello")
}

func TestALateYesLetsTheRetryOfAClientThatGaveUpPass(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settings(u.serve(says("hello"), "new.example"))
	p := u.inside(`after() { until [ -e $1 ]; do sleep 0.1; done; }
		curl -s https://new.example/ & after asked; kill $!
		after answered; curl -sS https://new.example/`)
	asked := p.prompt()
	u.write("asked", "")
	p.until("its request was given up", func() bool { return strings.Contains(u.host("drawbar log"), "client_gone") })
	u.host("drawbar approvals allow " + asked.ID + " && touch answered")
	if output := p.expect(0, "hello"); strings.Count(output, "waiting for an answer") != 1 {
		t.Errorf("want one prompt:\n%s", output)
	}
}

func TestEditedSettingsApplyAtOnceAndABrokenEditKeepsTheOldRules(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	network := u.serve(says("hello"), "new.example")
	u.settings(network + `other_hosts = "block"`)
	port := u.freePort()
	server := u.start("drawbar", "serve", "--listen", "127.0.0.1:"+port)
	server.untilPrinted("listening on")
	fetch := "curl -sS -x 127.0.0.1:" + port + " http://new.example/"
	contains(t, u.host(fetch), refusal)

	u.settings(network + `other_hosts = "allow"`)
	server.untilPrinted("reloaded")
	contains(t, u.host(fetch), "hello")

	u.settings(network + `other_host = "block"`)
	server.untilPrinted("old rules stay")
	contains(t, u.host(fetch), "hello")
	_ = server.command.Process.Signal(syscall.SIGTERM)
	server.expect(0, "config.toml:4", "other_hosts")
}

func TestABrokenEditIsShownOverTheAgent(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	c := u.console("drawbar", "run", "--", "sh", "-c", "echo ready; read -r line")
	c.see("ready")
	u.settings("[network\n")
	c.answer("old rules stay", "1")
	c.see("\x1b[?1049l")
	c.until("it ended", func() bool { c.press("\r"); return strings.Contains(c.output.String(), "0 requests") })
}
