package sandbox

import "golang.org/x/sys/unix"

// Every mount is made from one descriptor onto another, so no path is resolved
// twice and no link is followed.

const (
	inert    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = inert | unix.MOUNT_ATTR_RDONLY
)

// locate opens a path without following a link in any part of it. A link at
// its end is opened itself.
func locate(dir int, path string) (int, error) {
	fd, err := unix.Openat2(dir, path, &unix.OpenHow{
		Flags:   unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	if err != nil {
		return noFile, err
	}
	return fd, nil
}

// clone returns a detached copy of the tree at fd, with attrs set on every mount in it.
func clone(fd int, attrs uint64) (int, error) {
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|whole)
	if err != nil {
		return noFile, err
	}
	if err := unix.MountSetattr(tree, "", whole, &unix.MountAttr{Attr_set: attrs}); err != nil {
		_ = unix.Close(tree)
		return noFile, err
	}
	return tree, nil
}

func clonePath(path string, attrs uint64) (int, error) {
	fd, err := locate(unix.AT_FDCWD, path)
	if err != nil {
		return noFile, err
	}
	defer unix.Close(fd)
	return clone(fd, attrs)
}

// newFilesystem returns a detached mount. options holds keys and values in turn.
func newFilesystem(kind string, attrs int, options ...string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return noFile, err
	}
	defer unix.Close(config)
	for options = append(options, "source", kind); len(options) > 0; options = options[2:] {
		if err := unix.FsconfigSetString(config, options[0], options[1]); err != nil {
			return noFile, err
		}
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return noFile, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, attrs)
}

func attach(tree, point int) error {
	return unix.MoveMount(tree, "", point, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// seal makes one mount read-only, and leaves those below it as they are.
func seal(mount int) error {
	return unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: readOnly})
}

// typeOf returns S_IFDIR, S_IFLNK and so on.
func typeOf(fd int) (uint32, error) {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	return stat.Mode & unix.S_IFMT, err
}
