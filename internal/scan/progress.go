package scan

import (
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/x/ansi"

	"drawbar/internal/plain"
)

const (
	redrawEvery = 100 * time.Millisecond
	eraseLine   = "\r" + ansi.EraseLineRight
)

// progress is one line on a terminal, which gives way to the report. With no terminal it does nothing.
type progress struct {
	terminal    io.Writer
	width       int
	done, total int
	redraw      <-chan time.Time // nil until the first drawing
	visible     bool
}

// await returns the result of a file, and shows its name if a redraw is due meanwhile.
func (p *progress) await(file pending) result {
	if p.terminal != nil && p.redraw == nil {
		p.redraw = time.Tick(redrawEvery)
		p.draw(file.path)
	}
	for {
		select {
		case r := <-file.result:
			p.done++
			return r
		case <-p.redraw:
			p.draw(file.path)
		}
	}
}

func (p *progress) draw(path string) {
	line := fmt.Sprintf("scanning %d of %d: %s", p.done+1, p.total, plain.Line(path))
	// A line that wraps cannot be erased.
	fmt.Fprint(p.terminal, eraseLine, ansi.Truncate(line, p.width-1, "…"))
	p.visible = true
}

func (p *progress) erase() {
	if p.visible {
		fmt.Fprint(p.terminal, eraseLine)
		p.visible = false
	}
}
