package protect

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxFileSize is the most that is read of one file.
const maxFileSize = 4 << 20

var errUnreadable = errors.New("not a regular file of ordinary size")

// readSmall neither waits on a pipe nor reads without end, whatever has been put at path.
func readSmall(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, errUnreadable
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize))
}

func realFolder(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	if !isDir(path) {
		return "", syscall.ENOTDIR
	}
	return path, nil
}

// locate returns the path that name means when read in the folder base. Links
// are resolved as far as the path exists, except in its last part.
func locate(base, name string) string {
	if !filepath.IsAbs(name) {
		name = base + "/" + name // not cleaned: ".." after a link leaves the link's target
	}
	dir, last := filepath.Split(strings.TrimRight(name, "/"))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join("/", dir, last)
}

// target resolves every link in an absolute path, as far as it exists.
func target(path string) string {
	path = locate("/", path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// within reports whether path is folder or lies below it.
func within(path, folder string) bool {
	const separator = string(filepath.Separator)
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, separator)+separator)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
