package gitssh

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"drawbar/internal/service/git/pktline"
)

const (
	// loginLimit leaves a person time to touch a key, or to answer their agent's dialog.
	loginLimit = 2 * time.Minute
	// goodbyeLimit is how long ssh may take to end by itself.
	goodbyeLimit = time.Second
)

// A session is a running ssh.
type session struct {
	login
	stdin  io.WriteCloser
	stdout *bufio.Reader
	pipe   *os.File // behind stdout
	stderr tail

	kill   context.CancelFunc
	ended  chan struct{}
	status error // once it has ended

	written atomic.Bool // it has had a request, so a flush could be taken for a part of one
	spoiled atomic.Bool
}

// run starts cmd, which kill ends, and waits until the server speaks or ctx is done.
func (s *session) run(ctx context.Context, cmd *exec.Cmd) (err error) {
	var theirs *os.File // with a pipe of its own, Wait would discard what has not been read
	if s.pipe, theirs, err = os.Pipe(); err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr, s.stdout, s.ended = theirs, &s.stderr, bufio.NewReader(s.pipe), make(chan struct{})
	if s.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if _ = theirs.Close(); err != nil {
		return errors.Join(err, s.pipe.Close())
	}
	go func() {
		s.status = cmd.Wait()
		close(s.ended)
	}()

	ctx, cancel := context.WithTimeout(ctx, loginLimit)
	defer cancel()
	defer context.AfterFunc(ctx, s.abort)()
	if _, err := s.stdout.Peek(1); err != nil {
		if s.close(); ctx.Err() != nil {
			return s.tooSlow()
		}
		return s.explain()
	}
	s.version2 = isVersion2(s.stdout)
	return nil
}

// write sends a request while its answer is read. Only in version 2 can another follow.
func (s *session) write(body io.Reader) {
	s.written.Store(true)
	go func() {
		source := &watchedReader{Reader: body}
		_, _ = io.Copy(s.stdin, source) // if ssh takes no more, its output says why
		if source.broke {
			s.abort()
		} else if !s.version2 {
			_ = s.stdin.Close()
		}
	}()
}

type watchedReader struct {
	io.Reader
	broke bool
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.broke = err != nil && !errors.Is(err, io.EOF)
	return n, err
}

func (s *session) usable() bool {
	select {
	case <-s.ended:
		return false
	default:
		return !s.spoiled.Load() && (s.version2 || !s.written.Load())
	}
}

// message returns the server's next message, and rest all that it has left to say.
func (s *session) message(ctx context.Context) io.ReadCloser {
	return &answer{session: s, source: untilFlush(s.stdout), release: context.AfterFunc(ctx, s.abort)}
}

func (s *session) rest(ctx context.Context) io.ReadCloser {
	return &answer{session: s, source: s.stdout, release: context.AfterFunc(ctx, s.abort), last: true}
}

// An answer ends in an error if ssh has failed, so that a part cannot pass for the whole.
type answer struct {
	*session
	source  io.Reader
	release func() bool
	last    bool
}

func (a *answer) Read(p []byte) (int, error) {
	n, err := a.source.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) || a.last && errors.Is(err, io.EOF) {
		if a.close(); !a.last || a.status != nil {
			err = a.explain()
		}
	}
	return n, err
}

func (a *answer) Close() error {
	defer a.release()
	if _, err := io.CopyN(io.Discard, a, maxUnread); !errors.Is(err, io.EOF) {
		a.abort()
	}
	return nil
}

func (s *session) abort() {
	s.spoiled.Store(true)
	s.kill()
	_ = s.pipe.Close()
}

// close says goodbye as git does, or the server would log an error. It may be called again.
func (s *session) close() {
	defer time.AfterFunc(goodbyeLimit, s.kill).Stop()
	if s.usable() {
		_, _ = io.WriteString(s.stdin, pktline.FlushPacket)
	}
	_ = s.stdin.Close()
	<-s.ended
	s.abort()
}

const maxTail = 4 << 10

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-maxTail, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
