package body

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	maxCodings = 2
	// RFC 9659 holds HTTP senders to 8 MiB; this leaves room for zstd's higher levels.
	maxZstdWindow = 64 << 20
)

// Codings returns the content codings in header, in the order that they were applied.
func Codings(header http.Header) []string {
	var codings []string
	for _, value := range header["Content-Encoding"] {
		for coding := range strings.SplitSeq(value, ",") {
			if coding = strings.ToLower(strings.TrimSpace(coding)); coding != "" && coding != "identity" {
				codings = append(codings, coding)
			}
		}
	}
	return codings
}

// Decode undoes codings as r is read. The caller limits how much it reads.
// Closing the result frees the decoders and leaves r open.
func Decode(r io.Reader, codings []string) (io.ReadCloser, error) {
	d, err := decode(r, codings)
	if err != nil {
		return nil, err
	}
	return d, nil
}

func decode(r io.Reader, codings []string) (*decoded, error) {
	if len(codings) > maxCodings {
		return nil, fmt.Errorf("body has %d content encodings; the limit is %d", len(codings), maxCodings)
	}
	d := &decoded{Reader: r}
	for _, coding := range slices.Backward(codings) {
		layer, err := decoder(d.Reader, coding)
		if err != nil {
			_ = d.Close()
			return nil, fmt.Errorf("undo content encoding %q: %w", coding, err)
		}
		d.Reader, d.layers = layer, append(d.layers, layer)
	}
	return d, nil
}

func decoder(r io.Reader, coding string) (io.ReadCloser, error) {
	switch coding {
	case "gzip", "x-gzip":
		return gzip.NewReader(r)
	case "deflate":
		source := bufio.NewReader(r)
		stream, err := zlib.NewReader(source)
		return soleStream{stream, source}, err
	case "br":
		return io.NopCloser(brotli.NewReader(r)), nil
	case "lz4": // not a registered coding, but ClickHouse's clients send it
		return io.NopCloser(lz4.NewReader(r)), nil
	case "zstd":
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	}
	return nil, errUnknownCoding
}

func hasLargeWindow(coding string) bool { return coding == "br" || coding == "zstd" || coding == "lz4" }

// A soleStream fails if anything follows it. Some servers would decode that too, and others drop it.
type soleStream struct {
	io.ReadCloser
	source *bufio.Reader
}

func (s soleStream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		if _, err = s.source.Peek(1); err == nil {
			err = errors.New("more data follows the compressed stream")
		}
	}
	return n, err
}

type decoded struct {
	io.Reader
	layers []io.Closer
	closed func() // may be nil
}

// Close reports nothing: a decoder's fault has already come out of Read.
func (d *decoded) Close() error {
	for _, layer := range d.layers {
		_ = layer.Close()
	}
	if d.closed != nil {
		d.closed()
	}
	return nil
}

var errUnknownCoding = errors.New("it is not gzip, deflate, br, zstd or lz4")

// CutShort is for a read that needed more: the end of the body is then an error.
func CutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
