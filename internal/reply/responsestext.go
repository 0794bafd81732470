package reply

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// textKeys gives, for each kind of content that is the model's words, the key that has them.
var textKeys = map[string]string{"output_text": "text", "text": "text", "refusal": "refusal"}

// A passage is a text that will be repeated in full.
type passage struct {
	text
	kind           string
	original, said strings.Builder
}

func (r *responses) textEvent(f *frame, it *item, subject, stage string) {
	event := f.root
	index, words := event.get("content_index").index(0), event.get("delta")
	switch {
	case subject == "content_part":
		subject, words = wordsOfPart(event.get("part"))
	case stage == "done":
		words = event.get(textKeys[subject])
	case stage != "delta":
		words = value{}
	}
	r.place(f, it, func() {
		if stage == "done" {
			r.flushPassage(it, index)
			r.repeat(words)
		} else {
			r.stream(it, index, subject, words)
		}
	})
}

func wordsOfPart(part value) (kind string, words value) {
	if kind = part.get("type").text(); textKeys[kind] != "" {
		words = part.get(textKeys[kind])
	}
	return kind, words
}

// stream edits the next piece of a passage.
func (r *responses) stream(it *item, index int, kind string, words value) {
	if r.newFilter == nil || words.escaped() == "" {
		return
	}
	if it.passages == nil {
		it.passages = map[int]*passage{}
	}
	p := it.passages[index]
	if p == nil {
		p = &passage{text: text{reader: r.reader}, kind: kind}
		it.passages[index] = p
		r.keep(overhead)
	}
	piece := words.text()
	said := p.write(piece)
	p.original.WriteString(piece)
	p.said.WriteString(said)
	r.keep(len(piece) + len(said))
	words.setText(said)
}

func (r *responses) flush(it *item) {
	if r.cutFrom != nil && it.serial > r.cutFrom.serial {
		return
	}
	for _, index := range slices.Sorted(maps.Keys(it.passages)) {
		r.flushPassage(it, index)
	}
}

// flushPassage ends a passage, with one more delta if the filter held something.
func (r *responses) flushPassage(it *item, index int) {
	p := it.passages[index]
	if p == nil || p.filter == nil {
		return
	}
	if tail := p.close(); tail != "" {
		p.said.WriteString(tail)
		r.event("response."+p.kind+".delta", it.index,
			fmt.Sprintf(`"item_id":%s,"content_index":%d,"delta":%s,"logprobs":[]`, quote(it.id), index, quote(tail)))
	}
	r.edits[p.original.String()] = p.said.String()
}

// repeat gives a whole text the edit that it had before. One that is new is filtered now.
func (r *responses) repeat(words value) {
	if r.newFilter == nil || !words.exists() {
		return
	}
	original := words.text()
	said, known := r.edits[original]
	if !known {
		said = r.filtered(original)
		r.edits[original] = said
		r.keep(overhead + len(original) + len(said))
	}
	words.setText(said)
}

// partsOf returns the content of a message. Reasoning has content too, which is signed.
func partsOf(item value) value {
	if cmp.Or(item.get("type").text(), "message") != "message" {
		return value{}
	}
	return item.get("content")
}

// announceMessage takes any text that a message starts with as its first piece.
func (r *responses) announceMessage(it *item, message value) {
	for i, part := range partsOf(message).all() {
		kind, words := wordsOfPart(part)
		r.stream(it, i, kind, words)
	}
}

func (r *responses) repeatMessage(message value) {
	for _, part := range partsOf(message).all() {
		_, words := wordsOfPart(part)
		r.repeat(words)
	}
}
