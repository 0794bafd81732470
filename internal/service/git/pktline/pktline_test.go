package pktline

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReaderLeavesWhatFollowsAPacket(t *testing.T) {
	source := strings.NewReader("0006a\n00040001000Bfoobar\n0000PACK")
	r := NewReader(source)
	for _, want := range []struct {
		kind    Kind
		payload string
	}{{Data, "a\n"}, {Data, ""}, {Delim, ""}, {Data, "foobar\n"}, {Flush, ""}} {
		if kind, payload, err := r.Next(); err != nil || kind != want.kind || string(payload) != want.payload {
			t.Fatalf("got %v %q %v, want %v", kind, payload, err, want)
		}
	}
	if rest, _ := io.ReadAll(source); string(rest) != "PACK" {
		t.Errorf("left %q", rest)
	}
}

func TestReaderRefusesBadFraming(t *testing.T) {
	for _, input := range []string{"0002", "0003", "00", "0005", "0009abc", "+005a", "00 5a", "0x05a", "fff1" + strings.Repeat("a", 0xfff1)} {
		if _, _, err := NewReader(strings.NewReader(input)).Next(); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("%.10q gave %v", input, err)
		}
	}
}

func TestDataBand(t *testing.T) {
	for _, c := range []struct{ name, answer, data, failure string }{
		{"version 2", "000dpackfile\n0007\x01PA0005\x010007\x02hi0007\x01CK0000", "PACK", ""},
		{"version 0 with shallow lines", "000dshallow x00000008NAK\n0009\x01PACK0000", "PACK", ""},
		{"error band", "0007\x01PA0009\x03oops", "PA", "oops"},
		{"error packet", "000fERR no such", "", "no such"},
		{"no pack", "0008NAK\n0000", "", "unexpected EOF"},
		{"no end", "0007\x01PA", "PA", "unexpected EOF"},
		{"text within the pack", "0007\x01PA0008NAK\n", "PA", "unknown band"},
	} {
		data, err := io.ReadAll(DataBand(strings.NewReader(c.answer)))
		if string(data) != c.data || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s: got %q, %v", c.name, data, err)
		}
	}
}

func TestDataSurvivesAnySplitIntoPackets(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for range 50 {
		var want, wire []byte
		for range 1 + random.IntN(6) {
			piece := make([]byte, []int{1, 11, MaxPayload - 1, MaxPayload, 1 + random.IntN(3*MaxPayload)}[random.IntN(5)])
			_, _ = source.Read(piece)
			want = append(want, piece...)
			wire = AppendBand(AppendBand(wire, BandData, piece), BandProgress, piece[:random.IntN(2)])
		}
		got, err := io.ReadAll(DataBand(iotest.HalfReader(bytes.NewReader(append(wire, FlushPacket...)))))
		if err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %d bytes of %d, %v", len(got), len(want), err)
		}
	}
}

func FuzzPacketsWriteBackAsRead(f *testing.F) {
	f.Add([]byte("0006a\n000400010000"))
	f.Add([]byte("000dpackfile\n0009\x01PACK0000"))
	f.Fuzz(func(t *testing.T, input []byte) {
		if data, _ := io.ReadAll(DataBand(bytes.NewReader(input))); len(data) > len(input) {
			t.Fatal("the data band is longer than its packets")
		}
		for r := NewReader(bytes.NewReader(input)); ; {
			kind, payload, err := r.Next()
			if err != nil {
				return
			}
			packet := [][]byte{Data: Append(nil, string(payload)), Flush: []byte(FlushPacket), Delim: []byte(DelimPacket)}[kind]
			if !bytes.EqualFold(packet[:4], input[:4]) || !bytes.HasPrefix(input[4:], packet[4:]) {
				t.Fatalf("read %q from %q", packet, input)
			}
			input = input[len(packet):]
		}
	})
}
