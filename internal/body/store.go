package body

import (
	"fmt"
	"os"

	"drawbar/internal/flow"
)

const inMemory = 8 << 20

// A store holds the first bytes of a body in memory and the rest in a file.
type store struct {
	dir      string
	expected int64
	head     []byte
	file     *os.File
	size     int64
}

func (s *store) append(p []byte) error {
	if s.size+int64(len(p)) > MaxSpooled {
		return fmt.Errorf("the body is %w to hold: the limit is %s", flow.ErrTooLarge, size(MaxSpooled))
	}
	if s.head == nil && s.expected > 0 && s.expected <= inMemory {
		s.head = make([]byte, 0, s.expected)
	}
	if s.file == nil && len(s.head)+len(p) <= inMemory {
		s.head = append(s.head, p...)
	} else if err := s.spill(p); err != nil {
		return fmt.Errorf("spool the body: %w", err)
	}
	s.size += int64(len(p))
	return nil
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
