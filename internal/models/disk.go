package models

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"drawbar/internal/statefile"
)

const lockPoll = 50 * time.Millisecond

// lock waits until no other goroutine or process works on name, and calls busy if it has to.
func (s *Store) lock(ctx context.Context, name Name, busy func()) (unlock func(), err error) {
	for first := true; ; first = false {
		unlock, err := statefile.TryLock(s.below(".locks", name))
		if !errors.Is(err, statefile.ErrLocked) {
			return unlock, err
		}
		if first {
			busy()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

// freeSpace returns the bytes that the user may still write in dir, which need not exist yet.
func freeSpace(dir string) (int64, error) {
	free, err := available(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return freeSpace(filepath.Dir(dir))
	}
	return int64(free), err
}

func diskUse(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			size += fileSize(path)
		}
		return nil
	})
	return size
}
