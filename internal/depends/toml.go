package depends

import (
	"bytes"
	"fmt"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/discover/host"
)

// The decoder compares each key with all that are still open, and holds each value in a large node.
const (
	maxKeys  = 5000
	maxMarks = 2_000_000
)

func decodeTOML(text []byte, value any) error {
	if bytes.Count(text, []byte(","))+bytes.Count(text, []byte("."))+bytes.Count(text, []byte("=")) > maxMarks {
		return fmt.Errorf("more than %d values", maxMarks)
	}
	if tooManyKeys(text) {
		return fmt.Errorf("more than %d keys", maxKeys)
	}
	return host.DecodeTOML(text, value)
}

// tooManyKeys counts as the decoder does: each [[package]] closes the keys of the one before.
func tooManyKeys(text []byte) bool {
	var parser unstable.Parser
	parser.Reset(text)
	section, open, total := "", map[string]int{}, 0
	for total <= maxKeys && parser.NextExpression() {
		expression := parser.Expression()
		keys := countKeys(expression)
		if expression.Kind != unstable.KeyValue {
			section = string(expression.Child().Data)
		}
		if expression.Kind == unstable.ArrayTable && keys == 1 {
			total, open[section] = total-open[section], 0
		}
		total, open[section] = total+keys, open[section]+keys
	}
	return total > maxKeys
}

// countKeys leaves out those of a list's items, which close with the item, unless one item has too many.
func countKeys(node *unstable.Node) (keys int) {
	if node.Kind == unstable.Key {
		return 1
	}
	for children := node.Children(); children.Next(); {
		if inner := countKeys(children.Node()); node.Kind != unstable.Array || inner > maxKeys {
			keys += inner
		}
	}
	return keys
}
