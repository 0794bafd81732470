package reply

import (
	"cmp"
	"errors"

	"drawbar/internal/llm/wire"
)

// Keys of [choice.byIndex] for pieces that have no index.
const (
	noIndex    = -1
	legacyCall = -2 // "function_call"
)

// toolCalls takes the calls of a message, or the pieces of them in a delta.
func (c *chat) toolCalls(f *frame, ch *choice, message value, whole bool) {
	list := message.get("tool_calls")
	listed, gone := 0, 0
	for i, entry := range list.all() {
		if listed++; !whole {
			i = entry.get("index").index(noIndex)
		}
		body, key := entry.get("function"), "arguments"
		if custom := entry.get("custom"); custom.exists() {
			if body.exists() {
				c.fail(errors.New("a call is both a function's and a custom tool's"))
			}
			body, key = custom, "input"
		}
		c.piece(f, ch, i, entry, body, key, func() { gone++ })
	}
	if legacy := message.get("function_call"); legacy.is('{') && legacy.get("name").text()+spelled(legacy.get("arguments")) != "" {
		c.piece(f, ch, legacyCall, legacy, legacy, "arguments", func() {})
	}
	if listed > 0 {
		f.then(func() {
			if gone == listed {
				list.remove()
			}
		})
	}
}

func (c *chat) piece(f *frame, ch *choice, index int, entry, body value, key string, gone func()) {
	id, name, freeform := entry.get("id").text(), body.get("name").text(), key == "input"
	k := ch.byIndex[index]
	// Some hosts give every call the same index, or none.
	if k == nil || name != "" && k.Name != "" && (id != "" && id != k.ID || index == noIndex && id == "") {
		earlier := k
		k = c.begin(f, id, name)
		k.Freeform = freeform
		ch.byIndex[index], ch.open = k, append(ch.open, k)
		if earlier != nil && index != noIndex {
			ch.sharing = append(ch.sharing, [2]*call{earlier, k})
		}
	}
	if name != "" && k.Name != "" && name != k.Name || body.exists() && freeform != k.Freeform {
		k.doubt(errCopiesDiffer)
	}
	k.ID, k.Name = cmp.Or(k.ID, id), cmp.Or(k.Name, name)
	if arguments := body.get(key); arguments.is('"') {
		c.extend(k, arguments.escaped())
	} else {
		c.extend(k, string(wire.Escape(spelled(arguments))))
	}
	f.hold(k)
	f.then(func() {
		if k.verdict == dropped {
			ch.owed += ch.stop()
			entry.remove()
			gone()
			return
		}
		if ch.released = true; k.rewritten && body.exists() {
			respell(body, key, k.nextPiece())
		}
	})
}

func (ch *choice) finishCalls() {
	for _, k := range ch.open {
		k.finish(unescape(k.pieces.String()))
	}
	// Clients that go by the index take two such calls for one. That must not make a valid call.
	for _, pair := range ch.sharing {
		if a, b := pair[0], pair[1]; a.Freeform || b.Freeform || isBlank(unescape(a.pieces.String())) != isBlank(unescape(b.pieces.String())) {
			b.doubt(errors.New("it has the index of another call"))
		}
	}
	ch.open, ch.sharing = nil, nil
}
