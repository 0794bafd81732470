package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/plain"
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
			v.byKey[key].keyEnd = int(keys.Node().Raw.Offset + keys.Node().Raw.Length)
		}
		v = v.byKey[key]
	}
	return v
}

func (b *builder) fill(v *value, node *unstable.Node) {
	switch node.Kind {
	case unstable.InlineTable:
		for pairs := node.Children(); pairs.Next(); {
			b.fill(b.descend(v, pairs.Node()), pairs.Node().Value())
		}
	case unstable.Array:
		v.kind = unstable.Array
		for items := node.Children(); items.Next(); {
			b.fill(v.add("", b.line(items.Node(), v.line)), items.Node())
		}
	default:
		v.kind, v.text = node.Kind, string(node.Data)
	}
}

func (v *value) add(key string, line int) *value {
	item := &value{parent: v, key: key, line: line, kind: unstable.Table}
	v.items = append(v.items, item)
	return item
}

// name returns the dotted key, as the file could spell it.
func (v *value) name() string {
	var keys []string
	for ; v.parent != nil; v = v.parent {
		if v.parent.kind != unstable.Array {
			keys = append(keys, keyName(v.key))
		}
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}

func keyName(key string) string {
	if key == "" || len(key) > maxShown || strings.ContainsFunc(key, notInBareKey) {
		return quote(key)
	}
	return key
}

func notInBareKey(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// maxShown is how many characters of a key or a value a message repeats.
const maxShown = 200

func quote(text string) string { return plain.Quote(plain.Clip(text, maxShown)) }

// A problem is a mistake at one line of the file.
type problem struct {
	line          int
	message, hint string
}

func (p *problem) Error() string {
	text := plain.Line(plain.Clip(p.message, 4*maxShown))
	if p.hint != "" {
		text += "\nhint: " + plain.Line(p.hint)
	}
	return text
}

func (v *value) problem(format string, args ...any) *problem {
	return &problem{line: v.line, message: v.name() + ": " + fmt.Sprintf(format, args...)}
}

func (p *problem) withHint(format string, args ...any) *problem {
	p.hint = fmt.Sprintf(format, args...)
	return p
}
