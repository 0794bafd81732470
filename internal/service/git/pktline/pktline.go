// Package pktline reads and writes the framing of git's protocols, as
// gitprotocol-common(5) defines it. A [Reader] takes no byte past the packet
// that it returns, so a pack may follow on the same stream.
package pktline

import (
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"drawbar/internal/body"
)

const (
	// MaxPayload is the most that one packet holds.
	MaxPayload = 65516
	// FlushPacket ends a message.
	FlushPacket = "0000"
	// DelimPacket parts the sections of a message in protocol version 2.
	DelimPacket = "0001"

	prefixSize = 4
)

// Kind tells data from the packets that only mark a place.
type Kind int

// The kinds of packet.
const (
	Data Kind = iota
	Flush
	Delim
)

// A Reader reads packets.
type Reader struct {
	source io.Reader
	buffer []byte
}

// NewReader reads from source, which it does not buffer.
func NewReader(source io.Reader) *Reader {
	return &Reader{source: source, buffer: make([]byte, 256)}
}

// Next returns a packet, whose payload is valid until the next call. The error
// is io.EOF only if the stream ends between packets.
func (r *Reader) Next() (Kind, []byte, error) {
	prefix := r.buffer[:prefixSize]
	if _, err := io.ReadFull(r.source, prefix); err != nil {
		return Data, nil, err
	}
	var length [2]byte
	if _, err := hex.Decode(length[:], prefix); err != nil {
		return Data, nil, fmt.Errorf("%q is not the length of a pkt-line", prefix)
	}
	size := int(length[0])<<8 | int(length[1])
	switch {
	case size == 0:
		return Flush, nil, nil
	case size == 1:
		return Delim, nil, nil
	case size < prefixSize || size > prefixSize+MaxPayload:
		return Data, nil, fmt.Errorf("%q is not the length of a pkt-line", prefix)
	}
	size -= prefixSize
	r.buffer = slices.Grow(r.buffer[:0], size)
	payload := r.buffer[:size]
	if _, err := io.ReadFull(r.source, payload); err != nil {
		return Data, nil, body.CutShort(err)
	}
	return Data, payload, nil
}

// Append adds one packet to dst. It panics on a payload past MaxPayload.
func Append(dst []byte, payload string) []byte {
	if len(payload) > MaxPayload {
		panic("pktline: payload too long")
	}
	return append(appendLength(dst, len(payload)), payload...)
}

func appendLength(dst []byte, payloadSize int) []byte {
	size := prefixSize + payloadSize
	return hex.AppendEncode(dst, []byte{byte(size >> 8), byte(size)})
}
