package statefile

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestALockIsHeldUntilItIsGivenUp(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	unlock, err := Lock(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
		t.Fatalf("while it is held: %v", err)
	}
	unlock()
	if unlock, err = TryLock(path); err != nil {
		t.Fatalf("once it is free: %v", err)
	}
	unlock()
}

func TestEditsUnderAFoldersLockAreNotLost(t *testing.T) {
	const editors = 20
	dir := t.TempDir()
	path := filepath.Join(dir, "tally")
	var all sync.WaitGroup
	for range editors {
		all.Go(func() {
			unlock, err := LockFolder(dir)
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			tally, _ := os.ReadFile(path)
			if err := Write(path, append(tally, '|')); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if tally, _ := os.ReadFile(path); len(tally) != editors {
		t.Errorf("%d of %d edits were kept", len(tally), editors)
	}
}
