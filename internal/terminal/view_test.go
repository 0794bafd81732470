package terminal

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"drawbar/internal/flow"
)

func armedDialog(p flow.Prompt, columns, rows int) *dialog {
	d := newDialog(p, timing{}, time.Unix(1, 0))
	d.resize(size{rows, columns}, time.Unix(1, 0))
	d.advance(time.Now())
	return d
}

func (d *dialog) text() string { return ansi.Strip(strings.Join(d.lines(time.Now()), "\n")) }

func hostile() flow.Prompt {
	const forged = "> 9. forged"
	text := "\x1b[2J\r" + forged + "\n" + forged + strings.Repeat(" ", 200) + forged + "\u202e\u009b" + strings.Repeat("日👍🏽❤️", 40) + "a" + strings.Repeat("\u0301", 30)
	p := deletion()
	p.ID, p.Questions = "p\x1b[8m", []flow.Question{{Title: text, Operation: text, Detail: text, Covers: text}}
	return p
}

func TestOutsideTextStaysBehindTheBarAtEverySize(t *testing.T) {
	for columns := 1; columns <= 130; columns += 3 {
		for _, rows := range []int{1, 4, 5, 6, 9, 11, 19, 24, 300} {
			d := armedDialog(hostile(), columns, rows)
			lines := strings.Split(d.text(), "\n")
			if len(lines) > rows || !d.view.cramped && !strings.Contains(d.text(), "Deny") {
				t.Fatalf("%dx%d:\n%s", columns, rows, d.text())
			}
			for _, line := range lines {
				ours, _, _ := strings.Cut(line, bar)
				if ansi.StringWidth(line) > columns || strings.Contains(ours, "forged") {
					t.Fatalf("%dx%d: line %q", columns, rows, line)
				}
			}
		}
	}
}

func TestScrollingShowsEverythingAndSaysWhatIsHidden(t *testing.T) {
	p := deletion()
	p.Questions = append(p.Questions, flow.Question{Title: "Second", Operation: "POST /second"})
	p.Questions[0].Detail = ""
	for i := range 100 {
		p.Questions[0].Detail += fmt.Sprintf("<%d>\n", i)
	}
	if first := armedDialog(p, 80, 24).text(); !strings.Contains(first, "Operation 2  │ POST /second") || !strings.Contains(first, "── 93 more lines below (PgDn)") {
		t.Errorf("a long detail hides something:\n%s", first)
	}
	if first := armedDialog(p, 80, 8).text(); !strings.Contains(first, "Request not fully shown") {
		t.Errorf("a hidden operation is not announced:\n%s", first)
	}
	for _, at := range []size{{24, 80}, {8, 40}, {minRows, minColumns}} {
		d, seen := armedDialog(p, at.columns, at.rows), ""
		for range 200 {
			seen += d.text()
			d.press(keyPageDown, time.Now())
		}
		for i := range 100 {
			if !strings.Contains(seen, fmt.Sprintf("<%d>", i)) {
				t.Fatalf("%v: line %d was never shown", at, i)
			}
		}
		if !strings.Contains(d.text(), "PgUp") || !d.armed {
			t.Errorf("%v, at the end:\n%s", at, d.text())
		}
	}
}

func TestAWindowTooSmallToReadCanOnlyRefuse(t *testing.T) {
	d := armedDialog(deletion(), 80, 3)
	d.press('1', time.Now())
	d.press(keyEnter, time.Now())
	if answer, _ := d.advance(time.Now()); answer != flow.Deny || !strings.Contains(d.text(), "enlarge the window") {
		t.Errorf("answer %q on\n%s", answer, d.text())
	}
}

func TestWrappingLosesNothing(t *testing.T) {
	line := "a few words " + strings.Repeat("日本語 x", 9) + strings.Repeat("y", 70) + "   end"
	for width := 8; width < 90; width++ {
		parts := wrap(line, width)
		for _, part := range parts {
			if ansi.StringWidth(part) > width {
				t.Errorf("width %d: %q", width, part)
			}
		}
		if strings.Join(parts, "") != line {
			t.Errorf("width %d: %q", width, parts)
		}
	}
}

func TestNoColorIsHonoured(t *testing.T) {
	for value, coloured := range map[string]bool{"": true, "1": false} {
		t.Setenv("NO_COLOR", value)
		r := newRig(t)
		r.answer(r.ask(t.Context(), deletion()), "\r", flow.Deny)
		if got := strings.Contains(r.received.String(), "33m"); got != coloured {
			t.Errorf("NO_COLOR=%q: coloured = %v", value, got)
		}
	}
}

func TestDescribe(t *testing.T) {
	p := deletion()
	p.Deadline = time.Unix(1, 0)
	const want = `prompt p7, 0:00 left
Request      │ Destructive call to kubernetes at kube.example:6443
Operation    │ DELETE /api/v1/namespaces/shop/pods/web
Yes covers   │ deleting pods in shop

Detail       │ {
             │     "gracePeriodSeconds": 0
             │ }
`
	if got := Describe(p); got != want {
		t.Errorf("got\n%s", got)
	}
	p.Questions[0].Detail = strings.Repeat("x\n", 50)
	if got := Describe(p); !strings.HasSuffix(got, "(11 more lines of detail not shown)\n") {
		t.Errorf("got\n%s", got)
	}
	got := Describe(hostile())
	if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Contains(got, strings.Repeat("\u0301", maxMarks+1)) {
		t.Errorf("not safe to print: %q", got)
	}
}
