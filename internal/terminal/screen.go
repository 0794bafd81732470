package terminal

import (
	"context"
	"fmt"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"

	"drawbar/internal/plain"
)

type size struct{ rows, columns int }

const (
	batchSize  = 32 << 10
	maxBatches = 64
	replayWait = time.Second
)

// A screen is a model of the agent's alternate screen, which a prompt has to
// overwrite. An emulator is far slower than the relay, so it runs on the side,
// and is given up if it falls behind or fails. The next clearing of the screen
// starts a new one.
type screen struct {
	size    size
	batch   []byte
	work    chan func(*vt.Emulator) // nil until the first batch
	cancel  context.CancelFunc
	failed  <-chan struct{}
	running bool
}

func (s *screen) start(d *drawing) {
	s.stop()
	s.running = true
	s.batch = []byte("\x1b[?1049h" + d.redoMargins() + d.redoText())
}

func (s *screen) stop() {
	if s.cancel != nil {
		s.cancel()
	}
	*s = screen{size: s.size}
}

// record gives the model what draws. Queries stay out: it would block on its reply.
func (s *screen) record(tok token, c *command, d *drawing) {
	if !s.running {
		if tok.kind == csi && c.name == "J" && c.arg(0) == 2 {
			s.start(d)
		}
		return
	}
	switch tok.kind {
	case text:
		s.batch = append(s.batch, tok.raw...)
	case escape:
		if tok.raw[1] == 'E' { // unknown to the emulator
			tok.raw = []byte("\r\n")
		}
		s.batch = append(s.batch, tok.raw...)
	case csi:
		s.recordCommand(tok.raw, c)
	case controlString:
		if number, _ := splitOSC(tok); tok.raw[1] == ']' && number == 8 && tok.end == whole {
			s.batch = append(s.batch, tok.raw...)
		}
	}
	if len(s.batch) >= batchSize {
		s.send(func(*vt.Emulator) {})
	}
}

func (s *screen) recordCommand(raw []byte, c *command) {
	switch name := c.name; {
	case name == "m" || name == "H" || name == "f" || name == "K" || name == "g" || name == "s":
		s.batch = append(s.batch, raw...)
	case name == "J" && c.arg(0) < 3:
		s.batch = append(s.batch, raw...)
	case name == "u":
		s.batch = append(s.batch, restoreCursor...)
	case name == "r":
		s.batch = fmt.Appendf(s.batch, "\x1b[%d;%dr", c.arg(0), min(c.arg(1), s.size.rows))
	case len(name) == 1 && oneOf(name[0], "@ABCDEFGILMPSTXZ`abde"): // a count, which must not become a long loop
		s.batch = fmt.Appendf(s.batch, "\x1b[%d%s", min(max(c.arg(0), 1), max(s.size.rows, s.size.columns)), name)
	case name == "?h" || name == "?l":
		for _, mode := range []int{6, 7, 69} {
			if c.has(mode) {
				s.batch = fmt.Appendf(s.batch, "\x1b[?%d%s", mode, name[1:])
			}
		}
	}
}

func (s *screen) resize(to size) {
	if s.running && to != s.size {
		s.send(func(e *vt.Emulator) { e.Resize(to.columns, to.rows) })
	}
	s.size = to
}

// send has the emulator take in the batch and then run next.
func (s *screen) send(next func(*vt.Emulator)) {
	if s.work == nil {
		ctx, cancel := context.WithCancel(context.Background())
		s.work, s.cancel, s.failed = make(chan func(*vt.Emulator), maxBatches), cancel, ctx.Done()
		go emulate(ctx, cancel, s.size, s.work)
	}
	batch := s.batch
	s.batch = nil
	select {
	case s.work <- func(e *vt.Emulator) { _, _ = e.Write(batch); next(e) }:
	default:
		s.stop()
	}
}

func emulate(ctx context.Context, cancel context.CancelFunc, at size, work <-chan func(*vt.Emulator)) {
	defer cancel()
	defer func() { _ = recover() }() // the agent chooses the input, and must not end the run with it
	e := vt.NewEmulator(at.columns, at.rows)
	for ctx.Err() == nil {
		select {
		case do := <-work:
			do(e)
		case <-ctx.Done():
		}
	}
}

// replay returns what paints a cleared screen, sets the margins and places the cursor.
func (s *screen) replay(d *drawing) (sequence string, painted bool) {
	result := make(chan string, 1)
	margins, top := d.redoMargins(), 0
	if d.origin {
		top = d.top
	}
	if s.running {
		s.send(func(e *vt.Emulator) {
			cursor := e.CursorPosition()
			result <- paint(e) + margins + moveTo(max(cursor.Y-top, 0), cursor.X)
		})
	}
	if s.running {
		select {
		case sequence = <-result:
			return sequence, true
		case <-s.failed:
		case <-time.After(replayWait):
		}
	}
	s.stop()
	return margins, false
}

func paint(e *vt.Emulator) string {
	var b strings.Builder
	var pen uv.Style
	var link uv.Link
	for y := range e.Height() {
		placed := false
		for x := range e.Width() {
			cell := e.CellAt(x, y)
			if cell == nil || cell.Width == 0 || cell.Equal(&uv.EmptyCell) {
				placed = false
				continue
			}
			if !placed {
				b.WriteString(moveTo(y, x))
			}
			if !cell.Style.Equal(&pen) {
				pen = cell.Style
				b.WriteString(resetPen + pen.String())
			}
			if cell.Link != link {
				link = cell.Link
				b.WriteString("\x1b]8;" + plain.Line(link.Params) + ";" + plain.Line(link.URL) + st)
			}
			b.WriteString(cell.Content)
			placed = len(cell.Content) == 1 // terminals disagree on the width of the rest
		}
	}
	return b.String() + resetPen + when(!link.IsZero(), closeLink)
}

func moveTo(row, column int) string { return fmt.Sprintf("\x1b[%d;%dH", row+1, column+1) }
