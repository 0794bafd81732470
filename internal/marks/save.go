package marks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"drawbar/internal/statefile"
)

// refresh reads what other processes have added.
func (s *Store) refresh() error {
	// The older file changes only with the newer, so it needs a look only when that is missing.
	if s.newer.current() && (s.newer.file != nil || s.older.current()) && s.older.err == nil {
		return s.newer.err
	}
	return s.locked(func() error { return nil })
}

// locked runs work on files that are read to their ends, and that nobody else changes.
func (s *Store) locked(work func() error) error {
	unlock, err := statefile.Lock(filepath.Join(s.folder, "lock"))
	if err != nil {
		return err
	}
	defer unlock()
	if err := errors.Join(s.older.read(), s.newer.read()); err != nil {
		return err
	}
	return work()
}

func (s *Store) save() error {
	if len(s.unsaved) == 0 {
		return nil
	}
	return s.locked(func() error {
		for k := range s.unsaved {
			if m := s.known(k); m != s.newer.marks[k] {
				if err := s.add(line(k, m)); err != nil {
					return err
				}
			}
			delete(s.unsaved, k)
		}
		return nil
	})
}

func (s *Store) add(line []byte) error {
	if s.newer.size+int64(len(line)) > s.maxFile {
		if err := s.rotate(); err != nil {
			return err
		}
	}
	return s.newer.append(line)
}

func (s *Store) rotate() error {
	if info, err := os.Stat(s.older.path); err == nil && time.Since(info.ModTime()) < Kept {
		return fmt.Errorf("the marks are full: the limit is twice %s in %d days\nhint: delete %s, and resume no earlier conversation of this workspace",
			humanize.IBytes(uint64(s.maxFile)), Kept/(24*time.Hour), s.folder)
	}
	if err := os.Rename(s.newer.path, s.older.path); err != nil {
		return err
	}
	return errors.Join(s.older.read(), s.newer.read())
}
