package terminal

import "bytes"

// A key is what a piece of input means at a prompt. A digit is itself.
type key rune

const (
	keyStray   key = iota // typed or pasted for something other than the prompt
	keyNothing            // a click, a change of focus, a key's release
	keyReply              // the terminal's answer to a query
	keyEnter
	keyRefuse
	keyUp
	keyDown
	keyPageUp
	keyPageDown
	keyHome
	keyEnd
	keyWheelUp
	keyWheelDown
)

func characterKey(r rune) key {
	const ctrlC = 0x03
	switch {
	case r == '\r' || r == '\n':
		return keyEnter
	case r == esc || r == ctrlC:
		return keyRefuse
	case r >= '1' && r <= '9':
		return key(r)
	}
	return keyStray
}

// cursorKey reads the last byte of a cursor key, which is the same after CSI and SS3.
func cursorKey(final byte) key {
	return map[byte]key{'A': keyUp, 'B': keyDown, 'C': keyPageDown, 'D': keyPageUp, 'H': keyHome, 'F': keyEnd}[final]
}

// sequenceKey reads any token but text.
func sequenceKey(tok token, c *command) key {
	switch {
	case string(tok.raw) == "\x1b":
		return keyRefuse
	case tok.end != whole || tok.kind == escape:
		return keyStray
	case tok.kind == controlString:
		// No reply holds a control character. Typing that began with Alt-] might.
		if oneOf(tok.raw[1], "]P_") && !bytes.ContainsFunc(payload(tok), func(r rune) bool { return r < ' ' }) {
			return keyReply
		}
		return keyStray
	}
	switch c.name {
	case "?c", ">c", "n", "?n", "R", "?R", "$y", "?$y", "?u", ">m", "t", "?S", "x":
		return keyReply
	case "I", "O", "<m":
		return keyNothing
	case "<M":
		if wheel, ok := map[int]key{64: keyWheelUp, 65: keyWheelDown}[c.arg(0)]; ok {
			return wheel
		}
		return keyNothing
	}
	return encodedKey(c)
}

// encodedKey reads the CSI forms of a key. A prompt switches the kitty protocol
// and modifyOtherKeys off, but keys already on their way still use them.
func encodedKey(c *command) key {
	const release, ctrl, locks = 3, 4, 64 | 128
	second := 1 // the key's code may be followed by its variants
	for second < len(c.params) && c.params[second-1].HasMore() {
		second++
	}
	modifiers := max(c.arg(second)-1, 0) &^ locks
	if second < len(c.params) && c.params[second].HasMore() && c.arg(second+1) == release {
		return keyNothing
	}
	code := c.arg(0)
	if c.name == "~" && code == 27 {
		code = c.arg(2)
	} else if c.name != "u" {
		code = 0
	}
	switch {
	case code == 'c' && modifiers == ctrl:
		return keyRefuse
	case modifiers != 0 || len(c.name) != 1:
		return keyStray
	case code != 0:
		return characterKey(rune(code))
	case c.name == "~":
		return map[int]key{5: keyPageUp, 6: keyPageDown, 1: keyHome, 7: keyHome, 4: keyEnd, 8: keyEnd}[c.arg(0)]
	}
	return cursorKey(c.name[0])
}
