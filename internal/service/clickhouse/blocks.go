package clickhouse

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"drawbar/internal/flow"
)

const (
	maxBlock      = 32 << 20 // clients send 1 MiB as a rule
	maxCompressed = 4 * maxBlock

	checksumSize = 16
	headerSize   = 9 // the method, the size with this header, and the size once decompressed

	methodNone = 0x02
	methodLZ4  = 0x82
	methodZstd = 0x90
)

// A blockReader undoes the framing that decompress=1 announces. It ignores
// checksums, as a server can be told to.
type blockReader struct {
	source  io.Reader
	spent   int
	pending []byte
}

func (b *blockReader) Read(p []byte) (int, error) {
	for len(b.pending) == 0 {
		if err := b.readBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, b.pending)
	b.pending = b.pending[n:]
	return n, nil
}

func (b *blockReader) readBlock() error {
	var head [checksumSize + headerSize]byte
	if _, err := io.ReadFull(b.source, head[:]); err != nil {
		return err // io.EOF only between blocks
	}
	method := head[checksumSize]
	stored := int64(binary.LittleEndian.Uint32(head[checksumSize+1:])) - headerSize
	size := int64(binary.LittleEndian.Uint32(head[checksumSize+5:]))
	switch {
	case method != methodNone && method != methodLZ4 && method != methodZstd:
		return fmt.Errorf("a block is compressed by method %#x, which is not LZ4 or zstd", method)
	case stored < 0:
		return errors.New("a compressed block is shorter than its header")
	case stored > maxBlock || size > maxBlock:
		return fmt.Errorf("a compressed block is %w: the limit is %d MiB", flow.ErrTooLarge, maxBlock>>20)
	}
	if b.spent += len(head) + int(stored); b.spent > maxCompressed {
		return errLongSQL
	}
	block, err := io.ReadAll(io.LimitReader(b.source, stored))
	if err != nil {
		return err
	}
	if int64(len(block)) < stored {
		return io.ErrUnexpectedEOF
	}
	if block, err = decompress(method, block, size); err != nil {
		return fmt.Errorf("decompress a block: %w", err)
	}
	if int64(len(block)) != size {
		return errors.New("a compressed block is not of the size that it states")
	}
	b.pending = block
	return nil
}

func decompress(method byte, block []byte, size int64) ([]byte, error) {
	switch method {
	case methodLZ4:
		plain := make([]byte, size)
		n, err := lz4.UncompressBlock(block, plain)
		return plain[:n], err
	case methodZstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(block, make([]byte, 0, size))
	}
	return block, nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})
