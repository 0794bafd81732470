package body

import (
	"errors"
	"fmt"
	"io"

	"drawbar/internal/flow"
)

// Bytes implements [flow.Body].
func (s *Spool) Bytes(limit int64) ([]byte, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.whole == nil && s.length <= limit {
		whole, err := s.readWhole(limit)
		if errors.Is(err, flow.ErrTooLarge) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("read the body: %w", err)
		}
		s.whole = whole
	}
	if s.length > limit || int64(len(s.whole)) > limit {
		return nil, tooLarge(limit)
	}
	return s.whole, nil
}

// readWhole measures before it keeps, so that a bomb costs no memory.
func (s *Spool) readWhole(limit int64) ([]byte, error) {
	defer s.scratch.release(false)
	whole, length, w, err := s.measure(limit)
	switch {
	case err != nil:
		return nil, err
	case length > limit:
		return nil, tooLarge(limit)
	case w > lightWhole && !s.wholeRoom.await(s.ctx, min(int64(w), heaviest), s.wait):
		return nil, s.giveUp(errNoMemory)
	case int64(len(whole)) == length:
		return whole, nil
	}
	r, err := s.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	whole = make([]byte, length)
	_, err = io.ReadFull(r, whole)
	return whole, err
}

// measure reads to just past limit. It also returns the body, if that was cheap to keep.
func (s *Spool) measure(limit int64) (whole []byte, length int64, w weight, err error) {
	if len(s.codings) == 0 && s.length >= 0 && s.length <= inMemory {
		for err == nil {
			err = s.pull(-1)
		}
		if head, ok := s.inMemory(); ok { // the usual case needs no second copy
			_, _ = w.Write(head)
			return head, int64(len(head)), w, nil
		}
	}
	r, err := s.Open()
	if err != nil {
		return nil, 0, 0, err
	}
	defer r.Close()
	first := firstPass{room: &s.scratch, dropped: len(s.codings) == 0 && s.length > inMemory} // it is known not to fit
	length, err = io.Copy(io.MultiWriter(&w, &first), io.LimitReader(r, limit+1))
	return first.kept, length, w, err
}

// A firstPass keeps what is written to it, until that is too much.
type firstPass struct {
	room    *share
	kept    []byte
	dropped bool
}

func (f *firstPass) Write(p []byte) (int, error) {
	if !f.dropped {
		var ok bool
		if f.kept, ok = appendWithin(f.room, f.kept, p, 0); !ok {
			f.kept, f.dropped = nil, true
			f.room.release(false)
		}
	}
	return len(p), nil
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the body is %w: the limit is %s, after decompression", flow.ErrTooLarge, size(limit))
}
