package reply

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A frame is one event, one element of an array, or a whole reply.
type frame struct {
	raw        string
	name, data string
	failure    bool                           // its framing marks it as the provider's error
	with       func(name, data string) string // returns raw, with those in place of its own

	reader  *reader
	root    value
	last    *call // the latest call to start of those that it has a part of
	steps   []func()
	splices []splice
	dropped bool
	cost    int
}

// A splice puts text in place of whole values or members, or between them.
type splice struct {
	start, end int
	text       string
}

const endMark = "[DONE]"

// parse reports whether there is anything for a dialect to read.
func (f *frame) parse() bool {
	data := strings.Trim(f.data, space)
	if !strings.Contains(data, "{") {
		return data == endMark
	}
	// Keys are checked as they are read, so that twins in a call's arguments spoil only that call.
	if !jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		f.reader.fail(errors.New("a part of it is not valid JSON"))
		return false
	}
	f.root = value{frame: f, raw: data, at: len(f.data) - len(strings.TrimLeft(f.data, space))}
	return true
}

func (f *frame) charge(size int) {
	f.cost += size + overhead
	f.reader.keep(size + overhead)
}

// hold keeps the frame back until c is decided.
func (f *frame) hold(c *call) {
	if c.verdict == undecided && (f.last == nil || c.serial > f.last.serial) {
		f.last = c
	}
}

// then leaves a step for when the frame's turn has come, and its calls are decided.
func (f *frame) then(step func()) {
	if f.charge(0); f.reader.err == nil {
		f.steps = append(f.steps, step)
	}
}

// finish returns the bytes for the client.
func (f *frame) finish() string {
	for _, step := range f.steps {
		step()
	}
	switch {
	case f.dropped:
		return ""
	case f.splices == nil:
		return f.raw
	}
	return f.with(f.name, f.edited(0, len(f.data)))
}

// edited returns a stretch of the data with its splices made. Those inside another are void.
func (f *frame) edited(start, end int) string {
	slices.SortStableFunc(f.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var out []byte
	at := start
	for _, s := range f.splices {
		if s.start >= at && s.end <= end {
			out, at = join(join(out, f.data[at:s.start]), s.text), s.end
		}
	}
	return string(join(out, f.data[at:end]))
}

// join appends JSON that starts between two tokens, and adds or drops a comma as the seam needs.
func join(out []byte, next string) []byte {
	rest := strings.TrimLeft(next, space)
	end := len(out) - 1
	for end >= 0 && strings.IndexByte(space, out[end]) >= 0 {
		end--
	}
	if rest == "" || end < 0 {
		return append(out, next...)
	}
	opened, closes := out[end] == '[' || out[end] == '{', rest[0] == ']' || rest[0] == '}'
	switch {
	case out[end] == ',' && (closes || rest[0] == ','):
		out = out[:end]
	case opened && rest[0] == ',':
		return join(out[:end+1], rest[1:])
	case !opened && !closes && out[end] != ',' && out[end] != ':' && rest[0] != ',':
		out = append(out, ',')
	}
	return append(out, next...)
}
