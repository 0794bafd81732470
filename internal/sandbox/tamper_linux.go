package sandbox

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// heldPaths are hidden paths within writable places.
//
// The kernel refuses to rename or remove a mount point only for callers in whose
// mount namespace it is one. From a nested namespace, a program still cannot
// read such a path, but it can put another file under the name. We can only notice.
type heldPaths []*os.File

// hold keeps each path open, so that its inode's number cannot be used again.
func hold(paths []string) (heldPaths, error) {
	var held heldPaths
	for _, path := range paths {
		file, err := os.OpenFile(path, unix.O_PATH, 0)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("hide %q: %w", path, err), held.release())
		}
		held = append(held, file)
	}
	return held, nil
}

// release reports the paths that no longer lead to the same file.
func (h heldPaths) release() error {
	var errs []error
	for _, file := range h {
		then, _ := file.Stat()
		if now, err := os.Lstat(file.Name()); err != nil || !os.SameFile(then, now) {
			errs = append(errs, fmt.Errorf("%q was replaced during the run\n"+
				"hint: unless you did that, check it before the next run, and keep Drawbar's files outside the project", file.Name()))
		}
		_ = file.Close()
	}
	return errors.Join(errs...)
}
