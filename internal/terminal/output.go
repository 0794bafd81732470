package terminal

import (
	"bytes"
	"slices"
)

// output prepares the agent's bytes for the real terminal and notes what they
// do to it. It releases whole tokens only, so a prompt never starts in the
// middle of one.
type output struct {
	scanner scanner
	command command
	state   state

	listening bool // replies would come to us, and not to a shell or a pager
	asked     bool // a reply or a report may be on its way
	askedDA   int  // device attribute queries passed on; the caller takes the count
	dangling  bool // the last token passed on was unfinished
	tmux      bool // the terminal is tmux
	wrapped   bool // in a sequence that tmux passes on or drops, but does not answer
	ready     []byte
}

// filter returns what to write for data. The result lasts until the next call.
func (o *output) filter(data []byte) []byte {
	o.ready = o.ready[:0]
	o.scanner.feed(data, o.pass)
	return o.ready
}

// flush is filter for the end of the output.
func (o *output) flush() []byte {
	o.ready = o.ready[:0]
	o.scanner.finish(broken, o.pass)
	if o.dangling {
		o.ready = append(o.ready, st...)
	}
	return o.ready
}

func (o *output) pass(tok token) {
	if tok.kind == text || tok.kind == controlString {
		blankControls(tok.raw)
	}
	if tok.kind == csi {
		o.command.parse(tok.raw)
	}
	query := isQuery(tok, &o.command)
	broken := tok.kind != text && tok.end == broken
	if broken || irreversible(tok, &o.command) || query && !o.listening {
		// With nothing in its place, the tokens on either side could join into a new one.
		o.ready, o.dangling, o.wrapped = append(o.ready, st...), false, false
		return
	}
	o.ready, o.dangling = append(o.ready, tok.raw...), tok.end == interrupted
	o.countDA(tok)
	o.state.track(tok, &o.command)
	o.asked = o.asked || query || tok.kind == csi && o.command.name == "?h" && slices.ContainsFunc(reportingModes, o.command.has)
}

func (o *output) countDA(tok token) {
	switch {
	case tok.kind == text:
	case bytes.HasSuffix(tok.raw, []byte(st)):
		o.wrapped = false
	case o.tmux && bytes.HasPrefix(tok.raw, []byte("\x1bPtmux;")):
		o.wrapped = true
	case o.wrapped:
	case tok.kind == csi && o.command.name == "c" && o.command.arg(0) == 0, string(tok.raw) == "\x1bZ":
		o.askedDA++
	}
}

// blankControls turns into NUL, which terminals ignore, two things. ENQ: its
// answer is bare text that no parser can tell from typing. And the C1 controls:
// a second spelling of every sequence, which only some terminals obey.
func blankControls(raw []byte) {
	const enq = 0x05
	if bytes.IndexByte(raw, enq) < 0 && bytes.IndexByte(raw, 0xc2) < 0 {
		return
	}
	for i, b := range raw {
		if b == enq {
			raw[i] = 0
		} else if b == 0xc2 && i+1 < len(raw) && raw[i+1] >= 0x80 && raw[i+1] <= 0x9f {
			raw[i], raw[i+1] = 0, 0
		}
	}
}

// irreversible reports whether tok changes what the keys send or how the
// terminal reads us, in a way that a prompt could not safely undo.
func irreversible(tok token, c *command) bool {
	switch tok.kind {
	case escape: // 8-bit replies, text that erasing spares, an encoding other than UTF-8
		return string(tok.raw) == "\x1b G" || string(tok.raw) == "\x1bV" || string(tok.raw) == "\x1b%@"
	case csi:
		switch c.name {
		case "i", "?i", `"p`: // printer, conformance level
			return true
		case "h": // keyboard lock
			return c.has(2)
		case "?l": // VT52
			return c.has(2)
		case "?h": // Tektronix
			return c.has(38)
		}
	case controlString: // user-defined keys, soft fonts
		return tok.raw[1] == 'P' && oneOf(dcsName(tok), "|{")
	}
	return false
}

// isQuery reports whether the terminal may answer tok.
func isQuery(tok token, c *command) bool {
	switch tok.kind {
	case escape:
		return string(tok.raw) == "\x1bZ"
	case csi:
		switch c.name {
		case "c", ">c", "=c", "n", "?n", "$p", "?$p", ">q", "?u", "?m", "?g", "?S", "x", "*y", "$w", "$u", "&u", `"v`, "'|", "#|":
			return true
		case "t":
			return c.arg(0) >= 11 && c.arg(0) <= 21
		}
	case controlString:
		switch tok.raw[1] {
		case ']':
			number, args := splitOSC(tok)
			const title, directory, link, notice = 2, 7, 8, 9
			if number <= title || number == directory || number == link || number == notice {
				return false
			}
			return bytes.IndexByte(args, '?') >= 0 || bytes.HasPrefix(args, []byte("Re")) // iTerm2's Report… and Request…
		case 'P':
			return dcsName(tok) != 'q' // anything but a sixel image
		case '_':
			return true
		}
	}
	return false
}
