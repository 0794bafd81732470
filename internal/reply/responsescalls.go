package reply

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
)

// maxCommands is how many a shell call may stream.
const maxCommands = 256

// An itemCall is a call and the copies of it that have come so far, which must all agree.
type itemCall struct {
	*call
	kind      *callKind
	announced string // arguments
	final     string
	strands   map[int]*strand // by command index
}

// A strand is a string of the arguments that streams.
type strand struct {
	pieces strings.Builder // escaped
	fulls  []string
	sent   bool
}

// callCopy takes an item, if it is a call: as it is announced, or whole.
func (r *responses) callCopy(f *frame, it *item, v value, whole bool) {
	kind := kindOf(v)
	if it.itemCall != nil && it.kind != kind {
		r.fail(errors.New("a call changes its type"))
	}
	if it.hosted = kind == nil && kindsByItem[v.get("type").text()] != nil; kind == nil || r.err != nil {
		return
	}
	id, name, arguments := callID(v), kind.nameOf(v), kind.argumentsOf(v)
	r.startCall(f, it, kind)
	r.keep(2 * len(arguments))
	if it.Name == "" {
		it.Name = name
	}
	differs := it.Name != name
	switch {
	case it.whole:
		differs = differs || !it.same(arguments, it.final)
	case whole:
		it.ID, it.final, r.byCallID[id] = id, arguments, it
		differs = differs || !it.consistent()
		it.finish(arguments)
	default:
		it.announced, r.byCallID[id] = arguments, it
	}
	if differs && it.verdict == released {
		r.fail(fmt.Errorf("it repeats a call of %.60q with changes", it.Name))
	} else if differs {
		it.doubt(errCopiesDiffer)
	}
	f.hold(it.call)
}

func (r *responses) startCall(f *frame, it *item, kind *callKind) {
	if it.itemCall != nil {
		return
	}
	it.itemCall = &itemCall{call: r.begin(f, "", ""), kind: kind, strands: map[int]*strand{}}
	if it.Freeform = kind.freeform; kind == unknownCall {
		it.doubt(errors.New("it is of a type that Drawbar does not know"))
	}
}

// callEvent takes an event that has a piece of a strand, or the whole of it.
func (r *responses) callEvent(f *frame, it *item, kind *callKind, stage string) {
	if it.itemCall == nil && it.hosted {
		r.place(f, it, nil)
		return
	}
	if r.startCall(f, it, kind); it.kind != kind || it.done {
		r.fail(errLate)
		return
	}
	index := f.root.get("command_index").index(0)
	if index >= maxCommands {
		r.fail(fmt.Errorf("a call is %w: the limit is %d commands", flow.ErrTooLarge, maxCommands))
		return
	}
	s := it.strands[index]
	if s == nil {
		s = &strand{}
		it.strands[index] = s
	}
	words := f.root.get(kind.eventKey)
	if stage == "delta" {
		words = f.root.get("delta")
	}
	if r.keep(len(words.raw)); stage != "done" {
		s.pieces.WriteString(words.escaped())
	} else if words.exists() {
		s.fulls = append(s.fulls, words.text())
	}
	if name := f.root.get("name").text(); name != "" && it.Name != "" && name != it.Name && !strings.HasSuffix(it.Name, "__"+name) {
		it.doubt(errCopiesDiffer)
	}
	r.place(f, it, func() {
		if !it.rewritten {
			return
		}
		switch text, exists := kind.strandOf(it.arguments, index); {
		case !exists || stage == "delta" && s.sent:
			f.dropped = true
		case stage == "done":
			words.setText(text)
		case stage == "delta" || words.escaped() != "":
			s.sent = true
			words.setText(text)
		}
	})
}

// consistent reports whether a client that builds the call from its earlier copies gets the final one.
func (c *itemCall) consistent() bool {
	for index, s := range c.strands {
		final, _ := c.kind.strandOf(c.final, index)
		pieces := unescape(s.pieces.String())
		if pieces != "" && !c.same(pieces, final) && !c.same(c.announced+pieces, final) {
			return false
		}
		for _, full := range s.fulls {
			if !c.same(full, final) {
				return false
			}
		}
	}
	if c.kind.name != "" {
		return c.foreshadowed()
	}
	return strings.HasPrefix(c.final, c.announced) || c.announced == "{}" && !c.Freeform || c.same(c.announced, c.final)
}

// same allows for hosts that write the JSON anew each time.
func (c *itemCall) same(a, b string) bool {
	if a == b || c.Freeform {
		return a == b
	}
	x, y := jsontext.Value(orNone(a)), jsontext.Value(orNone(b))
	return x.Format(jsontext.ReorderRawObjects(true)) == nil && y.Format(jsontext.ReorderRawObjects(true)) == nil && string(x) == string(y)
}

// foreshadowed reports whether each member of the announced arguments is still empty or already final.
func (c *itemCall) foreshadowed() bool {
	final := gjson.Parse(c.final).Map()
	fits := true
	gjson.Parse(c.announced).ForEach(func(key, member gjson.Result) bool {
		fits = member.Type == gjson.Null || strings.Trim(member.Raw, `[]{}"`+space) == "" || c.same(member.Raw, final[key.Str].Raw)
		return fits
	})
	return fits
}

// rewriteCopy puts new arguments in an item. An announcement leaves out what will stream.
func (c *itemCall) rewriteCopy(item value, whole bool) {
	switch kind := c.kind; {
	case !c.rewritten:
	case kind == unknownCall:
		item.frame.reader.fail(errors.New("a call of an unknown type cannot be given new arguments"))
	case kind == computerCall && item.get("actions").exists():
		item.set("actions", cmp.Or(gjson.Get(c.arguments, "actions").Raw, "[]"))
		item.get("action").replace(cmp.Or(gjson.Get(c.arguments, "action").Raw, "null"))
	case kind.name == "" && whole:
		respell(item, kind.key, c.arguments)
	case kind.name == "":
		if c.announced != "" && len(c.strands) == 0 {
			respell(item, kind.key, c.arguments)
		} else if c.announced != "" {
			respell(item, kind.key, "")
		}
	case whole || len(c.strands) == 0:
		item.set(kind.key, c.arguments)
	default:
		arguments, streamed := c.arguments, gjson.Get(c.arguments, kind.member)
		if streamed.IsArray() || streamed.Type == gjson.String {
			empty := streamed.Raw[:1] + streamed.Raw[len(streamed.Raw)-1:]
			arguments = arguments[:streamed.Index] + empty + arguments[streamed.Index+len(streamed.Raw):]
		}
		item.set(kind.key, arguments)
	}
}
