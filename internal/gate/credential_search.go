package gate

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

const (
	// maxHeldBody is the longest plain body that is searched before any of it is sent.
	// Holding a longer one would double the time of its upload.
	maxHeldBody = 64 << 20
	// maxDecoded is what any encoded body may decode to.
	maxDecoded = 1 << 30
	// maxSwell is how many times its own size a large body may decode to.
	maxSwell = 100
	// A file that is itself compressed is opened too, unless it is as large as an image's layer.
	maxArchive, maxUnpacked = 8 << 20, 64 << 20

	searchChunk = 64 << 10
)

var (
	searchChunks = sync.Pool{New: func() any { return new([searchChunk]byte) }}
	errNotHeld   = errors.New("the rest of the body is not held")
)

// searchBody looks for misused decoys before the request goes anywhere. What
// cannot be waited for is left to a [watchedBody].
func (x *exchange) searchBody(wire *vault.Tripwire) {
	found := &x.facts.Credentials
	var err error
	if codings := body.Codings(x.request.Header); len(codings) > 0 {
		err = x.searchEncoded(wire, codings)
	} else if err = x.searchPlain(wire); err == nil {
		x.searchArchive(wire)
	}
	if err == nil {
		searchTrailer(wire, x.http.Trailer)
	}
	// A body that broke off fails again, and is reported, when it is sent.
	if found.Flowing = err != nil && !errors.Is(err, vault.ErrTripped); !found.Flowing {
		found.Decoys = append(found.Decoys, wire.Found()...)
	}
}

// searchPlain returns nil once the whole body is held. After errNotHeld, wire may still be in use.
func (x *exchange) searchPlain(wire *vault.Tripwire) error {
	if x.request.Length > maxHeldBody {
		return errNotHeld
	}
	content, err := x.spool.Open()
	if err != nil {
		return err
	}
	paced := &pacedReader{source: content}
	if length := x.request.Length; length > 0 && length <= searchChunk {
		return search(wire, paced, maxHeldBody)
	}
	done := make(chan error, 1)
	go func() { done <- search(wire, paced, maxHeldBody) }()
	defer paced.stopped.Store(true)
	interval, least := paceOf(x.request)
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-tick.C:
			if paced.read.Swap(0) < least {
				return errNotHeld
			}
		}
	}
}

// paceOf returns how much an upload brings in each interval. A slower body is a
// stream, whose client may be waiting for an answer.
func paceOf(r *flow.Request) (interval time.Duration, least int64) {
	switch kind := r.Header.Get("Content-Type"); {
	case r.Length > 0:
		return 2 * time.Second, 1
	case strings.HasPrefix(kind, "application/grpc"), strings.HasPrefix(kind, "application/connect+"):
		return 20 * time.Millisecond, maxHeldBody
	}
	return 250 * time.Millisecond, 256 << 10
}

type pacedReader struct {
	source  io.Reader
	read    atomic.Int64
	stopped atomic.Bool
}

func (p *pacedReader) Read(b []byte) (int, error) {
	if p.stopped.Load() {
		return 0, errNotHeld
	}
	n, err := p.source.Read(b)
	p.read.Add(int64(n))
	return n, err
}

// searchEncoded waits for the whole body, and searches it both as sent and decoded.
func (x *exchange) searchEncoded(wire *vault.Tripwire, codings []string) error {
	found := &x.facts.Credentials
	if x.request.Length > body.MaxSpooled {
		found.Unsearched = fmt.Errorf("the body is encoded, and %w to hold", flow.ErrTooLarge)
		return errNotHeld
	}
	x.spool.ReadAhead(x.ctx)
	if err := x.ctx.Err(); err != nil {
		return err
	}
	sent := &pacedReader{source: x.spool.Original()}
	if err := search(wire, sent, body.MaxSpooled); err != nil {
		if errors.Is(err, flow.ErrTooLarge) {
			x.facts.Unread = err
		}
		return err
	}
	if slices.Contains(codings, "aws-chunked") { // framing around an object's own bytes
		return nil
	}
	decoded, err := x.spool.Open()
	if err == nil {
		defer decoded.Close()
		err = search(wire, decoded, max(maxDecoded, maxSwell*sent.read.Load()))
	}
	if !errors.Is(err, vault.ErrTripped) {
		found.Unsearched = err
	}
	return nil
}

// searchArchive is a courtesy: to HTTP these are plain bytes, and those have been searched.
func (x *exchange) searchArchive(wire *vault.Tripwire) {
	if x.spool.Size() > maxArchive {
		return
	}
	held := bufio.NewReaderSize(x.spool.Original(), 16)
	var magic [4]byte
	start, _ := held.Peek(len(magic))
	copy(magic[:], start)
	coding := "gzip"
	if string(magic[:]) == "\x28\xb5\x2f\xfd" {
		coding = "zstd"
	} else if string(magic[:3]) != "\x1f\x8b\x08" {
		return
	}
	if unpacked, err := body.Decode(held, []string{coding}); err == nil {
		defer unpacked.Close()
		_ = search(wire, unpacked, maxUnpacked)
	}
}

func searchTrailer(wire *vault.Tripwire, trailer http.Header) {
	for name, values := range trailer {
		_, _ = io.WriteString(wire, name+": "+strings.Join(values, "\n")+"\n")
	}
}

func search(wire *vault.Tripwire, content io.Reader, limit int64) error {
	chunk := searchChunks.Get().(*[searchChunk]byte)
	defer searchChunks.Put(chunk)
	n, err := io.CopyBuffer(wire, io.LimitReader(content, limit+1), chunk[:])
	if err == nil && n > limit {
		return fmt.Errorf("the body is %w to search: the limit is %d MiB, after decompression", flow.ErrTooLarge, limit>>20)
	}
	return err
}
