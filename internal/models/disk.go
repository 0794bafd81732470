package models

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const lockPoll = 50 * time.Millisecond

// lock waits until no other goroutine or process works on name, and calls busy if it has to.
// The kernel drops the lock of a process that dies.
func (s *Store) lock(ctx context.Context, name Name, busy func()) (unlock func(), err error) {
	path := s.below(".locks", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	held, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for first := true; err == nil; first = false {
		err = syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return func() { _ = held.Close() }, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		if first {
			busy()
		}
		select {
		case <-ctx.Done():
		case <-time.After(lockPoll):
		}
		err = ctx.Err()
	}
	_ = held.Close()
	return nil, err
}

// freeSpace returns the bytes that the user may still write in dir, which need not exist yet.
func freeSpace(dir string) (int64, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(dir, &stat)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return freeSpace(filepath.Dir(dir))
	}
	return int64(stat.Bavail * uint64(stat.Bsize)), err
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
