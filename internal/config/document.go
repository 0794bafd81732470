package config

import (
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A value is a piece of the file that knows its line, which the library's decoded values do not.
type value struct {
	parent *value
	key    string // in the parent; "" for an item of a list
	line   int
	keyEnd int           // the offset after its key, where that is first written
	kind   unstable.Kind // Table and Array, however they are written, or a scalar's kind
	text   string        // of a scalar
	items  []*value      // of a table or a list, in the file's order
	byKey  map[string]*value

	// These say where an edit goes.
	form   form
	opened int  // the offset after a table's last key in its header, or after its brace
	pair   span // the "key = value" that sets it, or the first whose dotted key makes it
	scalar span
}

// A form is how a table is written.
type form int

const (
	implied form = iota // by the header of a table below it
	headed
	inline
	dotted
)

type span struct{ start, end int }

func spanOf(node *unstable.Node) span {
	return span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
}

// maxKeys bounds the decoder's time, which grows with the square of a table's keys.
const maxKeys = 5000

func parse(text []byte) (*value, error) {
	var b builder
	for offset, c := range text {
		if c == '\n' {
			b.lineEnds = append(b.lineEnds, uint32(offset))
		}
	}
	root := &value{kind: unstable.Table, line: 1}
	table := root
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.KeyValue:
			b.fill(b.descend(table, node), node.Value())
		case unstable.ArrayTable:
			list := b.descend(root, node)
			list.kind = unstable.Array
			table = list.add("", b.line(node.Child(), list.line))
		default:
			table = b.descend(root, node)
			table.form = headed
			for keys := node.Key(); keys.Next(); {
				table.opened = spanOf(keys.Node()).end
			}
		}
		if b.keys > maxKeys {
			return nil, &problem{line: b.lastLine, message: fmt.Sprintf("the file has more than the limit of %d keys", maxKeys)}
		}
	}
	// Only the decoder checks all of TOML's rules, such as that no key is set twice.
	if err := toml.Unmarshal(text, new(map[string]any)); err != nil {
		return nil, syntaxProblem(text, err)
	}
	return root, parser.Error()
}

type builder struct {
	lineEnds       []uint32
	keys, lastLine int
}

// line returns the line that node starts on. The parser gives a list no position.
func (b *builder) line(node *unstable.Node, otherwise int) int {
	if node.Raw.Length == 0 {
		return otherwise
	}
	before, _ := slices.BinarySearch(b.lineEnds, node.Raw.Offset)
	return before + 1
}

// descend follows node's dotted key from v, and makes what is missing.
func (b *builder) descend(v *value, node *unstable.Node) *value {
	for keys := node.Key(); keys.Next(); {
		if v.kind == unstable.Array && len(v.items) > 0 {
			v = v.items[len(v.items)-1] // a header below [[name]] means its latest table
		}
		key := string(keys.Node().Data)
		if v.byKey == nil {
			v.byKey = map[string]*value{}
		}
		if v.byKey[key] == nil {
			b.keys, b.lastLine = b.keys+1, b.line(keys.Node(), v.line)
			v.byKey[key] = v.add(key, b.lastLine)
			v.byKey[key].keyEnd = spanOf(keys.Node()).end
			if node.Kind == unstable.KeyValue {
				v.byKey[key].form, v.byKey[key].pair = dotted, spanOf(node)
			}
		}
		v = v.byKey[key]
	}
	return v
}

func (b *builder) fill(v *value, node *unstable.Node) {
	switch node.Kind {
	case unstable.InlineTable:
		v.form, v.opened = inline, spanOf(node).start+1
		for pairs := node.Children(); pairs.Next(); {
			b.fill(b.descend(v, pairs.Node()), pairs.Node().Value())
		}
	case unstable.Array:
		v.kind = unstable.Array
		for items := node.Children(); items.Next(); {
			b.fill(v.add("", b.line(items.Node(), v.line)), items.Node())
		}
	default:
		v.kind, v.text, v.scalar = node.Kind, string(node.Data), spanOf(node)
	}
}

func (v *value) add(key string, line int) *value {
	item := &value{parent: v, key: key, line: line, kind: unstable.Table}
	v.items = append(v.items, item)
	return item
}
