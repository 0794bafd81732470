package statefile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// ErrLocked is [TryLock]'s error while another has the lock.
var ErrLocked = errors.New("another process has it locked")

// Lock waits until no other goroutine or process holds the lock file at path. The file and its
// folder are made if they are missing, and stay. The system drops the lock of a process that dies.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return await(lockFile(path))
}

// TryLock is [Lock] without the wait.
func TryLock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := lockFile(path)
	got, err := lock.TryLock()
	if err == nil && !got {
		err = ErrLocked
	}
	return taken(lock, err)
}

// LockFolder is [Lock] for a folder of the user's, which must exist. It leaves
// no file there, except on Windows, which cannot lock a folder.
func LockFolder(dir string) (unlock func(), err error) {
	if runtime.GOOS == "windows" {
		return await(lockFile(filepath.Join(dir, ".drawbar-lock")))
	}
	return await(flock.New(dir, flock.SetFlag(os.O_RDONLY)))
}

// lockFile opens for writing, as NFS demands for an exclusive lock.
func lockFile(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE)) }

func await(lock *flock.Flock) (func(), error) { return taken(lock, lock.Lock()) }

func taken(lock *flock.Flock, err error) (func(), error) {
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}
