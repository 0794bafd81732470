package reply

import (
	"errors"
	"strconv"
	"strings"
)

// blocks is what Anthropic's Messages and Bedrock's Converse share: a message of numbered blocks.
//
// Anthropic is reported to reject a history in which text follows a call. So a message's
// calls are judged together when it stops, and a refusal goes in front of those that were released.
type blocks struct {
	*reader
	words   blockWords
	byIndex map[int]*block
	open    []*block // since the message last stopped
	stopped bool
	joined  strings.Builder

	shiftFrom, cutFrom *block // as written: the block that the refusal went before, and the first dropped
	spoke, said        bool   // the model's words have gone out; the refusal has
}

// blockWords are the ways in which the two differ when we write.
type blockWords interface {
	startText(index int)
	addText(index int, text string)
	addArguments(index int, json string)
	stopBlock(index int)
	textBlock(text string) string
}

type block struct {
	text
	index, serial int
	call          *call
	input         string // of a call, if its start has any
	ended         bool
}

func (b *blocks) start(index value) *block {
	k := &block{text: text{reader: b.reader, joined: &b.joined}, index: index.index(0), serial: len(b.byIndex)}
	if b.byIndex[k.index] != nil {
		b.fail(errors.New("it starts a block twice"))
	}
	b.keep(overhead)
	b.byIndex[k.index], b.open = k, append(b.open, k)
	return k
}

// find returns the block that an event is about. Converse does not announce a block of text.
func (b *blocks) find(index value) *block {
	if k := b.byIndex[index.index(0)]; k != nil {
		return k
	}
	return b.start(index)
}

// place decides the fate of an event of k's, and calls edit if it stays.
func (b *blocks) place(f *frame, k *block, index value, edit func()) {
	if k.call != nil {
		f.hold(k.call)
	}
	f.then(func() {
		if k.call != nil && b.refused() && !b.said {
			b.said, b.shiftFrom = true, k
			b.words.startText(k.index)
			b.words.addText(k.index, b.refusalAfter(b.spoke))
			b.words.stopBlock(k.index)
		}
		if k.call != nil && k.call.verdict == dropped && b.cutFrom == nil {
			b.cutFrom = k
		}
		if f.dropped = b.isCut(k); f.dropped {
			return
		}
		if at := b.indexOf(k); at != k.index {
			index.replace(strconv.Itoa(at))
		}
		if edit != nil {
			edit()
		}
	})
}

func (b *blocks) isCut(k *block) bool {
	return b.cutFrom != nil && k.serial >= b.cutFrom.serial || k.call != nil && k.call.verdict == dropped
}

func (b *blocks) indexOf(k *block) int {
	if b.shiftFrom != nil && k.serial >= b.shiftFrom.serial {
		return k.index + 1
	}
	return k.index
}

// delta takes an event that may have a piece of text or of arguments.
func (b *blocks) delta(f *frame, index, words, arguments value) {
	k := b.find(index)
	if k.call == nil {
		b.place(f, k, index, func() { b.speak(k, words) })
		return
	}
	if k.ended {
		b.fail(errLate)
	}
	if words.exists() {
		k.call.doubt(errors.New("it has text among its arguments"))
	}
	b.extend(k.call, arguments.escaped())
	b.place(f, k, index, func() {
		if k.call.rewritten && arguments.exists() {
			f.dropped = k.call.sent
			arguments.setText(k.call.nextPiece())
		}
	})
}

func (b *blocks) speak(k *block, words value) {
	b.spoke = b.spoke || words.escaped() != ""
	words.setText(k.write(words.text()))
}

func (b *blocks) stop(f *frame, index value) {
	k := b.find(index)
	k.ended = true
	b.place(f, k, index, func() {
		if b.flush(k); k.call != nil && k.call.rewritten && !k.call.sent {
			b.words.addArguments(b.indexOf(k), k.call.nextPiece())
		}
	})
}

func (b *blocks) flush(k *block) {
	if tail := k.close(); tail != "" && !b.isCut(k) {
		b.words.addText(b.indexOf(k), tail)
	}
}

// end takes an event that says that the message has stopped, and why.
func (b *blocks) end(f *frame, reason value) {
	open := b.open
	for _, k := range open {
		if k.call == nil {
			continue
		}
		arguments := unescape(k.call.pieces.String())
		if arguments == "" {
			arguments = k.input
		} else if k.input != "" {
			k.call.doubt(errCopiesDiffer)
		}
		k.call.finish(arguments)
	}
	b.open = nil
	f.then(func() {
		for _, k := range open {
			b.flush(k)
		}
		b.explain(reason)
	})
}

// explain keeps the stop reason true. Under "tool_use" with no call, Claude Code hides the text and tries again.
func (b *blocks) explain(reason value) {
	switch {
	case !b.refused() || !reason.exists():
	case b.released > 0:
		reason.setText("tool_use")
	default:
		reason.setText("end_turn")
	}
}

func (b *blocks) complete() bool { return b.stopped }
