package pktline

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"drawbar/internal/body"
)

// The bands of side-band-64k. A packet's first byte names its band.
const (
	BandData     = 1
	BandProgress = 2
	BandError    = 3
)

// AppendBand adds data to dst on one band, in as many packets as it takes.
func AppendBand(dst []byte, band byte, data []byte) []byte {
	for chunk := range slices.Chunk(data, MaxPayload-1) {
		dst = append(append(appendLength(dst, 1+len(chunk)), band), chunk...)
	}
	return dst
}

// DataBand returns the data band of an answer to a fetch, in any version of the
// protocol. It skips progress, and the text sections that come before the pack.
func DataBand(source io.Reader) io.Reader { return &dataBand{packets: NewReader(source)} }

type dataBand struct {
	packets *Reader
	rest    []byte
	begun   bool
	err     error
}

func (d *dataBand) Read(p []byte) (int, error) {
	for len(d.rest) == 0 {
		if d.err != nil {
			return 0, d.err
		}
		d.err = d.advance()
	}
	n := copy(p, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}

func (d *dataBand) advance() error {
	kind, payload, err := d.packets.Next()
	switch {
	case err != nil:
		return body.CutShort(err)
	case kind == Flush && d.begun:
		return io.EOF
	case len(payload) == 0 || payload[0] == BandProgress:
	case payload[0] == BandData:
		d.begun, d.rest = true, payload[1:]
	case payload[0] == BandError || bytes.HasPrefix(payload, []byte("ERR ")):
		return fmt.Errorf("the server says %.200q", payload)
	case d.begun:
		return fmt.Errorf("a packet is on unknown band %d", payload[0])
	}
	return nil
}
