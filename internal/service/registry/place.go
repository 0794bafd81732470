package registry

import "drawbar/internal/flow"

// A Place is a registry: the part of a host that one kind of package comes from.
type Place struct {
	Ecosystem string // the name of its [Format]
	Target    flow.Target
	Root      string // the path of its index, with no final slash
	Beside    bool   // it also has the folder that holds Root, where Python's mirrors keep their files
	IndexOnly bool   // nothing but its listings may be read
	// Serves, if set, reports whether the user's tool would ask this registry for a package.
	Serves func(name string) bool
}

// Covers reports whether a tidy path at the place's host is the registry's.
func (p Place) Covers(path string) bool {
	root := p.Root
	if p.Beside {
		root = Parent(root, 1)
	}
	_, ok := Below(root, path)
	return ok
}
