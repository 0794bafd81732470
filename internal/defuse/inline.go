package defuse

// inline follows a paragraph's text far enough to know when a code span is surely open.
type inline struct {
	recent [8]byte // the last bytes, in lower case
	label  label   // the text since the last opening bracket
	closed label   // what that was at the last closing one

	ticks   int  // backticks in the run being read
	open    int  // backticks that opened the span
	inWord  bool // a backtick here could be part of a bare URL or an address
	awaited byte // what ends the link target or label being read
	piped   bool // a table would cut a span on this line in two
	muddled bool // backticks in this paragraph may pair up otherwise
	tangled bool // an image may be open, so any link target could be its own
}

func (p *inline) endParagraph() {
	p.ticks, p.open, p.awaited, p.muddled, p.tangled = 0, 0, 0, false, false
}

func (p *inline) follows(text string) bool {
	last := len(p.recent) - 1
	return p.recent[last] == text[len(text)-1] && string(p.recent[len(p.recent)-len(text):]) == text
}

// bareScheme returns the start of a URL if the text has just shown one. Looking back, and not
// ahead from each "h" or "w", keeps ordinary words from being held.
func (p *inline) bareScheme() string {
	if c := p.recent[len(p.recent)-1]; c != '/' && c != '.' && c != ':' {
		return ""
	}
	for _, start := range [...]string{"https://", "http://", "ftp://", "mailto:"} {
		if p.follows(start) {
			return start
		}
	}
	if p.follows("www.") && !p.follows("://www.") {
		return "http://www."
	}
	return ""
}

func (p *inline) add(c byte) {
	if c != '`' {
		p.endRun()
	} else if p.ticks++; p.ticks == 1 && p.open == 0 {
		p.muddled = p.muddled || p.inWord || p.awaited != 0 || p.follows(`\`)
	}
	p.muddled = p.muddled || c == ':' && p.follows("]")
	switch {
	case c == '\n':
		p.muddled = p.muddled || p.open > 0
		p.piped, p.inWord = false, false
	case p.open > 0:
		p.piped = p.piped || c == '|'
	default:
		p.addOutsideSpan(c)
	}
	switch c {
	case '[':
		p.label = label{}
	case ']':
		p.closed = p.label
		fallthrough
	default:
		p.label.add(c)
	}
	copy(p.recent[:], p.recent[1:])
	if isLetter(int(c)) {
		c |= 0x20
	}
	p.recent[len(p.recent)-1] = c
}

// addOutsideSpan watches for the things that take a backtick as an ordinary character.
func (p *inline) addOutsideSpan(c byte) {
	p.inWord = c != ' ' && (p.inWord || isAlnum(int(c)))
	switch {
	case c != ' ' && p.follows("<"):
		p.muddled = true
	case p.awaited != 0 && c == p.awaited:
		p.awaited = 0
	case p.awaited != 0:
		p.muddled = p.muddled || c == '(' || c == '[' || c == '"' || c == '\'' || c == '\\' || c == '<'
	case c == '(' && p.follows("]"):
		p.awaited = ')'
	case c == '[' && p.follows("]"):
		p.awaited = ']'
	}
}

func (p *inline) endRun() {
	const longest = 16 // renderers give up on long runs, each at its own length
	switch {
	case p.ticks == 0:
	case p.open == 0:
		p.open, p.muddled = p.ticks, p.muddled || p.ticks > longest
	case p.open == p.ticks:
		p.open = 0
	}
	p.ticks = 0
}

func (p *inline) mayBeInSpan() bool { return p.open > 0 || p.ticks > 0 }

// restOfSpan returns how much of the window is surely the rest of a code span, or 0.
func (p *inline) restOfSpan(w *window) int {
	if w.text[0] != '`' {
		p.endRun()
	}
	// A definition is read before any span is, so its colon is never code.
	if p.open == 0 || p.muddled || p.piped || p.follows("]") && w.text[0] == ':' {
		return 0
	}
	for i := 0; ; {
		switch i = w.until(i, "`]|\r\n"); {
		case w.at(i) == '`':
			after := w.skip(i, "`")
			if after-i == p.open && !w.over {
				return after
			}
			i = after
		case w.at(i) == ']' && w.at(i+1) != ':':
			i++
		default:
			return 0
		}
	}
}
