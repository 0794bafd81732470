package subscription

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"drawbar/internal/statefile"
)

const (
	pollEvery = 25 * time.Millisecond
	// The holder of a folder lock touches it, so one that is left alone has lost its holder.
	touchEvery = 5 * time.Second
	staleAfter = time.Minute
)

// A lock tries once. It returns no release if another process has it.
type lock func() (release func(), err error)

// fileLock is flock(2) on a file that stays, as Codex locks.
func fileLock(path string) lock {
	return func() (func(), error) {
		release, err := statefile.TryLock(path)
		if errors.Is(err, statefile.ErrLocked) {
			return nil, nil
		}
		return release, err
	}
}

// folderLock is a folder that exists while it is held, as Claude Code locks.
func folderLock(path string) lock {
	return func() (func(), error) {
		if info, err := os.Lstat(path); err == nil && info.IsDir() && time.Since(info.ModTime()).Abs() > staleAfter {
			_ = os.Remove(path)
		}
		if err := os.Mkdir(path, 0o700); errors.Is(err, fs.ErrExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		released := make(chan struct{})
		go func() {
			for tick := time.Tick(touchEvery); ; {
				select {
				case <-released:
					return
				case <-tick:
					_ = os.Chtimes(path, time.Now(), time.Now())
				}
			}
		}()
		return func() { close(released); _ = os.Remove(path) }, nil
	}
}

// acquire waits for each lock in turn.
func acquire(ctx context.Context, locks []lock) (release func(), err error) {
	var releases []func()
	release = func() {
		for _, each := range slices.Backward(releases) {
			each()
		}
	}
	for len(releases) < len(locks) {
		next, err := locks[len(releases)]()
		switch {
		case err != nil:
			release()
			return nil, err
		case next != nil:
			releases = append(releases, next)
		case !pause(ctx):
			release()
			return nil, fmt.Errorf("another process has it locked: %w", ctx.Err())
		}
	}
	return release, nil
}

// pause reports false once ctx is done.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pollEvery):
		return true
	}
}
