package body

import (
	"fmt"
	"os"

	"drawbar/internal/flow"
)

const inMemory = 8 << 20

// A store holds a body in memory while there is room, and the rest in a file.
type store struct {
	dir      string
	expected int64
	room     share // for head
	head     []byte
	file     *os.File
	size     int64
}

func (s *store) append(p []byte) error {
	if s.size+int64(len(p)) > MaxSpooled {
		return fmt.Errorf("the body is %w to hold: the limit is %s", flow.ErrTooLarge, size(MaxSpooled))
	}
	fits := false
	if s.file == nil {
		s.head, fits = appendWithin(&s.room, s.head, p, s.expected)
	}
	if !fits {
		if err := s.spill(p); err != nil {
			return fmt.Errorf("spool the body: %w", err)
		}
	}
	s.size += int64(len(p))
	return nil
}

// appendWithin appends p if one body's allowance and the room of all permit.
// Expected is the final length, if that is known.
func appendWithin(room *share, kept, p []byte, expected int64) ([]byte, bool) {
	need := int64(len(kept) + len(p))
	if need > int64(cap(kept)) {
		grown := max(need, min(2*int64(cap(kept)), inMemory))
		if need <= expected {
			grown = expected
		}
		if grown > inMemory || grown > lightHead && !room.try(grown) {
			return kept, false
		}
		kept = append(make([]byte, 0, grown), kept...)
	}
	return append(kept, p...), true
}

func (s *store) spill(p []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "spool-"); err != nil {
			return err
		}
		// Unnamed at once, so that not even a crash leaves a body on disk.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	_, err = s.file.Write(p)
	return err
}

// readAt needs offset to be below s.size.
func (s *store) readAt(p []byte, offset int64) (int, error) {
	if offset < int64(len(s.head)) {
		return copy(p, s.head[offset:]), nil
	}
	return s.file.ReadAt(p[:min(int64(len(p)), s.size-offset)], offset-int64(len(s.head)))
}

func (s *store) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
