package terminal

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/mattn/go-runewidth"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const (
	bar         = "│ " // starts every line of outside text, and none of ours
	labelWidth  = 13
	narrowWidth = 50 // below this, labels get lines of their own
	maxMarks    = 4  // on one letter; a pile of them can cover the lines around it

	describeWidth  = 80
	describeDetail = 40
)

// Describe returns p as lines of plain text that are safe to print, each ending
// in a newline. A long detail is cut, and says so.
func Describe(p flow.Prompt) string {
	var b strings.Builder
	fmt.Fprintln(&b, caption(p, time.Now()))
	summary, details := layOut(p, describeWidth)
	for _, r := range append(summary, details[:min(len(details), describeDetail)]...) {
		fmt.Fprintln(&b, r.label+r.text)
	}
	if hidden := len(details) - describeDetail; hidden > 0 {
		fmt.Fprintf(&b, "(%s of detail not shown)\n", moreLines(hidden))
	}
	return b.String()
}

func caption(p flow.Prompt, now time.Time) string {
	id := "prompt " + plain.Line(p.ID)
	if p.Deadline.IsZero() {
		return id
	}
	seconds := int(max(p.Deadline.Sub(now)+time.Second-1, 0) / time.Second)
	return fmt.Sprintf("%s, %d:%02d left", id, seconds/60, seconds%60)
}

func moreLines(n int) string { return plain.Count(n, "more line") }

// A row is one line of a prompt's questions: our words, then outside text.
type row struct {
	label, text string
	strong      bool
}

// layOut puts every detail after every operation, so that a long one hides no other question.
func layOut(p flow.Prompt, width int) (summary, details []row) {
	for i, q := range p.Questions {
		number := when(len(p.Questions) > 1, fmt.Sprint(" ", i+1))
		if i > 0 {
			summary = append(summary, row{})
		}
		summary = append(summary, field("Request"+number, []string{plain.Line(q.Title)}, width, false)...)
		summary = append(summary, field("Operation"+number, plain.Lines(q.Operation), width, true)...)
		summary = append(summary, field("Yes covers", plain.Lines(q.Covers), width, false)...)
		if q.Detail != "" {
			details = append(append(details, row{}), field("Detail"+number, plain.Lines(q.Detail), width, false)...)
		}
	}
	return summary, details
}

func field(label string, lines []string, width int, strong bool) []row {
	var rows []row
	indent := labelWidth
	if width < narrowWidth && len(lines) > 0 {
		rows, label, indent = []row{{label: label}}, "", 0
	}
	for _, line := range lines {
		for _, part := range wrap(thinMarks(line), width-indent-2) {
			rows = append(rows, row{fmt.Sprintf("%-*.*s", indent, indent, label), bar + part, strong})
			label = ""
		}
	}
	return rows
}

// runeWidth is the larger of two opinions. Counted by rune, no cluster comes
// out narrower than a terminal draws it.
func runeWidth(r rune) int {
	if r <= '~' {
		return 1
	}
	return max(runewidth.RuneWidth(r), ansi.StringWidth(string(r)))
}

func thinMarks(line string) string {
	var b strings.Builder
	marks := 0
	for _, r := range line {
		if marks++; runeWidth(r) > 0 {
			marks = 0
		}
		if marks > maxMarks {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// wrap breaks line after a space where one is near, and drops nothing.
func wrap(line string, width int) []string {
	var parts []string
	start, used := 0, 0
	space, usedAtSpace := 0, 0
	for i, r := range line {
		w := runeWidth(r)
		if used+w > width && i > start {
			if space <= start || usedAtSpace <= width/2 {
				space, usedAtSpace = i, used
			}
			parts = append(parts, line[start:space])
			start, used = space, used-usedAtSpace
		}
		if used += w; r == ' ' {
			space, usedAtSpace = i+1, used
		}
	}
	return append(parts, line[start:])
}
