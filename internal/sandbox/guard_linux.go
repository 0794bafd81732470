package sandbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	kernel, err := procGuards()
	if err != nil {
		return fmt.Errorf("list /proc: %w", err)
	}
	for _, g := range kernel {
		if err := g.raise(unix.AT_FDCWD, g.Path); err != nil {
			return err
		}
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

// procGuards is empty unless we are the host's root. The kernel lets that user
// change its settings by file mode alone, with no capability. The guards also
// stop a nested namespace from mounting a /proc without them.
func procGuards() ([]guard, error) {
	var stat unix.Stat_t
	if err := unix.Stat("/proc/sys", &stat); err != nil {
		return nil, err
	}
	// An owner from outside our namespace shows as nobody, whom we may be.
	if int(stat.Uid) != os.Geteuid() || stat.Uid != 0 && unix.Access("/proc/sys/kernel/core_pattern", unix.W_OK) != nil {
		return nil, nil
	}
	entries, err := os.ReadDir("/proc")
	var guards []guard
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		if entry.Name() == "1" || entry.Type() == os.ModeSymlink {
			continue
		}
		g := guard{hideGuard, "/proc/" + entry.Name()}
		if openToOthers(info) {
			g.Kind = protectGuard
		}
		guards = append(guards, g)
	}
	return guards, err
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

// A watch raises a guard again when the host replaces its file, as git and
// editors do on each save: the kernel drops the mount along with the old file.
// It narrows that gap and cannot close it, so it does its best and reports nothing.
type watch struct {
	events  int
	folders map[int32]*watchedFolder
}

type watchedFolder struct {
	fd     int
	guards map[string]guard
}

func newWatch() *watch {
	events, _ := unix.InotifyInit1(unix.IN_CLOEXEC)
	return &watch{events, map[int32]*watchedFolder{}}
}

func (w *watch) add(g guard) {
	dir, name := filepath.Split(g.Path)
	id, err := unix.InotifyAddWatch(w.events, dir, unix.IN_CREATE|unix.IN_MOVED_TO)
	if err != nil {
		return
	}
	if w.folders[int32(id)] == nil {
		fd, err := locate(unix.AT_FDCWD, dir)
		if err != nil {
			return
		}
		w.folders[int32(id)] = &watchedFolder{fd, map[string]guard{}}
	}
	w.folders[int32(id)].guards[name] = g
}

func (w *watch) renew() {
	buffer := make([]byte, 16<<10)
	for {
		n, err := unix.Read(w.events, buffer)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
		for rest := buffer[:max(n, 0)]; len(rest) > 0; {
			var event unix.InotifyEvent
			size, err := binary.Decode(rest, binary.NativeEndian, &event)
			if err != nil {
				return
			}
			name := string(bytes.TrimRight(rest[size:size+int(event.Len)], "\x00"))
			rest = rest[size+int(event.Len):]
			if folder := w.folders[event.Wd]; folder != nil {
				if g, ok := folder.guards[name]; ok {
					_ = g.raise(folder.fd, name)
				}
			}
		}
	}
}
