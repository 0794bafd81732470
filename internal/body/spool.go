// Package body lets a request's body be inspected and then sent on unchanged.
// Only what is inspected, or arrives while the request is held, is kept.
package body

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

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

	reading sync.Mutex // held across Bytes
	whole   []byte     // the decoded body, once Bytes has read it

	mu       sync.Mutex
	kept     store
	end      error // io.EOF, or why no more can be kept
	busy     error
	decoding int

	// These are set within a [Budget].
	ctx                         context.Context
	wait                        time.Duration
	scratch, wholeRoom, decoder share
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
	if err := s.Busy(); err != nil {
		return nil, err
	}
	if s.decoder.pool == nil || !slices.ContainsFunc(s.codings, hasLargeWindow) {
		return Decode(&cursor{spool: s, keep: true}, s.codings)
	}
	if s.length <= MaxSpooled {
		s.ReadAhead(s.ctx) // or a slow client would keep a decoder from the others
	}
	s.countDecoders(1)
	if !s.decoder.await(s.ctx, 1, s.wait) {
		return nil, s.giveUp(errNoDecoder)
	}
	done := sync.OnceFunc(func() { s.countDecoders(-1) })
	d, err := decode(&cursor{spool: s, keep: true}, s.codings)
	if err != nil {
		done()
		return nil, err
	}
	d.closed = done
	return d, nil
}

// countDecoders lets one spool's readers share a turn, so that none waits for its own.
func (s *Spool) countDecoders(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.decoding += change; s.decoding == 0 {
		s.decoder.release(false)
	}
}

// Busy returns an error that wraps [ErrBusy] if an inspector was refused memory.
// Such a body can be neither read nor forwarded.
func (s *Spool) Busy() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.busy
}

func (s *Spool) giveUp(why error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy = why
	return why
}

// Size returns how much of the body is held.
func (s *Spool) Size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kept.size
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
	if head, ok := s.inMemory(); ok {
		return bytes.NewReader(head)
	}
	return &cursor{spool: s}
}

// inMemory returns the body as it was sent, if all of it is there.
func (s *Spool) inMemory() ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kept.head, errors.Is(s.end, io.EOF) && s.kept.file == nil && s.busy == nil
}

// Close frees what was kept.
func (s *Spool) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end = errors.New("the request has ended")
	for _, held := range [...]*share{&s.kept.room, &s.scratch, &s.wholeRoom, &s.decoder} {
		held.release(true)
	}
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

func size(n int64) string {
	switch {
	case n >= 1<<30 && n%(1<<30) == 0:
		return fmt.Sprintf("%d GiB", n>>30)
	case n >= 1<<20 && n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
