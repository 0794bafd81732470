package protect

import (
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
)

const (
	batch      = 1024 // names asked for at once
	aheadLimit = 256  // folders read ahead
)

// A listing is a folder's entries, sorted. Its error is io.EOF if they are all there, and nil if more remain.
type listing struct {
	entries []fs.DirEntry
	err     error
}

// readFolder stops once it has limit names or more.
func readFolder(folder string, limit int) (l listing) {
	dir, err := openFolder(folder)
	if err != nil {
		return listing{err: err}
	}
	defer dir.Close()
	for l.err == nil && len(l.entries) < limit {
		var more []fs.DirEntry
		more, l.err = dir.ReadDir(batch)
		l.entries = append(l.entries, more...)
	}
	slices.SortFunc(l.entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return l
}

// readAhead reads the next folders of a queue on every core. That is most of the cost of a large project.
func (s *survey) readAhead(queue []string) {
	if _, ready := s.ahead[queue[0]]; ready || s.left.entries <= 0 {
		return
	}
	queue = queue[:min(len(queue), aheadLimit)]
	listings, workers := make([]listing, len(queue)), min(len(queue), runtime.GOMAXPROCS(0))
	var reading sync.WaitGroup
	for worker := range workers {
		reading.Go(func() {
			for i := worker; i < len(queue); i += workers {
				listings[i] = readFolder(queue[i], batch)
			}
		})
	}
	reading.Wait()
	clear(s.ahead)
	for i, folder := range queue {
		s.ahead[folder] = listings[i]
	}
}

func (s *survey) list(folder string) []fs.DirEntry {
	if s.left.entries <= 0 {
		s.cutShort = true
		return nil
	}
	l := s.ahead[folder]
	if delete(s.ahead, folder); l.err == nil {
		l = readFolder(folder, s.left.entries)
	}
	s.left.entries -= len(l.entries)
	if l.err == nil || s.left.entries <= 0 {
		s.cutShort = true
	} else if !errors.Is(l.err, io.EOF) && !missing(l.err) {
		s.unread[folder] = true
	}
	return l.entries
}
