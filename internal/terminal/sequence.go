package terminal

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// The sequences named in this package are those of
// https://invisible-island.net/xterm/ctlseqs/ctlseqs.html and
// https://sw.kovidgoyal.net/kitty/keyboard-protocol/.

const maxParam = 1<<21 - 1 // above every character and every mode

// A command is a parsed CSI sequence.
type command struct {
	name   string // every byte but the parameters, such as "?h"
	params ansi.Params
}

// parse reads a whole CSI token, reusing c's memory.
func (c *command) parse(raw []byte) {
	name := make([]byte, 0, 8)
	c.params = c.params[:0]
	value, present := 0, false
	for _, b := range raw[2:] {
		switch {
		case b >= '0' && b <= '9':
			value, present = min(value*10+int(b-'0'), maxParam), true
		case b == ';' || b == ':':
			c.params = append(c.params, ansi.Param(ansi.Parameter(value, b == ':')))
			value, present = 0, true
		default:
			name = append(name, b)
		}
	}
	if present {
		c.params = append(c.params, ansi.Param(ansi.Parameter(value, false)))
	}
	c.name = string(name)
}

// arg returns parameter i, or 0 if it was left out.
func (c *command) arg(i int) int {
	value, _, _ := c.params.Param(i, 0)
	return value
}

func (c *command) has(value int) bool {
	for i := range c.params {
		if c.arg(i) == value {
			return true
		}
	}
	return false
}

// payload returns a control string without its introducer and terminator.
func payload(tok token) []byte {
	body := tok.raw[2:]
	switch {
	case tok.end != whole:
		return body
	case body[len(body)-1] == bel:
		return body[:len(body)-1]
	}
	return body[:len(body)-len(st)]
}

// splitOSC returns an OSC's number and arguments. It reads the number as
// loosely as any terminal might, so that no change of colour goes unnoticed.
func splitOSC(tok token) (number int, args []byte) {
	head, args, _ := bytes.Cut(payload(tok), []byte(";"))
	for _, b := range head {
		if b >= '0' && b <= '9' {
			number = min(number*10+int(b-'0'), maxParam)
		}
	}
	return number, args
}

// dcsName returns the byte after a DCS's parameters.
func dcsName(tok token) byte {
	for _, b := range payload(tok) {
		if b > ' ' && b <= '~' && !oneOf(b, "0123456789;") {
			return b
		}
	}
	return 0
}

func oneOf(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }
