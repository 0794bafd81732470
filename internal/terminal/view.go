package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"drawbar/internal/plain"
)

const (
	minColumns = 24
	minRows    = 5
	minBody    = 4 // rows for the questions, before the choices shrink to one
	wheelRows  = 3
)

// A view is a dialog's place on the screen.
type view struct {
	size    size
	colour  bool
	cramped bool

	rows    []row
	summary int // how many of them come before the details
	offset  int
	page    int
	shown   []string
}

func (d *dialog) resize(to size, now time.Time) {
	v := &d.view
	v.size, v.shown = to, nil
	if v.cramped = to.columns < minColumns || to.rows < minRows; v.cramped {
		d.disarm(now)
		return
	}
	// The last column stays empty: terminals differ on what follows a full line.
	summary, details := layOut(d.prompt, to.columns-1)
	v.rows, v.summary = slices.Concat(summary, details), len(summary)
}

// scroll reports whether k is a key that scrolls.
func (v *view) scroll(k key) bool {
	step, ok := map[key]int{
		keyPageUp: -v.page, keyPageDown: v.page, keyHome: -len(v.rows), keyEnd: len(v.rows),
		keyWheelUp: -min(wheelRows, v.page), keyWheelDown: min(wheelRows, v.page),
	}[k]
	v.offset = max(min(v.offset+step, len(v.rows)-v.page), 0)
	return ok
}

// draw returns what brings the screen up to date.
func (d *dialog) draw(now time.Time) string {
	v, lines := &d.view, d.lines(now)
	var b strings.Builder
	if len(lines) != len(v.shown) {
		b.WriteString(clearScreen)
		v.shown = make([]string, len(lines))
	}
	for i, line := range lines {
		if line != v.shown[i] {
			b.WriteString(moveTo(i, 0) + "\x1b[2K" + line)
		}
	}
	v.shown = lines
	return b.String()
}

func (d *dialog) lines(now time.Time) []string {
	v := &d.view
	if v.cramped {
		lines := wrap("Drawbar: enlarge the window to answer. Esc refuses.", max(v.size.columns-1, 1))
		return lines[:min(len(lines), v.size.rows)]
	}
	const frameRows = 3 // heading, rule and hint
	choices := d.choiceLines(v.size.rows-frameRows-len(d.prompt.Choices) < min(minBody, len(v.rows)))
	room := v.size.rows - frameRows - len(choices)
	gap := []string{}
	if room >= len(v.rows)+3 || room >= 12 {
		gap, room = []string{""}, room-3
	}
	v.page = min(room, len(v.rows))
	v.scroll(keyNothing)

	var body []string
	for _, r := range v.rows[v.offset : v.offset+v.page] {
		body = append(body, v.style(r.label, "", "33")+v.style(r.text, when(r.strong, "1"), ""))
	}
	about := caption(d.prompt, now)
	heading := v.fit(" Drawbar needs your approval: "+about, " Drawbar: "+about, "Drawbar"+strings.TrimPrefix(about, "prompt"))
	heading += strings.Repeat(" ", v.size.columns-1-ansi.StringWidth(heading))
	return slices.Concat([]string{v.style(heading, "1;7", "33")}, gap, body, gap, []string{v.rule()}, choices, gap, []string{d.hint()})
}

// rule ends the outside text, and announces whatever of it is off screen.
func (v *view) rule() string {
	below, what := len(v.rows)-v.offset-v.page, ""
	if v.offset+v.page < v.summary {
		what = "Request not fully shown: "
	}
	var notice string
	switch {
	case below > 0 && v.offset > 0:
		notice = v.fit(fmt.Sprintf("── %s%s below, %d above (PgDn, PgUp) ", what, moreLines(below), v.offset), fmt.Sprintf("%d below, %d above ", below, v.offset))
	case below > 0:
		notice = v.fit(fmt.Sprintf("── %s%s below (PgDn) ", what, moreLines(below)), moreLines(below)+": PgDn ")
	case v.offset > 0:
		notice = v.fit(fmt.Sprintf("── %s above (PgUp) ", moreLines(v.offset)), moreLines(v.offset)+": PgUp ")
	}
	return v.style(notice, "1", "33") + v.style(strings.Repeat("─", v.size.columns-1-ansi.StringWidth(notice)), "", "33")
}

func (d *dialog) choiceLines(onlySelected bool) []string {
	var lines []string
	for i, choice := range d.prompt.Choices {
		label := plain.Line(choice.Label)
		switch {
		case i == d.selected && onlySelected:
			lines = append(lines, d.view.style(d.view.fit(fmt.Sprintf("> %d/%d %s", i+1, len(d.prompt.Choices), label)), "1", ""))
		case i == d.selected:
			lines = append(lines, d.view.style(d.view.fit(fmt.Sprintf("> %d. %s", i+1, label)), when(d.armed, "1;7"), ""))
		case !onlySelected:
			lines = append(lines, d.view.fit(fmt.Sprintf("  %d. %s", i+1, label)))
		}
	}
	return lines
}

func (d *dialog) hint() string {
	if !d.armed {
		return d.view.fit("Keys are ignored until you stop typing...", "Wait...")
	}
	return d.view.fit("Choose with a number or the arrows, then Enter. Esc refuses.", "Number, Enter. Esc refuses.", "Number, Enter; or Esc")
}

// fit returns the first wording that fits on a line, or else the last one cut.
func (v *view) fit(wordings ...string) string {
	for _, w := range wordings {
		if ansi.StringWidth(w) < v.size.columns {
			return w
		}
	}
	return ansi.Truncate(wordings[len(wordings)-1], v.size.columns-1, "…")
}

func (v *view) style(s, attributes, colour string) string {
	sgr := strings.Trim(attributes+";"+when(v.colour, colour), ";")
	if s == "" || sgr == "" {
		return s
	}
	return "\x1b[" + sgr + "m" + s + resetPen
}
