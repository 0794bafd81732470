package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A layout is the sandbox's file tree. The parent plans it and pid 1 builds it.
//
// A host path appears only at its real path, with links for its other names,
// so that one guard covers it under every name.
type layout struct {
	Layers layers
	Guards []guard
	Dir    string
	Held   []string // see heldPaths
}

// layers says what is mounted or made at each path.
type layers map[string]layer

type layer struct {
	Kind   layerKind
	Source string // a host path, or a link's target
	Data   []byte
}

type layerKind int

const (
	frameLayer    layerKind = iota // a read-only folder that holds only other layers
	scratchLayer                   // an empty writable folder, lost at exit
	tempLayer                      // the same, with the mode that programs expect of /tmp
	readOnlyLayer                  // a host path
	writableLayer                  // a host path
	homeLayer
	deviceLayer
	procLayer
	terminalsLayer
	fileLayer
	linkLayer
)

func (k layerKind) showsHost() bool { return k == readOnlyLayer || k == writableLayer }

// A guard is a mount over an existing path in a layer from the host.
type guard struct {
	Kind guardKind
	Path string
}

type guardKind int

const (
	hideGuard guardKind = iota
	protectGuard
	pinGuard
)

// paths lists each folder before what it holds.
func (l layers) paths() []string { return slices.Sorted(maps.Keys(l)) }

// holder returns the deepest layer at or above path.
func (l layers) holder(path string) (string, layerKind) {
	for ; path != "/"; path = filepath.Dir(path) {
		if found, ok := l[path]; ok {
			return path, found.Kind
		}
	}
	return "/", frameLayer
}

func (l layers) kindAt(path string) layerKind {
	_, kind := l.holder(path)
	return kind
}

// follow resolves the links in path as they will be inside. Links in writable
// places are not ours, and are not followed.
func (l layers) follow(path string) string {
	resolved, _ := resolve(path, func(at string) (string, bool) {
		switch holder, kind := l.holder(at); {
		case kind == linkLayer && holder == at:
			return l[at].Source, true
		case kind == readOnlyLayer:
			return hostLink(at)
		}
		return "", false
	})
	return resolved
}

// place puts a layer at path. A read-only host folder has no room for a new
// entry, so one that lacks a fitting mount point is unfolded first.
func (l layers) place(path string, what layer, fits fs.FileMode) error {
	if holder, kind := l.holder(path); kind == readOnlyLayer && holder != path {
		if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fits {
			folder := filepath.Dir(path)
			for !isDir(folder) {
				folder = filepath.Dir(folder)
			}
			if err := l.unfold(folder); err != nil {
				return err
			}
		}
	}
	l[path] = what
	return nil
}

// unfold replaces a read-only host folder with a frame that holds a layer for each entry.
func (l layers) unfold(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	l[folder] = layer{Kind: frameLayer}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if _, taken := l[path]; taken {
			continue
		}
		if entry.IsDir() || entry.Type().IsRegular() {
			l[path] = layer{Kind: readOnlyLayer, Source: path}
		} else if target, ok := hostLink(path); ok {
			l[path] = layer{Kind: linkLayer, Source: target}
		}
	}
	return nil
}
