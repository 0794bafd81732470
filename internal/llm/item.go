package llm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm/marker"
	"drawbar/internal/llm/wire"
)

// An Item collects what a format finds in one message, tool or other value.
// Each of its methods accounts for the values that it is given, and accepts
// absent ones. Prose that is left over becomes a tool result.
type Item struct {
	description
	raw   []byte
	taken map[*wire.Value]bool
	err   error
}

// A description is all that is kept of an item. Nobody changes it once it is made.
type description struct {
	spans        []span
	calls        []call
	catalogue    *catalogue // nil if it says nothing of tools
	conversation string
	swapped      []wire.Change // alone, in the entry for a search
}

func describe(field Field, raw []byte) (*description, error) {
	v, err := wire.Parse(raw)
	if err != nil {
		return nil, err
	}
	it := &Item{raw: raw, taken: map[*wire.Value]bool{}}
	field.Read(it, v)
	it.rest(Outside("an unrecognised field"), v)
	if it.err == nil {
		it.err = v.Ambiguity()
	}
	d := it.description // a copy, which does not keep the item alive
	return &d, it.err
}

// Expect reports whether v is of one of the kinds. If not, the request is malformed.
func (it *Item) Expect(v *wire.Value, what string, kinds ...wire.Kind) bool {
	ok := slices.Contains(kinds, v.Kind())
	if !ok && it.err == nil {
		it.err = fmt.Errorf("%s is missing or of the wrong JSON type", what)
	}
	return ok
}

// Fail says that the request cannot be read.
func (it *Item) Fail(why error) { it.err = cmp.Or(it.err, why) }

// Skip accounts for what the model itself wrote, or never reads.
func (it *Item) Skip(v *wire.Value) { it.taken[v] = true }

// Message reads a string that the user or the agent wrote. The files and other
// outside text that agents paste into one become spans of their own.
func (it *Item) Message(o Origin, v *wire.Value) {
	if !it.Expect(v, "text", wire.String, wire.Absent) || v == nil {
		return
	}
	it.Skip(v)
	if o.Surface != flow.Instructions {
		it.Strings(o, v) // outside text stays whole, whatever markers it holds
		return
	}
	text := v.Text()
	sections := marker.Split(text, maxSpans)
	o.Typed = o.Typed && marker.Typed(text, sections)
	it.sections(o, v, text, sections)
}

// sections adds a span for each section of a string. One with no surface has origin o.
func (it *Item) sections(o Origin, v *wire.Value, text string, sections []marker.Section) {
	if len(sections) >= maxSpans {
		it.err = errTooManySpans
		return
	}
	var offsets []int
	for _, s := range sections {
		offsets = append(offsets, s.Start, s.End, s.Overlap)
	}
	slices.Sort(offsets)
	inside := v.Inside()
	raw := wire.RawOffsets(inside.Of(it.raw), offsets)
	for _, s := range sections {
		r := wire.Range{Start: raw[s.Start], End: raw[s.End]}.Shift(inside.Start)
		from := Origin{Surface: s.Surface, Source: s.Source, call: o.call}
		switch {
		case s.Surface == "":
			from = o
		case s.CallOf != "":
			from.Source, from.Tool = it.reportCall(s, text[s.Start:s.End], r), brief(s.CallOf)
		case s.ResultOf:
			from.Tool, from.answers = brief(s.Source), reportedCall
		}
		if names := s.Deferred(text); names != nil {
			it.offerDeferred(r, names)
		}
		read := wire.Range{Start: r.Start, End: max(r.End, inside.Start+raw[s.Overlap])}
		it.add(from, span{reads: []wire.Range{read}, edits: []edit{{r, Hole}}})
	}
}

// Strings makes one span of whole strings.
func (it *Item) Strings(o Origin, values ...*wire.Value) {
	var s span
	for _, v := range values {
		if it.Expect(v, "text", wire.String, wire.Absent) && v != nil {
			it.Skip(v)
			s.reads, s.edits = append(s.reads, v.Inside()), append(s.edits, edit{v.Inside(), Hole})
		}
	}
	it.add(o, s)
}

// Result makes one span of a tool's result, a string or a list of content blocks,
// which is replaced whole by one string.
func (it *Item) Result(o Origin, v *wire.Value) { it.Mixed(o, v, "", AsString) }

// Mixed is Result for blocks that keep a tool's own JSON under dataKey. It is replaced by the template.
func (it *Item) Mixed(o Origin, v *wire.Value, dataKey string, with Template) {
	it.whole(o, v, gathering{it: it, how: blocks, dataKey: dataKey}, with)
}

// An Attachment is media that stands beside a result, and goes when that is replaced.
type Attachment struct {
	Value *wire.Value
	With  Template
}

// Data makes one span of every key and string in v, which is replaced whole by the template.
func (it *Item) Data(o Origin, v *wire.Value, with Template, attached ...Attachment) {
	it.whole(o, v, gathering{it: it, how: data}, with, attached...)
}

func (it *Item) whole(o Origin, v *wire.Value, g gathering, with Template, attached ...Attachment) {
	if v == nil {
		return
	}
	g.gather(v)
	// Agents append rules files to a result, and a result can forge the marker.
	// So it stays whole, and each such file is a span inside it.
	for _, s := range g.strings {
		text := s.Text()
		it.sections(o, s, text, marker.RulesFiles(text, maxSpans))
	}
	edits := []edit{{v.Range, with}}
	for _, a := range attached {
		edits = append(edits, edit{a.Value.Range, a.With})
	}
	it.add(o, span{reads: g.reads, edits: edits, media: g.media || len(attached) > 0})
}

// Block makes one span of the text in a block of any shape. Replacing it changes
// only prose, so that the block keeps its types, ids and URLs.
func (it *Item) Block(o Origin, v *wire.Value) { it.inPlace(o, v, blocks) }

func (it *Item) rest(o Origin, v *wire.Value) { it.inPlace(o, v, proseOnly) }

func (it *Item) inPlace(o Origin, v *wire.Value, how reading) {
	g := gathering{it: it, how: how}
	g.gather(v)
	it.add(o, span{Span: flow.Span{Sealed: g.signed}, signed: g.signed && o.byProvider, reads: g.reads, edits: g.edits})
}

func (it *Item) add(o Origin, s span) {
	if len(it.spans) >= maxSpans {
		it.err = errTooManySpans
		return
	}
	s.Surface, s.Source, s.Call, s.answers = o.Surface, brief(o.Source), o.call, o.answers
	s.Tool, s.Typed = o.Tool, o.Typed
	text := s.text(it.raw)
	if strings.Trim(text, marker.Space) == "" && !s.media {
		return
	}
	s.Digest, s.Sealed = flow.DigestOf(text), s.Sealed || len(s.edits) == 0
	it.spans = append(it.spans, s)
}
