package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Blanks stand in for what is hidden.
const (
	blankFolder = partsFolder + "/folder"
	blankFile   = partsFolder + "/file"
	blankSocket = partsFolder + "/socket"
)

func raiseGuards(guards []guard) error {
	err := errors.Join(os.Mkdir(blankFolder, 0o555), unix.Mknod(blankFile, unix.S_IFREG, 0), unix.Mknod(blankSocket, unix.S_IFSOCK|0o600, 0))
	if err != nil {
		return fmt.Errorf("make blank files: %w", err)
	}
	if err := restrainRoot(); err != nil {
		return fmt.Errorf("keep root from the kernel's settings: %w", err)
	}
	slices.SortFunc(guards, func(a, b guard) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind)) })
	guards = slices.CompactFunc(guards, func(a, b guard) bool { return a.Path == b.Path }) // the strongest stays
	w := newWatch()
	for _, g := range guards {
		w.add(g)
		if err := g.raise(unix.AT_FDCWD, g.Path); err != nil {
			return err
		}
	}
	go w.renew()
	return nil
}

// raise mounts the guard on name in dir. A path that is missing, or closed even to us, needs none.
func (g guard) raise(dir int, name string) error {
	point, err := locate(dir, name)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return nil
	}
	if err == nil {
		defer unix.Close(point)
		err = g.cover(point)
	}
	if err != nil && !errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("guard %q: %w", g.Path, err)
	}
	return nil
}

func (g guard) cover(point int) error {
	kind, err := typeOf(point)
	if err != nil {
		return err
	}
	var tree int
	switch {
	case g.Kind == pinGuard && kind == unix.S_IFDIR:
		tree, err = clone(point, inert)
	case g.Kind != hideGuard:
		tree, err = clone(point, readOnly)
	case kind == unix.S_IFDIR:
		tree, err = clonePath(blankFolder, readOnly)
	case kind == unix.S_IFSOCK:
		tree, err = clonePath(blankSocket, readOnly)
	default:
		tree, err = clonePath(blankFile, readOnly)
	}
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	return attach(tree, point)
}
