package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// partsFolder holds what is mounted over other files. Only pid 1 can enter it.
const partsFolder = "/.drawbar"

// buildRoot takes hold of every source, leaves the host's tree, and only then
// makes mount points: a link planted by an earlier run has nowhere to lead.
func buildRoot(plan *layout) error {
	defer unix.Umask(unix.Umask(0o022))
	trees := map[string]int{}
	for path, l := range plan.Layers {
		if l.Kind == fileLayer || l.Kind == linkLayer {
			continue
		}
		tree, err := l.open()
		if l.Kind == readOnlyLayer && errors.Is(err, unix.ENOENT) {
			continue // gone since the plan was made
		}
		if err != nil {
			return fmt.Errorf("mount %q: %w", path, err)
		}
		defer unix.Close(tree)
		trees[path] = tree
	}
	root, err := enterEmptyRoot()
	if err != nil {
		return fmt.Errorf("change the root: %w", err)
	}
	defer unix.Close(root)
	frames := []int{root}
	for _, path := range plan.Layers.paths() {
		l := plan.Layers[path]
		tree, opened := trees[path]
		switch {
		case opened:
			err = plan.Layers.mount(tree, path)
		case l.Kind == fileLayer && plan.Layers.kindAt(filepath.Dir(path)) == scratchLayer:
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, l.Data, 0o600))
		case l.Kind == fileLayer:
			err = plan.Layers.mountFile(l.Data, path)
		case l.Kind == linkLayer && plan.Layers[filepath.Dir(path)].Kind == frameLayer && trees[filepath.Dir(path)] != 0:
			err = unix.Symlinkat(l.Source, trees[filepath.Dir(path)], filepath.Base(path)) // /etc has hundreds
		case l.Kind == linkLayer:
			err = plan.Layers.makeLink(l.Source, path)
		}
		if err != nil {
			return fmt.Errorf("set up %q: %w", path, err)
		}
		if l.Kind == frameLayer {
			frames = append(frames, tree)
		}
	}
	if err := raiseGuards(plan.Guards); err != nil {
		return err
	}
	for _, frame := range frames {
		if err := seal(frame); err != nil {
			return fmt.Errorf("make the root read-only: %w", err)
		}
	}
	return nil
}

func (l layer) open() (int, error) {
	switch l.Kind {
	case frameLayer, scratchLayer:
		return newFilesystem("tmpfs", inert, "mode", "755")
	case tempLayer:
		return newFilesystem("tmpfs", inert, "mode", "1777")
	case procLayer:
		return newFilesystem("proc", inert|unix.MOUNT_ATTR_NOEXEC)
	case terminalsLayer:
		return newFilesystem("devpts", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NOEXEC, "mode", "620", "ptmxmode", "666")
	case deviceLayer:
		// Writing to a device is not stopped by this, but root's chmod is.
		return clonePath(l.Source, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_RDONLY)
	case writableLayer, homeLayer:
		return clonePath(l.Source, inert)
	default:
		return clonePath(l.Source, readOnly)
	}
}

func enterEmptyRoot() (int, error) {
	root, err := layer{Kind: frameLayer}.open()
	if err != nil {
		return noFile, err
	}
	// Any folder will do to stand on. The rest is the idiom from pivot_root(2).
	if err := unix.MoveMount(root, "", unix.AT_FDCWD, "/dev", unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
		return noFile, err
	}
	if err := unix.Fchdir(root); err != nil {
		return noFile, err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return noFile, err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return noFile, err
	}
	return root, os.Mkdir(partsFolder, 0)
}

func (l layers) mount(tree int, path string) error {
	kind, err := typeOf(tree)
	if err != nil {
		return err
	}
	point, err := l.mountPoint(path, kind == unix.S_IFDIR)
	if err != nil {
		return err
	}
	defer unix.Close(point)
	return attach(tree, point)
}

func (l layers) mountFile(data []byte, path string) error {
	part := filepath.Join(partsFolder, rand.Text())
	if err := os.WriteFile(part, data, 0o444); err != nil {
		return err
	}
	tree, err := clonePath(part, readOnly)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	return l.mount(tree, path)
}

func (l layers) makeLink(target, path string) error {
	dir, err := l.mountPoint(filepath.Dir(path), true)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	name := filepath.Base(path)
	err = unix.Symlinkat(target, dir, name)
	if !errors.Is(err, unix.EEXIST) {
		return err
	}
	if current, _ := os.Readlink(path); current == target {
		return nil
	}
	if err := clearName(dir, name); err != nil {
		return err
	}
	return unix.Symlinkat(target, dir, name)
}

// mountPoint opens path one name at a time, making what is missing.
func (l layers) mountPoint(path string, wantDir bool) (int, error) {
	if path == "/" {
		return locate(unix.AT_FDCWD, path)
	}
	if dir, err := locate(unix.AT_FDCWD, filepath.Dir(path)); err == nil { // as for each entry of /etc
		defer unix.Close(dir)
		if kind, _ := typeOf(dir); kind == unix.S_IFDIR {
			return openEntry(dir, filepath.Base(path), wantDir, !l.kindAt(filepath.Dir(path)).showsHost())
		}
	}
	fd, err := locate(unix.AT_FDCWD, "/")
	at := "/"
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if err != nil {
			break
		}
		dir, ours := fd, !l.kindAt(at).showsHost()
		at = filepath.Join(at, name)
		fd, err = openEntry(dir, name, wantDir || at != path, ours)
		_ = unix.Close(dir)
	}
	return fd, err
}

// openEntry opens a folder or file in dir. If dir is ours, and not the host's,
// the entry is made to be what is wanted.
func openEntry(dir int, name string, wantDir, ours bool) (int, error) {
	fd, err := locate(dir, name)
	if err == nil {
		if kind, _ := typeOf(fd); kind != unix.S_IFLNK && wantDir == (kind == unix.S_IFDIR) {
			return fd, nil
		}
		_ = unix.Close(fd)
		if !ours {
			return noFile, fmt.Errorf("%q is a link, or the wrong kind of file", name)
		}
		err = clearName(dir, name)
	}
	if !ours || err != nil && !errors.Is(err, unix.ENOENT) {
		return noFile, err
	}
	if wantDir {
		err = unix.Mkdirat(dir, name, 0o755)
	} else {
		err = unix.Mknodat(dir, name, unix.S_IFREG|0o600, 0)
	}
	if err != nil && !errors.Is(err, unix.EEXIST) { // another run shares the private home
		return noFile, err
	}
	return openEntry(dir, name, wantDir, false)
}

// clearName frees a name in the private home. What may hold data is moved aside.
func clearName(dir int, name string) error {
	if _, err := unix.Readlinkat(dir, name, make([]byte, 1)); err == nil {
		return unix.Unlinkat(dir, name, 0)
	}
	if unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) == nil {
		return nil
	}
	return unix.Renameat(dir, name, dir, name+".moved-"+rand.Text()[:6])
}
