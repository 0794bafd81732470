package tokenizer

// A trie finds the entries of a vocabulary that a text starts with. Nodes are
// numbered, and the root is 0. The zero value is empty.
type trie struct {
	edges map[edge]node
	nodes int32
}

type edge struct {
	from int32
	r    rune
}

type node struct {
	number int32
	id     int32 // of the entry that ends here, or none
}

const none = -1

// put adds an entry, or gives it another id.
func (t *trie) put(entry string, id int32) {
	if t.edges == nil {
		t.edges = map[edge]node{}
	}
	var last edge
	var at node
	for _, r := range entry {
		last = edge{at.number, r}
		var ok bool
		if at, ok = t.edges[last]; !ok {
			t.nodes++
			at = node{t.nodes, none}
			t.edges[last] = at
		}
	}
	if entry != "" {
		t.edges[last] = node{at.number, id}
	}
}

func (t *trie) step(from node, r rune) (node, bool) {
	to, ok := t.edges[edge{from.number, r}]
	return to, ok
}

// find returns the node that s leads to.
func (t *trie) find(s string) (at node, ok bool) {
	at.id = none
	for _, r := range s {
		if at, ok = t.step(at, r); !ok {
			return at, false
		}
	}
	return at, true
}

func (t *trie) id(entry string) (int32, bool) {
	at, ok := t.find(entry)
	return at.id, ok && at.id != none
}

// longest returns the entry that goes on from a node with the most characters
// of text. If there is none, length is 0.
func (t *trie) longest(at node, text []char) (id int32, length int) {
	for i, c := range text {
		var ok bool
		if at, ok = t.step(at, c.r); !ok {
			break
		}
		if at.id != none {
			id, length = at.id, i+1
		}
	}
	return id, length
}
