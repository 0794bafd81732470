// Package packtest writes packs for tests, including those that git never would.
// It shares no code with the reader that it tests.
package packtest

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
)

// The types of entry.
const (
	TypeCommit   = 1
	TypeTree     = 2
	TypeBlob     = 3
	TypeOfsDelta = 6
	TypeRefDelta = 7
)

// Commit returns a SHA-1 commit whose tree depends on its message.
func Commit(message string, parents ...string) []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "tree %x\n", sha1.Sum([]byte(message)))
	for _, parent := range parents {
		fmt.Fprintf(&b, "parent %s\n", parent)
	}
	fmt.Fprintf(&b, "author A <a@example.com> 1 +0000\ncommitter A <a@example.com> 1 +0000\n\n%s\n", message)
	return b.Bytes()
}

// ID returns the SHA-1 id of a commit.
func ID(commit []byte) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "commit %d\x00%s", len(commit), commit)))
}

// FakeID returns an id that is one digit repeated.
func FakeID(digit string) string { return strings.Repeat(digit, 40) }

// Delta inserts the start of result, and copies whatever ending it shares with base.
func Delta(base, result []byte) []byte {
	shared := 0
	for shared < min(len(base), len(result)) && base[len(base)-1-shared] == result[len(result)-1-shared] {
		shared++
	}
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(base))), uint64(len(result)))
	for text := result[:len(result)-shared]; len(text) > 0; {
		n := min(len(text), 127)
		delta, text = append(append(delta, byte(n)), text[:n]...), text[n:]
	}
	if shared > 0 {
		delta = binary.LittleEndian.AppendUint32(append(delta, 0xff), uint32(len(base)-shared))
		delta = append(delta, byte(shared), byte(shared>>8), byte(shared>>16))
	}
	return delta
}

// A Pack is built entry by entry. Each method that adds one returns its offset.
type Pack struct {
	entries bytes.Buffer
	count   uint32
	zlib    *zlib.Writer
}

// Of returns a pack of whole commits.
func Of(commits ...[]byte) []byte {
	var p Pack
	for _, commit := range commits {
		p.Add(TypeCommit, commit)
	}
	return p.Bytes()
}

// Add adds a whole object.
func (p *Pack) Add(kind byte, content []byte) int {
	return p.AddRaw(EntryHeader(kind, uint64(len(content))), content)
}

// AddOfsDelta adds a delta against the entry at offset base.
func (p *Pack) AddOfsDelta(base int, delta []byte) int {
	distance := 12 + p.entries.Len() - base
	encoded := []byte{byte(distance & 0x7f)}
	for distance >>= 7; distance > 0; distance >>= 7 {
		distance--
		encoded = append([]byte{0x80 | byte(distance&0x7f)}, encoded...)
	}
	return p.AddRaw(append(EntryHeader(TypeOfsDelta, uint64(len(delta))), encoded...), delta)
}

// AddRefDelta adds a delta against the object with the id base.
func (p *Pack) AddRefDelta(base string, delta []byte) int {
	raw, _ := hex.DecodeString(base)
	return p.AddRaw(append(EntryHeader(TypeRefDelta, uint64(len(delta))), raw...), delta)
}

// AddRaw adds content under a header that need not be true.
func (p *Pack) AddRaw(header, content []byte) int {
	offset := 12 + p.entries.Len()
	p.entries.Write(header)
	if p.zlib == nil {
		p.zlib, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	}
	p.zlib.Reset(&p.entries)
	_, _ = p.zlib.Write(content) // a bytes.Buffer does not fail
	_ = p.zlib.Close()
	p.count++
	return offset
}

// RepeatFrom adds the last entry, which is at offset, so many times more.
func (p *Pack) RepeatFrom(offset, times int) {
	p.entries.Write(bytes.Repeat(p.entries.Bytes()[offset-12:], times))
	p.count += uint32(times)
}

// Bytes returns the pack with its header and checksum.
func (p *Pack) Bytes() []byte {
	data := append(Header(p.count), p.entries.Bytes()...)
	sum := sha1.Sum(data)
	return append(data, sum[:]...)
}

// Header returns the start of a pack.
func Header(count uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), count)
}

// EntryHeader returns an entry's type and size.
func EntryHeader(kind byte, size uint64) []byte {
	first := kind<<4 | byte(size&15)
	if size < 16 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{0x80 | first}, size>>4)
}
