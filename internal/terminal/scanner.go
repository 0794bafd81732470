package terminal

import (
	"bytes"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07
	can = 0x18
	sub = 0x1a

	st = "\x1b\\" // ends a control string, and does nothing anywhere else

	readSize    = 32 << 10
	maxSequence = 1 << 10
	maxString   = 16 << 20 // an inline image is one string
)

// A token is a run of text or one escape sequence. Its bytes are only lent.
type token struct {
	kind kind
	end  ending
	raw  []byte
}

type kind uint8

const (
	text          kind = iota // with control characters other than ESC
	escape                    // ESC, intermediates, final
	csi                       // ESC [, parameters, final
	controlString             // OSC, DCS, APC, PM, SOS, or the window title of screen and tmux
)

type ending uint8

const (
	whole       ending = iota
	interrupted        // by the next ESC
	broken             // by a byte that has no place in it, or by its length
)

// A scanner cuts a byte stream into ECMA-48 tokens, wherever the reads fall.
// Unlike the parser of x/ansi it keeps each token's bytes, and does not take
// the 0x9c inside a UTF-8 character for the end of a string.
type scanner struct {
	kind    kind   // of partial
	partial []byte // the token that the last feed left unfinished
}

func (s *scanner) feed(data []byte, emit func(token)) {
	for len(data) > 0 {
		var used int
		switch s.kind {
		case text:
			used = s.scanText(data, emit)
		case escape, csi:
			used = s.scanSequence(data, emit)
		case controlString:
			used = s.scanString(data, emit)
		}
		data = data[used:]
	}
}

// finish emits the partial token and starts afresh.
func (s *scanner) finish(end ending, emit func(token)) {
	if len(s.partial) > 0 {
		emit(token{s.kind, end, s.partial})
	}
	s.kind, s.partial = text, s.partial[:0]
	if cap(s.partial) > readSize {
		s.partial = nil
	}
}

func (s *scanner) scanText(data []byte, emit func(token)) int {
	if len(s.partial) > 0 { // the start of a character
		if utf8.RuneStart(data[0]) {
			s.finish(whole, emit)
			return 0
		}
		if s.partial = append(s.partial, data[0]); utf8.FullRune(s.partial) {
			s.finish(whole, emit)
		}
		return 1
	}
	end, used := bytes.IndexByte(data, esc), len(data)
	if end >= 0 {
		s.kind, used = escape, end+1
	} else {
		end = wholeCharacters(data)
	}
	if end > 0 {
		emit(token{text, whole, data[:end]})
	}
	s.partial = append(s.partial, data[end:used]...)
	return used
}

// wholeCharacters returns the length of data without an unfinished last character.
func wholeCharacters(data []byte) int {
	for i := len(data) - 1; i >= 0 && i > len(data)-utf8.UTFMax; i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}

func (s *scanner) scanSequence(data []byte, emit func(token)) int {
	for i, b := range data {
		switch {
		case b == esc:
			s.finish(interrupted, emit)
			return i
		case b < ' ' || b > '~' || len(s.partial) >= maxSequence:
			s.finish(broken, emit)
			return i
		}
		s.partial = append(s.partial, b)
		switch first := len(s.partial) == 2; {
		case first && b == '[':
			s.kind = csi
		case first && oneOf(b, "]P_^Xk"):
			s.kind = controlString
			return i + 1
		case b >= '@' || s.kind == escape && b >= '0':
			s.finish(whole, emit)
			return i + 1
		}
	}
	return len(data)
}

func (s *scanner) scanString(data []byte, emit func(token)) int {
	for i, b := range data {
		last := len(s.partial) - 1
		switch afterEsc := s.partial[last] == esc; {
		case afterEsc && b != '\\':
			s.partial = s.partial[:last]
			s.finish(interrupted, emit)
			s.kind, s.partial = escape, append(s.partial, esc)
			return i
		case afterEsc || b == bel && s.partial[1] == ']':
			s.partial = append(s.partial, b)
			s.finish(whole, emit)
			return i + 1
		case b == can || b == sub || len(s.partial) >= maxString:
			s.finish(broken, emit)
			return i
		}
		s.partial = append(s.partial, b)
	}
	return len(data)
}
