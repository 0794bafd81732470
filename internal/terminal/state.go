package terminal

import (
	"bytes"
	"slices"

	uv "github.com/charmbracelet/ultraviolet"
)

var (
	// reportingModes make the terminal send input that nobody typed: mouse,
	// focus, colour scheme and size.
	reportingModes = []int{9, 1000, 1001, 1002, 1003, 1004, 2031, 2048}
	// switchedModes are the other private modes that are off in an ordinary
	// terminal: cursor keys, reverse video, keypad, mouse encodings, bracketed
	// paste, synchronized output, application Esc and Windows key events.
	switchedModes = []int{1, 5, 66, 1005, 1006, 1015, 1016, 2004, 2026, 7727, 9001}
)

const (
	maxKeyboardStack = 64
	maxColours       = 1024
)

// state is what the agent has done to the terminal, as far as a prompt or the
// user's shell would notice. The zero value is an untouched terminal.
type state struct {
	drawing
	modes       []int // those switched on, oldest first: the last mouse mode wins
	keypad      bool
	newline     bool // LNM
	localEcho   bool // SRM
	otherKeys   string
	cursorShape string
	hidden      bool
	keyboard    [2]keyboard // main screen, alternate screen
	colours     []string    // the sequences that set them, oldest first

	alt    int // the mode that entered the alternate screen, or 0
	screen screen
}

// drawing is the state that decides where text lands and how it looks.
type drawing struct {
	pen                    uv.Style
	link                   string
	charsets               [2]string
	shifted                bool
	top                    int // of the scroll region, from 0
	rows, columns          string
	origin, noWrap, insert bool
	sideMargins            bool
}

// keyboard is one screen's stack of kitty keyboard flags.
type keyboard struct {
	base   int
	pushed []int
}

func (s *state) track(tok token, c *command) {
	switch {
	case tok.kind == controlString && tok.raw[1] == ']':
		s.trackOSC(tok) // some terminals obey an unfinished one
	case tok.kind == text:
		if out, in := bytes.LastIndexByte(tok.raw, 0x0e), bytes.LastIndexByte(tok.raw, 0x0f); out != in {
			s.shifted = out > in
		}
	case tok.end != whole:
		return
	case tok.kind == escape:
		s.trackEscape(tok.raw)
	case tok.kind == csi:
		s.trackCommand(tok.raw, c)
	}
	if s.alt != 0 {
		s.screen.record(tok, c, &s.drawing)
	}
}

func (s *state) trackEscape(raw []byte) {
	switch raw[1] {
	case '=', '>':
		s.keypad = raw[1] == '='
	case '(', ')':
		set := raw[1] - '('
		if s.charsets[set] = ""; raw[2] != 'B' {
			s.charsets[set] = string(raw)
		}
	case 'c': // not every terminal resets its colours with the rest
		s.screen.stop()
		*s = state{screen: s.screen, colours: s.colours}
	}
}

func (s *state) trackCommand(raw []byte, c *command) {
	switch c.name {
	case "m":
		uv.ReadStyle(c.params, &s.pen)
	case "?h", "?l", "?r":
		for i := range c.params {
			s.setMode(c.arg(i), c.name)
		}
	case "h", "l":
		on := c.name == "h"
		if c.has(4) {
			s.insert = on
		}
		if c.has(12) {
			s.localEcho = !on
		}
		if c.has(20) {
			s.newline = on
		}
	case "r":
		s.top = max(c.arg(0)-1, 0)
		s.rows = keepIf(s.top > 0 || c.arg(1) > 0 && c.arg(1) < s.screen.size.rows, raw)
	case "s":
		s.columns = keepIf(s.sideMargins, raw)
	case " q":
		s.cursorShape = keepIf(c.arg(0) != 0, raw)
	case ">m":
		if c.arg(0) == 4 || len(c.params) == 0 {
			s.otherKeys = keepIf(c.arg(1) != 0, raw)
		}
	case ">u", "<u", "=u":
		s.keyboard[min(s.alt, 1)].track(c)
	case "!p":
		s.drawing, s.hidden, s.keypad = drawing{}, false, false
		s.setMode(1, "?l")
	}
}

func keepIf(keep bool, raw []byte) string {
	if keep {
		return string(raw)
	}
	return ""
}

// setMode takes the restoring of a saved mode ("?r") as a return to its default.
func (s *state) setMode(mode int, name string) {
	on, off := name == "?h", name == "?l"
	switch mode {
	case 6:
		s.origin = on
	case 7:
		s.noWrap = off
	case 25:
		s.hidden = off
	case 69:
		if s.sideMargins = on; !on {
			s.columns = ""
		}
	case 47, 1047, 1049:
		if !on {
			s.alt = 0
			s.screen.stop()
		} else if s.alt == 0 {
			s.alt = mode
			s.screen.start(&s.drawing)
		}
	default:
		s.modes = slices.DeleteFunc(s.modes, func(m int) bool { return m == mode })
		if on && (slices.Contains(reportingModes, mode) || slices.Contains(switchedModes, mode)) {
			s.modes = append(s.modes, mode)
		}
	}
}

func (s *state) trackOSC(tok token) {
	number, args := splitOSC(tok)
	switch {
	case number == 8:
		_, address, _ := bytes.Cut(args, []byte(";"))
		s.link = keepIf(len(address) > 0 && tok.end == whole, tok.raw)
	case changesColour(number, args):
		if number > 100 && number < 200 && len(s.colours) == 0 {
			return // a reset with nothing to undo
		}
		sequence := "\x1b]" + string(payload(tok)) + st
		if len(sequence) > maxSequence {
			sequence = "" // undone with the rest, but too long to keep
		}
		s.colours = append(slices.DeleteFunc(s.colours, func(c string) bool { return c == sequence }), sequence)
		s.colours = s.colours[max(0, len(s.colours)-maxColours):]
	}
}

func changesColour(number int, args []byte) bool {
	switch number {
	case 4, 5, 10, 11, 12, 21:
		questions, fields := 0, 0
		for field := range bytes.SplitSeq(args, []byte(";")) {
			if fields++; string(field) == "?" {
				questions++
			}
		}
		if number == 4 || number == 5 { // pairs of index and colour
			questions *= 2
		}
		return questions != fields
	case 104, 105, 110, 111, 112:
		return true
	case 1337:
		return bytes.HasPrefix(args, []byte("SetColors"))
	}
	return false
}

func (k *keyboard) track(c *command) {
	switch c.name {
	case ">u":
		k.pushed = append(k.pushed, c.arg(0))
		k.pushed = k.pushed[max(0, len(k.pushed)-maxKeyboardStack):]
	case "<u":
		k.pushed = k.pushed[:max(0, len(k.pushed)-max(c.arg(0), 1))]
	case "=u":
		flags := &k.base
		if len(k.pushed) > 0 {
			flags = &k.pushed[len(k.pushed)-1]
		}
		switch c.arg(1) {
		case 2:
			*flags |= c.arg(0)
		case 3:
			*flags &^= c.arg(0)
		default:
			*flags = c.arg(0)
		}
	}
}

func (s *state) reporting() bool {
	return slices.ContainsFunc(s.modes, func(mode int) bool { return slices.Contains(reportingModes, mode) })
}
