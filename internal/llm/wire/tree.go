package wire

import "sort"

// A Tree takes values out of a valid JSON object, commas and all. It reads only
// the parts that are visited.
type Tree struct {
	root   *Node
	data   []byte
	shrunk []*Node
}

// A Node is a value in a [Tree]. Its methods accept nil, which is absent.
type Node struct {
	Name   string // the folded key, in an object
	Parent *Node

	tree     *Tree
	start    int // of the key, if it has one
	value    Range
	children []*Node
	members  map[string]*Node
	lost     int
	set, add string

	opened, dropped, queued bool
}

// NewTree returns the tree of the object whose [Outline] is members.
func NewTree(data []byte, members []Member) *Tree {
	t := &Tree{data: data}
	t.root = &Node{tree: t}
	t.root.setMembers(members)
	return t
}

// At returns the value that has the given range.
func (t *Tree) At(r Range) *Node {
	n := t.root
	for n != nil && n.value != r {
		children := n.Children()
		i := sort.Search(len(children), func(i int) bool { return children[i].value.End >= r.End })
		if i == len(children) {
			return nil
		}
		n = children[i]
	}
	return n
}

// Shrunk returns a value that has lost children since it was last returned, or nil.
func (t *Tree) Shrunk() (n *Node) {
	if len(t.shrunk) > 0 {
		n, t.shrunk = t.shrunk[0], t.shrunk[1:]
		n.queued = false
	}
	return n
}

// Changes returns all that has been done to the tree.
func (t *Tree) Changes() []Change { return t.root.changes(nil) }

func (n *Node) changes(all []Change) []Change {
	if n.set != "" {
		return append(all, Change{n.value, n.set})
	}
	anyKept := false
	for i, child := range n.children {
		gone := Range{child.start, child.value.End}
		switch {
		case !child.dropped:
			all, anyKept = child.changes(all), true
			continue
		case anyKept:
			gone.Start = n.children[i-1].value.End
		case i+1 < len(n.children):
			gone.End = n.children[i+1].start
		}
		all = append(all, Change{Range: gone})
	}
	if brace := (Range{n.value.End - 1, n.value.End}); n.add != "" && anyKept {
		all = append(all, Change{brace, "," + n.add + "}"})
	}
	return all
}

func (n *Node) setMembers(members []Member) {
	n.opened, n.members = true, make(map[string]*Node, len(members))
	for _, m := range members {
		child := &Node{Name: m.Name, Parent: n, tree: n.tree, start: m.Start, value: m.Value}
		if m.Kind == Array {
			child.setElements(m.Elements)
		}
		n.children, n.members[m.Name] = append(n.children, child), child
	}
}

func (n *Node) setElements(elements []Range) {
	nodes := make([]Node, len(elements))
	n.opened, n.children = true, make([]*Node, len(elements))
	for i, r := range elements {
		nodes[i] = Node{Parent: n, tree: n.tree, start: r.Start, value: r}
		n.children[i] = &nodes[i]
	}
}

// Root returns the whole object.
func (n *Node) Root() *Node { return n.tree.root }

// Children returns the elements of an array or the members of an object, dropped ones included.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	if !n.opened { // the JSON is known to be valid, so neither reading fails
		n.opened = true
		switch kindOf(n.tree.data[n.value.Start]) {
		case Object:
			members, _ := Outline(n.tree.data, n.value)
			n.setMembers(members)
		case Array:
			var m Member
			_ = (&scanner{data: n.tree.data, at: n.value.Start}).member(&m)
			n.setElements(m.Elements)
		}
	}
	return n.children
}

// Get returns the member with the given folded name, unless it is dropped.
func (n *Node) Get(name string) *Node {
	if len(n.Children()) == 0 {
		return nil
	}
	if member := n.members[name]; member != nil && !member.dropped {
		return member
	}
	return nil
}

// Raw returns the value as it was written.
func (n *Node) Raw() string {
	if n == nil {
		return ""
	}
	return string(n.value.Of(n.tree.data))
}

// Is reports whether n is the given string.
func (n *Node) Is(text string) bool {
	const longest = len(`\u0000`)
	return n != nil && n.value.End-n.value.Start <= longest*len(text)+2 && Unescape(n.value.Of(n.tree.data)) == `"`+text+`"`
}

// Dropped reports whether n itself has been taken out.
func (n *Node) Dropped() bool { return n.dropped }

// Emptied reports whether n had children and has lost them all.
func (n *Node) Emptied() bool { return n.lost > 0 && n.lost == len(n.children) }

// Drop takes n out, with its key. The root stays.
func (n *Node) Drop() {
	if n == nil || n.dropped || n.Parent == nil {
		return
	}
	n.dropped = true
	if n.Parent.lost++; !n.Parent.queued {
		n.Parent.queued, n.tree.shrunk = true, append(n.tree.shrunk, n.Parent)
	}
}

// Set puts other JSON in n's place.
func (n *Node) Set(json string) {
	if n != nil {
		n.set = json
	}
}

// Put sets a member of an object that has others.
func (n *Node) Put(key, json string) {
	if member := n.Get(fold(key)); member != nil {
		member.Set(json)
	} else {
		n.add = `"` + key + `":` + json
	}
}
