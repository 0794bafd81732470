package sigv4

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// maxChunk bounds memory: a chunk's signature comes before it, so it is held whole. SDKs send 64 KiB to 1 MiB.
	maxChunk   = 16 << 20
	maxTrailer = 16 << 10

	chunkMark   = ";chunk-signature="
	trailerMark = "x-amz-trailer-signature:"
)

var (
	errFraming = errors.New("its body is not in aws-chunked form")
	emptyHash  = hexHash(nil)
)

// A chain signs the parts of a body, each over the signature before it.
// https://docs.aws.amazon.com/AmazonS3/latest/API/sigv4-streaming-trailers.html
type chain struct {
	claim    *Claim
	key      []byte
	at       time.Time
	previous string
}

func (c *chain) next(kind, hashes string) string {
	c.previous = c.claim.sign(c.key, algorithm+kind, c.at, c.previous+"\n"+hashes)
	return c.previous
}

func (v *Verified) signChunks(out *http.Request, ours chain) {
	wrap := func(body io.ReadCloser) io.ReadCloser {
		return &chunkReader{
			Closer: body, source: bufio.NewReader(body), trailer: v.payload == signedWithTrailer,
			theirs: chain{v.Claim, v.key, v.Time, v.signature}, ours: ours,
		}
	}
	if out.Body != nil {
		out.Body = wrap(out.Body)
	}
	if again := out.GetBody; again != nil {
		out.GetBody = func() (io.ReadCloser, error) {
			body, err := again()
			return wrap(body), err
		}
	}
}

// A chunkReader changes nothing but the signatures, so the length stays. It releases only what it has checked.
type chunkReader struct {
	io.Closer
	source       *bufio.Reader
	trailer      bool
	theirs, ours chain
	ready        bytes.Buffer
	err          error
}

func (c *chunkReader) Read(p []byte) (int, error) {
	if c.ready.Len() == 0 && c.err == nil {
		var last bool
		switch last, c.err = c.readChunk(); {
		case errors.Is(c.err, io.EOF):
			c.err = io.ErrUnexpectedEOF
			fallthrough
		case c.err != nil:
			c.ready.Reset()
		case last:
			c.err = io.EOF
		}
	}
	if c.ready.Len() == 0 {
		return 0, c.err
	}
	return c.ready.Read(p)
}

func (c *chunkReader) readChunk() (last bool, err error) {
	line, err := c.source.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return false, errFraming
	} else if err != nil {
		return false, err
	}
	digits, signature, _ := strings.Cut(string(line), chunkMark)
	signature, ended := strings.CutSuffix(signature, "\r\n")
	size, err := strconv.ParseUint(digits, 16, 63)
	if err != nil || !ended {
		return false, errFraming
	} else if size > maxChunk {
		return false, fmt.Errorf("a signed chunk has %d bytes; the limit is %d MiB", size, maxChunk>>20)
	}
	c.ready.Reset()
	c.ready.Write(line)
	start := c.ready.Len()
	if size > 0 {
		if _, err := io.CopyN(&c.ready, c.source, int64(size)+2); err != nil {
			return false, err
		} else if !bytes.HasSuffix(c.ready.Bytes()[start:], []byte("\r\n")) {
			return false, errFraming
		}
	}
	chunk := c.ready.Bytes()
	hashes := emptyHash + "\n" + hexHash(chunk[start:][:size])
	if !equal(signature, c.theirs.next("-PAYLOAD", hashes)) {
		return false, ErrMismatch
	}
	copy(chunk[len(digits)+len(chunkMark):], c.ours.next("-PAYLOAD", hashes))
	if size > 0 {
		return false, nil
	}
	return true, c.readEnd()
}

// readEnd reads what follows the empty chunk. Clients differ in how they end a trailer's lines.
func (c *chunkReader) readEnd() error {
	rest, err := io.ReadAll(io.LimitReader(c.source, maxTrailer+1))
	if err != nil {
		return err
	}
	end := string(rest)
	fields, signature, signed := strings.Cut(end, trailerMark)
	if len(rest) > maxTrailer || signed != c.trailer || !signed && end != "\r\n" {
		return errFraming
	}
	if signed {
		var canonical []byte
		for field := range strings.FieldsFuncSeq(fields, func(r rune) bool { return r == '\r' || r == '\n' }) {
			name, value, _ := strings.Cut(field, ":")
			canonical = append(canonical, strings.ToLower(name)+":"+strings.TrimSpace(value)+"\n"...)
		}
		hash := hexHash(canonical)
		if !equal(strings.TrimRight(signature, "\r\n"), c.theirs.next("-TRAILER", hash)) {
			return ErrMismatch
		}
		copy(rest[len(fields)+len(trailerMark):], c.ours.next("-TRAILER", hash))
	}
	c.ready.Write(rest)
	return nil
}
