package platform

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// AtShortPath calls use with a name for path that fits a Unix socket's address, of about 100 bytes.
// The name lasts only for the call.
func AtShortPath[T any](path string, use func(string) (T, error)) (T, error) {
	if len(path) < len(syscall.RawSockaddrUnix{}.Path) {
		return use(path)
	}
	alias := linkToFolder
	if runtime.GOOS == "linux" {
		alias = openFolder
	}
	dir, release, err := alias(filepath.Dir(path))
	if err != nil {
		return *new(T), fmt.Errorf("%q is too long for a socket: %w", path, err)
	}
	defer release()
	return use(filepath.Join(dir, filepath.Base(path)))
}

func openFolder(path string) (alias string, release func(), err error) {
	dir, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d", dir.Fd()), func() { _ = dir.Close() }, nil
}

func linkToFolder(path string) (alias string, release func(), err error) {
	short := "/tmp" // TMPDIR on macOS takes half the room
	if runtime.GOOS == "windows" {
		short = os.TempDir()
	}
	holder, err := os.MkdirTemp(short, "drawbar-")
	if err != nil {
		return "", nil, err
	}
	alias = filepath.Join(holder, "d")
	release = func() { _, _ = os.Remove(alias), os.Remove(holder) }
	if err := os.Symlink(path, alias); err != nil {
		release()
		return "", nil, err
	}
	return alias, release, nil
}
