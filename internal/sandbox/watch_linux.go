package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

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
