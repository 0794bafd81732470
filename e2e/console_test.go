//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
)

// postLoop opens an issue for each line typed, with the line as its repository.
const postLoop = `echo ready; while read -r line; do curl -sS -d '{}' https://api.github.com/repos/acme/$line/issues; echo "posted $line"; done`

// poster starts postLoop on a terminal, and returns what reaches GitHub.
func (u *user) poster() (*console, *transcript) {
	arrived := new(transcript)
	u.settings("[flow]\nrule_of_two = \"off\"\n" + u.serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(arrived, r.URL.Path)
	}), "api.github.com"))
	c := u.console("drawbar", "run", "--", "sh", "-c", postLoop)
	c.see("ready")
	return c, arrived
}

func TestInTheConsoleAHeldRequestIsApprovedDeniedOrLostToTheTerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server, link, _ := u.startConsole()
	b := u.browse(link)
	b.see("Nothing is waiting")
	lacks(t, b.value("location.href + document.cookie"), "token")
	c, arrived := u.poster()

	c.press("one\r")
	server.untilPrinted("a prompt waits, but no desktop notification could be shown")
	lacks(t, arrived.String(), "one")
	b.clickNamed("Allow once")
	c.see("posted one")

	c.press("two\r")
	b.clickNamed("Deny")
	contains(t, c.see("posted two"), refusal)

	c.press("three\r")
	b.asks("acme/three")
	c.answer("acme/three", deny)
	b.see("It was answered elsewhere")
	b.do(chromedp.Evaluate[chromedp.Void](`document.querySelector('[data-answer="once"]')?.click()`))
	c.see("posted three")

	if got := arrived.String(); got != "/repos/acme/one/issues\n" {
		t.Errorf("GitHub got %q", got)
	}
	b.click(`nav [href="#/log"]`)
	b.see("in the console", "at the terminal")
	contains(t, u.host("drawbar trace --json"), `"approved_via":"console"`, `"denied_via":"console"`, `"denied_via":"terminal"`)
	b.loggedNothing()

	_ = server.command.Process.Signal(syscall.SIGSTOP)
	b.see("The console has stopped")
	_ = server.command.Process.Signal(syscall.SIGCONT)
	b.see("in the console")
	_ = server.command.Process.Signal(syscall.SIGINT)
	server.expect(0)
	b.see("The console has stopped")
	_, fresh, _ := u.startConsole()
	b.do(chromedp.Navigate(fresh[:len(fresh)-1]))
	b.see("This page needs the console's link")
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("location.href = %q", fresh)))
	b.see("Nothing is waiting")
}

func TestByKeyboardAloneAGrantIsGivenAndRevokedAndAModeIsChanged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("~/bin/xdg-open", "#!/bin/sh\necho \"$@\" > ~/opening && mv ~/opening ~/opened\n")
	u.host("chmod +x ~/bin/xdg-open")
	server := u.console("sh", "-c", `DISPLAY=:9 PATH=~/bin:$PATH exec drawbar console`)
	server.until("it opened a browser", func() bool { return strings.Contains(u.host("ls ~"), "opened") })
	launcher := strings.TrimSpace(u.read("~/opened"))
	lacks(t, launcher, "token")
	contains(t, u.host("stat -c %a "+launcher), "600")
	b := u.browse("file://" + launcher)
	c, arrived := u.poster()

	c.press("shop\r")
	b.asks("acme/shop")
	b.press("3\r")
	c.see("posted shop")
	c.press("shop\r")
	c.see("posted shop")

	b.press("gg")
	b.see("The rest of the run")
	b.press("j\r")
	b.see("Revoked")
	contains(t, u.host("drawbar grants"), "no grants")
	b.press("ga")
	c.press("shop\r")
	b.asks("acme/shop")
	b.press("d\r")
	contains(t, c.see("posted shop"), refusal)

	b.press("gw")
	b.see("~/src/shop", "No host is known")
	b.press("j\r")
	b.has(`.heading h2 .outside`)
	b.tabTo(`[data-id="guardrails.github=read-only"]`)
	b.press(" ")
	b.see("Saved: GitHub")
	contains(t, b.value("document.activeElement.ariaPressed"), "true")
	contains(t, u.read("~/.config/drawbar/config.toml"), "[workspace.", `github = "read-only"`)
	c.until("it reloaded", func() bool { return strings.Contains(u.host("drawbar log"), "reloaded") })
	c.press("other\r")
	contains(t, c.see("posted other"), "read-only", refusal)
	if got := arrived.String(); got != strings.Repeat("/repos/acme/shop/issues\n", 2) {
		t.Errorf("GitHub got %q", got)
	}

	b.press("gl")
	b.see("acme/other")
	b.press("/nowhere.example\r")
	b.see("No event matches")
	b.loggedNothing()
}

func TestKeysMeantForOnePromptDoNotAnswerTheNext(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settings(u.serve(says("hello"), "one.example", "two.example"))
	_, link, _ := u.startConsole()
	b := u.browse(link)
	p := u.inside(`curl -sS https://one.example/ & until [ -e go ]; do sleep 0.1; done; curl -sS https://two.example/; wait`)
	b.asks("one.example")
	const place = `JSON.stringify(document.querySelector('[data-answer="once"]').getBoundingClientRect())`
	before := b.value(place)
	u.write("go", "")
	b.see("two.example")
	if b.asks("one.example"); b.value(place) != before {
		t.Errorf("a second prompt moved the button from %s to %s", before, b.value(place))
	}

	// The page itself hammers the keys, so that a slow test cannot leave a quiet moment.
	b.value(`window.hammer = setInterval(() => {
		document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "1", bubbles: true}));
		if (document.activeElement.matches("[data-answer]")) document.activeElement.click();
		if (document.querySelector(".asked")?.innerText.includes("two.example")) window.hits = (window.hits ?? 0) + 1;
	}, 50)`)
	b.await("window.hits > 30", "true")
	b.value("clearInterval(window.hammer)")
	contains(t, u.host("drawbar approvals"), "two.example")
	b.asks("two.example")
	b.press("d\r")
	p.untilPrinted("a person denied it")
	contains(t, p.output.String(), "hello")
}

func TestATimelineIsPagedFollowedAndFiltered(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settings(u.serve(says("hello"), "docs.example") + `allow = ["docs.example"]`)
	_, link, _ := u.startConsole()
	p := u.inside(`curl -s 'https://docs.example/page[1-120]'; echo fetched; until [ -e go ]; do sleep 0.1; done; curl -s https://docs.example/last`)
	b := u.browse(link)
	p.untilPrinted("fetched")
	b.click(`nav [href="#/runs"]`)
	b.slowClick(".runs a", `import("/lib/dom.js").then(dom => dom.redraw(document.querySelector(".runs"), "other", () => "Replaced"))`)
	b.see("Live", "120 requests")
	b.click(`.tabs a[href$="/timeline"]`)
	const rows = `"<" + document.querySelectorAll(".event").length + ">"`
	b.await(rows, "<100>")
	b.click(".more")
	b.see("page120")
	u.write("go", "")
	b.see("docs.example/last", "with status 0", "Ended")
	b.await(rows, fmt.Sprintf("<%d>", strings.Count(u.host("drawbar trace --json"), "\n")))
	b.do(chromedp.SendKeys(chromedp.CSS(`[name="request"]`), "7\r"))
	b.await(rows, "<1>")
	b.do(chromedp.Reload())
	b.see("docs.example/page7")
	b.await(rows, "<1>")
	b.loggedNothing()
}
