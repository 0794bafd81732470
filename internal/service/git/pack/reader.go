package pack

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"

	"drawbar/internal/body"

	"github.com/klauspost/compress/zlib"
)

type entryType byte

const (
	typeCommit   entryType = 1
	typeTree     entryType = 2
	typeBlob     entryType = 3
	typeTag      entryType = 4
	typeOfsDelta entryType = 6
	typeRefDelta entryType = 7
)

// An entry is the header of one object in a pack.
type entry struct {
	kind       entryType
	offset     int64
	size       int64 // once inflated
	baseOffset int64 // of an OFS_DELTA
	baseID     ID    // of a REF_DELTA
}

// A Reader reads a pack's entries in order. It leaves the trailing checksum to
// the server, since no proof rests on it.
type Reader struct {
	format   Format
	count    uint32
	source   counter
	inflated int64
	*buffers
}

// buffers cost more to make than a small pack does to read, so they are pooled.
type buffers struct {
	// in is an io.ByteReader, so zlib takes no byte past the end of an entry.
	in    *bufio.Reader
	zlib  io.ReadCloser
	chunk [32 << 10]byte
}

var bufferPool = sync.Pool{New: func() any { return &buffers{in: bufio.NewReaderSize(nil, 32<<10)} }}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

// NewReader reads the pack's header, and no more.
func NewReader(source io.Reader, format Format) (*Reader, error) {
	r := &Reader{format: format, source: counter{Reader: source}}
	var header [12]byte
	if _, err := io.ReadFull(&r.source, header[:]); err != nil {
		return nil, fmt.Errorf("read the pack's header: %w", body.CutShort(err))
	}
	if version := binary.BigEndian.Uint32(header[4:]); string(header[:4]) != "PACK" || version != 2 && version != 3 {
		return nil, fmt.Errorf("%q does not start a pack of version 2 or 3", header[:8])
	}
	r.count = binary.BigEndian.Uint32(header[8:])
	return r, nil
}

// Empty reports whether the pack holds no object.
func (r *Reader) Empty() bool { return r.count == 0 }

// each calls visit, which must inflate the entry, until it reports that it has seen enough.
func (r *Reader) each(visit func(entry) (enough bool, err error)) error {
	if r.count > MaxObjects {
		return errObjects
	}
	r.buffers = bufferPool.Get().(*buffers)
	r.in.Reset(&r.source)
	defer func() {
		r.in.Reset(nil)
		bufferPool.Put(r.buffers)
		r.buffers = nil
	}()
	for i := range r.count {
		e, err := r.next()
		enough := false
		if err == nil {
			enough, err = visit(e)
		}
		if err != nil {
			return fmt.Errorf("read object %d of %d: %w", i+1, r.count, body.CutShort(err))
		}
		if enough {
			break
		}
	}
	return nil
}

func (r *Reader) offset() int64 { return r.source.n - int64(r.in.Buffered()) }

func (r *Reader) next() (entry, error) {
	e := entry{offset: r.offset()}
	first, err := r.in.ReadByte()
	if err != nil {
		return e, err
	}
	e.kind, e.size = entryType(first>>4&7), int64(first&15)
	if first&0x80 != 0 {
		high, err := binary.ReadUvarint(r.in)
		if err != nil {
			return e, err
		}
		if high >= 1<<56 {
			return e, errInflation
		}
		e.size |= int64(high) << 4
	}
	switch e.kind {
	case typeCommit, typeTree, typeBlob, typeTag:
	case typeOfsDelta:
		e.baseOffset, err = r.baseOffset(e.offset)
	case typeRefDelta:
		raw := r.chunk[:r.format.digits()/2]
		_, err = io.ReadFull(r.in, raw)
		e.baseID = ID(hex.EncodeToString(raw))
	default:
		err = fmt.Errorf("type %d is unknown", e.kind)
	}
	return e, err
}

func (r *Reader) baseOffset(from int64) (int64, error) {
	for distance := int64(-1); distance < from; {
		b, err := r.in.ReadByte()
		if err != nil {
			return 0, err
		}
		distance = (distance+1)<<7 | int64(b&0x7f)
		if b&0x80 == 0 {
			if distance == 0 || distance >= from {
				break
			}
			return from - distance, nil
		}
	}
	return 0, errors.New("a delta's base does not lie before it in the pack")
}

// inflate reads the entry's content, and returns it if keep is set.
func (r *Reader) inflate(e entry, keep bool) (content []byte, err error) {
	if r.zlib == nil {
		r.zlib, err = zlib.NewReader(r.in)
	} else {
		err = r.zlib.(zlib.Resetter).Reset(r.in, nil)
	}
	if keep {
		content = make([]byte, 0, e.size)
	}
	var size int64
	for err == nil && size <= e.size {
		var n int
		n, err = r.zlib.Read(r.chunk[:])
		size, r.inflated = size+int64(n), r.inflated+int64(n)
		if r.inflated > FreeInflation+MaxRatio*r.offset() {
			return nil, errInflation
		}
		if keep {
			content = append(content, r.chunk[:n]...)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if size != e.size {
		return nil, fmt.Errorf("it does not inflate to its stated %d bytes", e.size)
	}
	return content, nil
}
