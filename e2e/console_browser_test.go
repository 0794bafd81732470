//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// startConsole returns `drawbar console`, the link that it printed, and its port.
func (u *user) startConsole() (p *process, link, port string) {
	u.Helper()
	p = u.start("drawbar", "console")
	p.untilPrinted("#token=")
	found := regexp.MustCompile(`http://127\.0\.0\.1:(\d+)/#token=\w+`).FindStringSubmatch(p.output.String())
	return p, found[0], found[1]
}

// A browser is a headless Chromium with one tab.
type browser struct {
	*user
	tab    context.Context
	logged transcript // errors, exceptions and breaches of the content security policy
}

func (u *user) browse(link string) *browser {
	u.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	u.Cleanup(cancel)
	// Debian's Chromium has a sandbox of its own only with a setuid helper.
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.WindowSize(1280, 800))...)
	u.Cleanup(cancel)
	b := &browser{user: u}
	b.tab, cancel = chromedp.NewContext(ctx)
	u.Cleanup(cancel)
	messages := chromedp.Console(b.tab)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			fmt.Fprintln(&b.logged, message)
		}
	}()
	b.do(chromedp.Navigate(link))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.tab, steps...); err != nil {
		b.Fatalf("%v\n%s", err, &b.logged)
	}
}

func (b *browser) evaluate(expression string) (string, error) {
	return chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+expression+")"))
}

// value returns a JavaScript expression's value as text.
func (b *browser) value(expression string) string {
	b.Helper()
	text, err := b.evaluate(expression)
	if err != nil {
		b.Fatalf("%s: %v\n%s", expression, err, &b.logged)
	}
	return text
}

// await asks again after an error too, since a page that is being left answers with one.
func (b *browser) await(expression, want string) {
	b.Helper()
	for deadline := time.Now().Add(patience / 4); ; time.Sleep(30 * time.Millisecond) {
		text, err := b.evaluate(expression)
		if err == nil && strings.Contains(text, want) {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("%s never had %q (last error: %v). The page shows:\n%s\n%s", expression, want, err, b.value("document.body.innerText"), &b.logged)
		}
	}
}

func (b *browser) see(texts ...string) {
	b.Helper()
	for _, text := range texts {
		b.await(`document.querySelector("main")?.innerText`, text)
	}
}

func (b *browser) has(selector string) {
	b.Helper()
	b.await(fmt.Sprintf("!!document.querySelector(%q)", selector), "true")
}

// click presses the mouse where the element is. What covers it would get the click.
func (b *browser) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.middleOf(selector)))
}

// slowClick runs a script while the button is down.
func (b *browser) slowClick(selector, script string) {
	b.Helper()
	x, y := b.middleOf(selector)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	b.value(script + ".then(() => { window.meanwhile = true; })")
	b.await("window.meanwhile", "true")
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func (b *browser) middleOf(selector string) (x, y float64) {
	b.Helper()
	b.has(selector)
	middle := b.value(fmt.Sprintf(`(element => {
		element.scrollIntoView({block: "nearest"});
		const at = element.getBoundingClientRect();
		return (at.x + at.width / 2) + " " + (at.y + at.height / 2);
	})(document.querySelector(%q))`, selector))
	if _, err := fmt.Sscan(middle, &x, &y); err != nil {
		b.Fatal(err)
	}
	return x, y
}

// clickNamed is a click as any test would make it, with no care for the moment.
func (b *browser) clickNamed(name string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.Search(fmt.Sprintf("//button[.=%q]", name))))
}

func (b *browser) press(keys string) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// tabTo presses Tab until the element has the focus.
func (b *browser) tabTo(selector string) {
	b.Helper()
	b.has(selector)
	for range 100 {
		if b.value(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true" {
			return
		}
		b.press("\t")
	}
	b.Fatalf("Tab never reached %s", selector)
}

// asks waits until a prompt about operation takes answers.
func (b *browser) asks(operation string) {
	b.Helper()
	b.await(`document.querySelector(".prompt:has(.choices button) .asked")?.innerText`, operation)
}

func (b *browser) loggedNothing() {
	b.Helper()
	if text := b.logged.String(); text != "" {
		b.Errorf("the browser logged:\n%s", text)
	}
}
