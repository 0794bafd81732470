package depends

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"
)

// Pin is an exact version that a file names. All of it is a stranger's text.
type Pin struct {
	Name, Version string
	File          string // relative to the project
	Source        string // the address of its archive or registry, less any log-in or query; "" if the file has none
}

// Set is what a project's files said at one time. It never changes. Names and
// versions are compared as their registry compares them; Go's have their "v".
type Set struct {
	files   []*file
	indexes map[string]func() index
}

type index struct {
	names map[string]bool
	pins  map[[2]string]Pin
}

func newSet(files []*file) *Set {
	s := &Set{files: files, indexes: map[string]func() index{}}
	for _, f := range files {
		if ecosystem := f.format.ecosystem; s.indexes[ecosystem] == nil {
			s.indexes[ecosystem] = sync.OnceValue(func() index { return s.gather(ecosystem) })
		}
	}
	return s
}

func (s *Set) holds(files []*file) bool {
	return slices.EqualFunc(s.files, files, func(a, b *file) bool {
		return a == b || a.err != nil && b.err != nil && a.path == b.path && a.err.Error() == b.err.Error()
	})
}

func (s *Set) gather(ecosystem string) index {
	in := index{map[string]bool{}, map[[2]string]Pin{}}
	for _, f := range s.files {
		if f.format.ecosystem != ecosystem {
			continue
		}
		found, _ := f.dependencies()
		for _, d := range found {
			name := nameKey(ecosystem, d.name)
			in.names[name] = true
			if d.version == "" {
				continue
			}
			key := [2]string{name, versionKey(ecosystem, d.version)}
			if first, found := in.pins[key]; !found || first.Source == "" && d.source != "" {
				in.pins[key] = Pin{d.name, d.version, f.path, bareAddress(d.source)}
			}
		}
	}
	return in
}

func bareAddress(source string) string {
	address, err := url.Parse(source)
	if err != nil {
		return ""
	}
	address.User, address.RawQuery, address.Fragment = nil, "", ""
	return address.String()
}

func (s *Set) index(ecosystem string) index {
	if gather := s.indexes[ecosystem]; gather != nil {
		return gather()
	}
	return index{}
}

// Depends reports whether a manifest or lockfile names the package, at any version.
// One that comes from a folder, an address or git does not count.
func (s *Set) Depends(ecosystem, name string) bool {
	return s.index(ecosystem).names[nameKey(ecosystem, name)]
}

// Pinned reports whether a file names exactly this version, and which.
func (s *Set) Pinned(ecosystem, name, version string) (Pin, bool) {
	pin, found := s.index(ecosystem).pins[[2]string{nameKey(ecosystem, name), versionKey(ecosystem, version)}]
	return pin, found
}

// Pins lists an ecosystem's pins by name, each once.
func (s *Set) Pins(ecosystem string) []Pin {
	return slices.SortedFunc(maps.Values(s.index(ecosystem).pins), func(a, b Pin) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
}

// Problems says what could not be read that may bear on the ecosystem. Such a
// file counts for nothing. The errors name files, and quote nothing from them.
func (s *Set) Problems(ecosystem string) []error {
	var problems []error
	for _, f := range s.files {
		if f.format.ecosystem != ecosystem && f.format.ecosystem != "" {
			continue
		}
		if _, err := f.dependencies(); err != nil {
			problems = append(problems, fmt.Errorf("read %q: %w", f.path, err))
		}
	}
	return problems
}
