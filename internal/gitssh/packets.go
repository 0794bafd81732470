package gitssh

import (
	"bufio"
	"errors"
	"io"

	"drawbar/internal/service/git/pktline"
)

// untilFlush returns one message of source, with the flush that ends it.
func untilFlush(source io.Reader) *message { return &message{packets: pktline.NewReader(source)} }

type message struct {
	packets      *pktline.Reader
	packet, rest []byte
	whole        bool // the flush has been taken from the source
}

func (m *message) Read(p []byte) (int, error) {
	if len(m.rest) == 0 {
		if m.whole {
			return 0, io.EOF
		}
		switch kind, payload, err := m.packets.Next(); {
		case errors.Is(err, io.EOF):
			return 0, io.ErrUnexpectedEOF
		case err != nil:
			return 0, err
		case kind == pktline.Flush:
			m.rest, m.whole = []byte(pktline.FlushPacket), true
		case kind == pktline.Delim:
			m.rest = []byte(pktline.DelimPacket)
		default:
			m.packet = pktline.Append(m.packet[:0], string(payload))
			m.rest = m.packet
		}
	}
	n := copy(p, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}

// hasNoMore reports whether a client has said goodbye, by a flush or by leaving.
func hasNoMore(in *bufio.Reader) bool {
	next, _ := in.Peek(len(pktline.FlushPacket))
	return len(next) == 0 || string(next) == pktline.FlushPacket
}

// isVersion2 looks at a server's first packet. An empty repository may send a flush alone, and wait.
func isVersion2(advertisement *bufio.Reader) bool {
	length, _ := advertisement.Peek(len(pktline.FlushPacket))
	if string(length) != "000e" && string(length) != "000d" {
		return false
	}
	const line = "version 2"
	start, _ := advertisement.Peek(len(length) + len(line))
	return string(start[len(length):]) == line
}
