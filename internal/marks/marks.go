// Package marks keeps on disk what each conversation has read, so that resuming
// it launders nothing. Start with [Open].
//
// Marks are only ever added. A workspace has room for two files of [MaxFile] bytes. When
// the newer is full the older goes, but not within [Kept] of its last mark: until
// then the store reports an error, so a flood of marks cannot push one out.
package marks

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"drawbar/internal/plain"
)

// The limits.
const (
	MaxFile   = 8 << 20 // about 80,000 marks
	Kept      = 30 * 24 * time.Hour
	MaxSource = 120 // characters; a longer one is clipped

	maxUnsaved = 1 << 16
)

// A Mark names the first source of each kind of text that was read, or "".
type Mark struct{ Untrusted, Private string }

func (m Mark) with(more Mark) Mark {
	return Mark{cmp.Or(m.Untrusted, more.Untrusted), cmp.Or(m.Private, more.Private)}
}

// A key stands for an id, which is outside text of any length.
type key [16]byte

func keyOf(id string) key {
	sum := sha256.Sum256([]byte(id))
	return key(sum[:len(key{})])
}

// A Store is the marks of one workspace. It is safe for concurrent use, and follows other processes.
type Store struct {
	folder  string
	maxFile int64

	mu           sync.Mutex
	newer, older log
	unsaved      map[key]Mark
	lost         bool
}

// Open does no I/O: the files are read at first use, and made for the first mark.
func Open(stateDir, workspace string) *Store {
	name := keyOf(filepath.Clean(workspace))
	folder := filepath.Join(stateDir, "marks", hex.EncodeToString(name[:]))
	return &Store{
		folder: folder, maxFile: MaxFile, unsaved: map[key]Mark{},
		newer: log{path: filepath.Join(folder, "newer")}, older: log{path: filepath.Join(folder, "older")},
	}
}

// Get returns the mark of a conversation id or a digest. That there is none
// counts only if [Store.Err] returns nil.
func (s *Store) Get(id string) (Mark, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.refresh() // Err meets it again
	m := s.known(keyOf(id))
	return m, m != Mark{}
}

func (s *Store) known(k key) Mark {
	return s.older.marks[k].with(s.newer.marks[k]).with(s.unsaved[k])
}

// Put adds to the mark of id, and saves it before it returns. It does no I/O if it
// adds nothing, and passes over an empty id. [Store.Err] reports a failure.
func (s *Store) Put(id string, m Mark) {
	if id == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	k := keyOf(id)
	// A mark in the older file is written again, so that one in use outlives that file.
	if fresh := s.newer.marks[k].with(s.unsaved[k]); fresh.with(m) == fresh {
		return
	}
	if len(s.unsaved) >= maxUnsaved {
		s.lost = true
		return
	}
	failing := len(s.unsaved) > 0
	s.unsaved[k] = s.unsaved[k].with(Mark{clip(m.Untrusted), clip(m.Private)})
	if !failing {
		_ = s.save() // Err tries again
	}
}

func clip(source string) string {
	return strings.Clone(plain.Clip(strings.ToValidUTF8(source, "\ufffd"), MaxSource))
}

// Err returns why the marks cannot be read, or why one is not saved. It tries
// again first, so it returns nil once the cause is gone.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(); err != nil {
		return fmt.Errorf("read what earlier conversations had read: %w", err)
	}
	if err := s.save(); err != nil {
		return fmt.Errorf("save what this conversation has read: %w", err)
	}
	if s.lost {
		return errors.New("save what this conversation has read: too much came while it could not be saved\nhint: start a new conversation in a new run")
	}
	return nil
}
