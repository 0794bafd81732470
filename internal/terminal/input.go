package terminal

import "time"

const (
	escapeWait   = 250 * time.Millisecond // until a lone ESC is the Esc key
	sequenceWait = 2 * time.Second        // until an unfinished sequence or paste is given up

	queryDA    = "\x1b[c"
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// input shares the terminal's bytes out between the agent and a prompt. It
// parses even while everything goes to the agent, so that it knows a reply or
// a paste that straddles the start of a prompt.
type input struct {
	scanner scanner
	command command
	last    time.Time

	// press takes the keys while they are not the agent's. Replies still are.
	press    func(key)
	forAgent []byte

	sent     int  // how much of the scanner's partial token the agent has
	withheld bool // that token began while the keys were not the agent's
	ss3      bool
	pasting  bool
	pasteFor bool // the paste is the agent's

	// Every terminal answers DA, and answers in order. The reply to one of our
	// own is a fence: all that was written before it has been shown and answered.
	agentDA   int   // the agent's unanswered queries since our last
	fences    []int // for each unanswered one of ours, those of the agent before it
	answersDA bool
}

// fence returns the query to write.
func (in *input) fence() string {
	in.fences, in.agentDA = append(in.fences, in.agentDA), 0
	return queryDA
}

func (in *input) feed(data []byte, now time.Time) {
	in.last = now
	in.scanner.feed(data, in.route)
	partial := in.scanner.partial
	in.withheld = len(partial) > 0 && (in.withheld || in.press != nil)
	// The agent has its own way to tell Esc from a sequence, and must not wait for ours.
	if !in.withheld && len(in.fences) == 0 {
		in.forAgent, in.sent = append(in.forAgent, partial[in.sent:]...), len(partial)
	}
}

// due returns when expire has work to do, or the zero time if nothing is unfinished.
func (in *input) due() time.Time {
	switch {
	case string(in.scanner.partial) == "\x1b" && !in.pasting:
		return in.last.Add(escapeWait)
	case len(in.scanner.partial) > 0 || in.pasting:
		return in.last.Add(sequenceWait)
	}
	return time.Time{}
}

func (in *input) expire(now time.Time) {
	if due := in.due(); due.IsZero() || now.Before(due) {
		return
	}
	in.scanner.finish(broken, in.route)
	in.pasting = false
}

func (in *input) route(tok token) {
	sent, agents := min(in.sent, len(tok.raw)), in.press == nil && !in.withheld
	in.sent, in.withheld = in.sent-sent, false
	if tok.kind == csi {
		in.command.parse(tok.raw)
	}
	if !in.pasting && string(tok.raw) == pasteStart {
		in.pasting, in.pasteFor = true, agents || sent > 0
	}
	switch {
	case in.pasting:
		in.pasting, agents = string(tok.raw) != pasteEnd, in.pasteFor
		in.offer(keyStray)
	case tok.kind == text:
		in.offerText(tok.raw)
	case string(tok.raw) == "\x1bO":
		in.ss3 = true
	default:
		k := sequenceKey(tok, &in.command)
		if k == keyReply {
			ours := tok.kind == csi && in.command.name == "?c" && in.passFence()
			agents = !ours || sent > 0
		}
		if in.ss3 = false; k != keyRefuse || sent == 0 {
			in.offer(k)
		}
	}
	if agents {
		in.forAgent = append(in.forAgent, tok.raw[sent:]...)
	}
}

// passFence counts a reply to DA, and reports whether the query was ours.
func (in *input) passFence() bool {
	in.answersDA = true
	switch {
	case len(in.fences) == 0:
		in.agentDA = max(in.agentDA-1, 0)
	case in.fences[0] > 0:
		in.fences[0]--
	default:
		in.fences = in.fences[1:]
		return true
	}
	return false
}

func (in *input) offerText(raw []byte) {
	if in.ss3 {
		in.offer(cursorKey(raw[0]))
		in.ss3, raw = false, raw[1:]
	}
	if in.press != nil {
		for _, b := range raw {
			in.press(characterKey(rune(b)))
		}
	}
}

func (in *input) offer(k key) {
	if in.press != nil {
		in.press(k)
	}
}
