package reply

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"drawbar/internal/llm/wire"
)

const space = " \t\r\n"

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func quote(text string) string { return `"` + string(wire.Escape(text)) + `"` }

// A value is a place in a frame's JSON, which may be absent. Unlike a [wire.Value] it
// keeps no tree, as a long call holds a frame for each token. Reading one that clients
// could take in different ways fails the reply.
type value struct {
	frame *frame
	raw   string
	at    int
	keyAt int // where its key starts, or else at
}

func (v value) is(first byte) bool { return v.raw != "" && v.raw[0] == first }
func (v value) exists() bool       { return v.raw != "" && v.raw != "null" }

func (v value) wrong(wanted string) {
	v.frame.reader.fail(fmt.Errorf("it has %.40q where %s should be", v.raw, wanted))
}

// get returns the member with exactly that key. Some clients take the first of two and
// some the last, and some ignore case or underscores, so no other may resemble it.
func (v value) get(key string) value {
	found := value{frame: v.frame}
	if !v.is('{') {
		return found
	}
	gjson.Parse(v.raw).ForEach(func(k, member gjson.Result) bool {
		switch {
		case k.Str == key && found.raw == "":
			found = value{v.frame, member.Raw, v.at + member.Index, v.at + k.Index}
		case resembles(k.Str, key):
			v.frame.reader.fail(fmt.Errorf("the key %.40q is repeated or misspelt, so it is ambiguous", k.Str))
		}
		return true
	})
	return found
}

func resembles(a, b string) bool {
	if a != "" && a[0] < 0x80 && a[0] != '_' && a[0]|0x20 != b[0]|0x20 {
		return false
	}
	return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

// all yields the elements of an array.
func (v value) all() iter.Seq2[int, value] {
	return func(yield func(int, value) bool) {
		if !v.is('[') {
			if v.exists() {
				v.wrong("a list")
			}
			return
		}
		i := -1
		gjson.Parse(v.raw).ForEach(func(_, element gjson.Result) bool {
			i++
			at := v.at + element.Index
			return v.frame.reader.err == nil && yield(i, value{v.frame, element.Raw, at, at})
		})
	}
}

// escaped returns a string as it is written between its quotes.
func (v value) escaped() string {
	if v.is('"') {
		return v.raw[1 : len(v.raw)-1]
	}
	if v.exists() {
		v.wrong("a string")
	}
	return ""
}

func unescape(escaped string) string { return wire.Unescape([]byte(escaped)) }

func (v value) text() string { return unescape(v.escaped()) }

// index returns a position in a list, or otherwise if there is none.
func (v value) index(otherwise int) int {
	if !v.exists() {
		return otherwise
	}
	n, err := strconv.ParseUint(v.raw, 10, 30)
	if err != nil {
		v.wrong("an index")
	}
	return int(n)
}

// count returns a number of tokens. One that makes no sense is no reason to lose a reply.
func (v value) count() int {
	n, err := strconv.ParseUint(v.raw, 10, 30)
	if err != nil {
		return 0
	}
	return int(n)
}

// reportsError says whether v has an "error" that holds something.
func (v value) reportsError() bool {
	e := v.get("error")
	return (e.is('{') || e.is('"')) && !isBlank(e.raw[1:len(e.raw)-1])
}

func (v value) end() int { return v.at + len(v.raw) }

func (v value) splice(start, end int, text string) {
	if v.raw != "" {
		v.frame.splices = append(v.frame.splices, splice{start, end, text})
	}
}

func (v value) replace(json string) {
	if json != v.raw {
		v.splice(v.at, v.end(), json)
	}
}

func (v value) remove()             { v.splice(v.keyAt, v.end(), "") }
func (v value) precede(json string) { v.splice(v.keyAt, v.keyAt, json) }

// add puts an element or a member at the end of an array or object.
func (v value) add(json string) { v.splice(v.end()-1, v.end()-1, json) }

// set gives an object's member a value, whether or not it had one.
func (v value) set(key, json string) {
	if member := v.get(key); member.raw != "" {
		member.replace(json)
	} else if v.is('{') {
		v.add(quote(key) + ":" + json)
	}
}

// setText leaves the bytes alone if they already spell text.
func (v value) setText(text string) {
	if text != v.text() {
		v.replace(quote(text))
	}
}

// edited returns v with the edits made to it so far.
func (v value) edited() string { return v.frame.edited(v.at, v.end()) }
