package terminal

import (
	"fmt"
	"strings"
)

const (
	saveCursor    = "\x1b7"
	restoreCursor = "\x1b8"
	hideCursor    = "\x1b[?25l"
	showCursor    = "\x1b[?25h"
	clearScreen   = "\x1b[H\x1b[2J"
	resetPen      = "\x1b[m"
	closeLink     = "\x1b]8;;" + st
	resetColours  = "\x1b]104" + st + "\x1b]105" + st + "\x1b]110" + st + "\x1b]111" + st + "\x1b]112" + st

	// plainDrawing does not depend on what we tracked, so it holds even if the
	// terminal has read the agent's output differently than we did.
	plainDrawing = "\x1b[?2026l\x1b[?69l\x1b[?6l\x1b[r\x1b[4l\x1b(B\x1b)B\x0f" + resetPen

	// At a prompt pastes are bracketed, and the mouse is reported because its
	// wheel would otherwise send arrow keys. A line that the terminal finds
	// wider than we do is cut, since its rest would start outside the margin.
	promptModesOn  = "\x1b[?2004h\x1b[?1000h\x1b[?1006h\x1b[?7l" + hideCursor
	promptModesOff = "\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[?7h" + showCursor
)

// cover returns what puts a blank, ordinary screen over the agent's.
func (s *state) cover() string {
	return st + s.undoSettings() + when(s.alt == 0, "\x1b[?1049h") + plainDrawing +
		when(s.link != "", closeLink) + promptModesOn + clearScreen
}

// uncover undoes cover. The terminal has kept the main screen itself, but the
// alternate one has to be painted again: painted is false if we cannot.
func (s *state) uncover() (sequence string, painted bool) {
	sequence = resetPen + clearScreen + promptModesOff
	if s.alt != 0 {
		picture, painted := s.screen.replay(&s.drawing)
		return sequence + picture + s.redoText() + s.redoSettings(), painted
	}
	// Margins move the cursor, so they go back before it does. They go back
	// again afterwards for terminals that keep a set for each screen.
	return sequence + s.redoMargins() + "\x1b[?1049l" + keepingCursor(s.redoMargins()) + s.redoText() + s.redoSettings(), true
}

// leave returns what makes the terminal fit for the user's shell. It is empty
// if the agent has left nothing behind.
func (s *state) leave() string {
	sequence := s.undoSettings()
	if s.alt != 0 {
		sequence += fmt.Sprintf("\x1b[?%dl", s.alt) + s.keyboard[0].undo()
	}
	margins := when(s.sideMargins, "\x1b[?69l") + when(s.rows != "", "\x1b[r")
	if s.origin { // restoring the cursor would switch it on again
		sequence += margins + "\x1b[?6l\x1b[9999H"
	} else {
		sequence += keepingCursor(margins)
	}
	return sequence + when(!s.pen.IsZero(), resetPen) + when(s.link != "", closeLink) +
		when(s.charsets != [2]string{} || s.shifted, "\x1b(B\x1b)B\x0f") +
		when(s.noWrap, "\x1b[?7h") + when(s.insert, "\x1b[4l")
}

// resume undoes leave, and reports as uncover does.
func (s *state) resume() (sequence string, painted bool) {
	if s.alt == 0 {
		return keepingCursor(s.redoMargins()) + s.redoText() + s.redoSettings(), true
	}
	picture, painted := s.screen.replay(&s.drawing)
	return s.keyboard[0].redo() + fmt.Sprintf("\x1b[?%dh", s.alt) + clearScreen + picture + s.redoText() + s.redoSettings(), painted
}

func (s *state) undoSettings() string {
	var b strings.Builder
	for _, mode := range s.modes {
		fmt.Fprintf(&b, "\x1b[?%dl", mode)
	}
	// Colours are reset only if the agent set one: the user's theme may be made of the same sequences.
	return b.String() + s.keyboard[min(s.alt, 1)].undo() + when(len(s.colours) > 0, resetColours) +
		when(s.keypad, "\x1b>") + when(s.newline, "\x1b[20l") + when(s.localEcho, "\x1b[12h") +
		when(s.otherKeys != "", "\x1b[>4m") + when(s.cursorShape != "", "\x1b[0 q") + when(s.hidden, showCursor)
}

func (s *state) redoSettings() string {
	var b strings.Builder
	for _, mode := range s.modes {
		fmt.Fprintf(&b, "\x1b[?%dh", mode)
	}
	return b.String() + s.keyboard[min(s.alt, 1)].redo() + strings.Join(s.colours, "") +
		when(s.keypad, "\x1b=") + when(s.newline, "\x1b[20h") + when(s.localEcho, "\x1b[12l") +
		s.otherKeys + s.cursorShape + when(s.hidden, hideCursor)
}

// redoMargins sends the cursor home, unless it is empty.
func (d *drawing) redoMargins() string {
	return d.rows + when(d.sideMargins, "\x1b[?69h") + d.columns + when(d.origin, "\x1b[?6h")
}

func (d *drawing) redoText() string {
	return when(!d.pen.IsZero(), d.pen.String()) + d.link + d.charsets[0] + d.charsets[1] +
		when(d.shifted, "\x0e") + when(d.noWrap, "\x1b[?7l") + when(d.insert, "\x1b[4h")
}

func (k keyboard) undo() string {
	return when(len(k.pushed) > 0, fmt.Sprintf("\x1b[<%du", len(k.pushed))) + when(k.base != 0, "\x1b[=0u")
}

func (k keyboard) redo() string {
	sequence := when(k.base != 0, fmt.Sprintf("\x1b[=%du", k.base))
	for _, flags := range k.pushed {
		sequence += fmt.Sprintf("\x1b[>%du", flags)
	}
	return sequence
}

func keepingCursor(sequence string) string {
	return when(sequence != "", saveCursor+sequence+restoreCursor)
}

func when(needed bool, sequence string) string {
	if needed {
		return sequence
	}
	return ""
}
