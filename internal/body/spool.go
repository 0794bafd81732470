// Package body lets a request's body be inspected and then sent on unchanged.
// Only what is inspected, or arrives while the request is held, is kept.
package body

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"drawbar/internal/flow"
)

// MaxSpooled is the most of one body that is kept for inspection.
const MaxSpooled = 8 << 30

const chunkSize = 64 << 10

// A Spool is a [flow.Body] over a stream that can be read only once.
type Spool struct {
	length  int64
	codings []string

	pulling sync.Mutex // held across a read of source, which may block
	source  io.Reader

	mu    sync.Mutex
	kept  store
	end   error  // io.EOF, or why no more can be kept
	whole []byte // the decoded body, once Bytes has read it
}

// NewSpool wraps source, whose length is -1 if unknown. Large bodies go to an
// unnamed file in dir, or in the system's temporary folder if dir is "".
func NewSpool(source io.Reader, length int64, header http.Header, dir string) *Spool {
	s := &Spool{source: source, length: length, codings: Codings(header), kept: store{dir: dir, expected: length}}
	if length == 0 {
		s.end, s.codings = io.EOF, nil
	}
	return s
}

// Open implements [flow.Body].
func (s *Spool) Open() (io.ReadCloser, error) {
	return Decode(&cursor{spool: s, keep: true}, s.codings)
}

// Bytes implements [flow.Body].
func (s *Spool) Bytes(limit int64) ([]byte, error) {
	s.mu.Lock()
	whole := s.whole
	s.mu.Unlock()
	if whole == nil && s.length <= limit {
		var err error
		if whole, err = s.readWhole(limit); errors.Is(err, flow.ErrTooLarge) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("read the body: %w", err)
		}
	}
	if s.length > limit || int64(len(whole)) > limit {
		return nil, tooLarge(limit)
	}
	s.mu.Lock()
	s.whole = whole
	s.mu.Unlock()
	return whole, nil
}

func (s *Spool) readWhole(limit int64) ([]byte, error) {
	if len(s.codings) == 0 && s.length >= 0 && s.length <= inMemory {
		// The usual case needs no second copy.
		var err error
		for err == nil {
			err = s.pull(-1)
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.kept.head, nil
	}
	r, err := s.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	head, err := io.ReadAll(io.LimitReader(r, min(limit, inMemory)+1))
	if err != nil || int64(len(head)) <= min(limit, inMemory) {
		return head, err
	}
	// Measure before keeping, so that a bomb costs no memory.
	rest, err := io.Copy(io.Discard, io.LimitReader(r, limit+1-int64(len(head))))
	if total := int64(len(head)) + rest; err == nil && total <= limit {
		return s.readExactly(total)
	}
	return nil, cmp.Or(err, tooLarge(limit))
}

func (s *Spool) readExactly(size int64) ([]byte, error) {
	r, err := s.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	whole := make([]byte, size)
	_, err = io.ReadFull(r, whole)
	return whole, err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the body is %w: the limit is %s, after decompression", flow.ErrTooLarge, size(limit))
}

// Digest reads the whole body as it was sent, and returns its digest.
func (s *Spool) Digest() (flow.Digest, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, &cursor{spool: s, keep: true})
	return flow.Digest(hash.Sum(nil)), err
}

// ReadAhead keeps what the client sends until the body ends or ctx is done.
// An HTTP/1 server sees a client leave only once it has read the whole body.
func (s *Spool) ReadAhead(ctx context.Context) {
	for ctx.Err() == nil {
		if s.pullUnless(func() bool { return ctx.Err() != nil }) != nil {
			return
		}
	}
}

// Original returns the body as it was sent, for forwarding. It keeps nothing
// more, so it comes after every inspection.
func (s *Spool) Original() io.Reader {
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(s.end, io.EOF) && s.kept.file == nil {
		return bytes.NewReader(s.kept.head)
	}
	return &cursor{spool: s}
}

// Close frees what was kept.
func (s *Spool) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end = errors.New("the request has ended")
	return s.kept.close()
}

// pull keeps the next piece of the source, unless more than have bytes are kept
// already. A negative have always pulls.
func (s *Spool) pull(have int64) error {
	return s.pullUnless(func() bool { return have >= 0 && s.kept.size > have })
}

// pullUnless calls needless under s.mu, once no other reader is at the source.
func (s *Spool) pullUnless(needless func() bool) error {
	s.pulling.Lock()
	defer s.pulling.Unlock()
	s.mu.Lock()
	skip, end := needless(), s.end
	s.mu.Unlock()
	switch {
	case skip:
		return nil
	case end != nil:
		return end
	}

	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	n, err := s.source.Read(chunk[:])

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.end != nil {
		return s.end
	}
	if keepErr := s.kept.append(chunk[:n]); keepErr != nil {
		err = keepErr
	}
	s.end = err
	return nil
}

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A cursor reads what is kept, and then the source.
type cursor struct {
	spool  *Spool
	offset int64
	keep   bool
}

func (c *cursor) Read(p []byte) (int, error) {
	s := c.spool
	for {
		if n, ok, err := c.readKept(p); ok {
			return n, err
		}
		if !c.keep {
			return c.readSource(p)
		}
		if err := s.pull(c.offset); err != nil {
			return 0, err
		}
	}
}

// readKept reports false if the next bytes are still in the source.
func (c *cursor) readKept(p []byte) (n int, ok bool, err error) {
	s := c.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.offset >= s.kept.size {
		return 0, s.end != nil, s.end
	}
	n, err = s.kept.readAt(p, c.offset)
	c.offset += int64(n)
	return n, true, err
}

func (c *cursor) readSource(p []byte) (int, error) {
	c.spool.pulling.Lock()
	defer c.spool.pulling.Unlock()
	// A last read-ahead may have finished while we waited for the lock.
	if n, ok, err := c.readKept(p); ok {
		return n, err
	}
	return c.spool.source.Read(p)
}

func size(n int64) string {
	switch {
	case n >= 1<<30 && n%(1<<30) == 0:
		return fmt.Sprintf("%d GiB", n>>30)
	case n >= 1<<20 && n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
