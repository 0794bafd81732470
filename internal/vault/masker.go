package vault

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"net/url"
	"slices"
	"strings"
)

// A mask is one spelling of a secret and the same spelling of its decoy. They
// have one length, so a masked reply keeps its Content-Length.
type mask struct{ secret, decoy []byte }

// spellings are the ways in which a server repeats what it was sent.
var spellings = []func(string) string{
	func(text string) string { return text },
	url.QueryEscape,
	strings.NewReplacer(`/`, `\/`, `"`, `\"`, `\`, `\\`).Replace, // in JSON
	inBase64(0), inBase64(1), inBase64(2), // in a Basic header, after a user name of any length
}

// inBase64 returns the characters that text alone decides, when it starts offset bytes into a group.
func inBase64(offset int) func(string) string {
	return func(text string) string {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), text...))
		return encoded[(offset*8+5)/6 : (offset+len(text))*8/6]
	}
}

// maskable leaves out placeholders such as "ollama" and "not-needed", which are
// ordinary words in a reply too.
func maskable(secret string) bool {
	return len(secret) >= 16 || len(secret) >= 8 && strings.ContainsAny(secret, "0123456789")
}

func masksFor(entries []*entry) []mask {
	var masks []mask
	for _, e := range entries {
		if !maskable(e.secret.reveal()) {
			continue
		}
		for _, spell := range spellings {
			secret := []byte(spell(e.secret.reveal()))
			if !slices.ContainsFunc(masks, func(m mask) bool { return bytes.Equal(m.secret, secret) }) {
				decoy := bytes.Repeat([]byte("x"), len(secret))
				copy(decoy, spell(e.decoy))
				masks = append(masks, mask{secret, decoy})
			}
		}
	}
	// Longest first, since one secret may hold another.
	slices.SortStableFunc(masks, func(a, b mask) int { return len(b.secret) - len(a.secret) })
	return masks
}

// A masker finds every mask in one pass, which whole git clones go through. It
// samples four bytes at each stride, and strides too short to step over a secret.
type masker struct {
	masks  []mask
	stride int
	starts map[uint32][]candidate // by each sample that the start of a secret could give
	maybe  [1 << 10]uint64        // a bit for each key of starts, to spare most look-ups
}

type candidate struct {
	mask
	offset int // of the sample in the secret
}

const sampleSize = 4

func newMasker(masks []mask) *masker {
	k := &masker{masks: masks, stride: 32, starts: map[uint32][]candidate{}}
	for _, m := range masks {
		k.stride = min(k.stride, len(m.secret)-sampleSize+1)
	}
	for _, m := range masks {
		for offset := range k.stride {
			sample := binary.LittleEndian.Uint32(m.secret[offset:])
			k.starts[sample] = append(k.starts[sample], candidate{m, offset})
			word, bit := slot(sample)
			k.maybe[word] |= bit
		}
	}
	return k
}

func slot(sample uint32) (word uint32, bit uint64) {
	hash := sample * 0x9e3779b1 >> 16
	return hash / 64, 1 << (hash % 64)
}

// apply masks data in place, and reports whether that changed it.
func (k *masker) apply(data []byte) (changed bool) {
	for i := 0; i+sampleSize <= len(data); i += k.stride {
		sample := binary.LittleEndian.Uint32(data[i:])
		if word, bit := slot(sample); k.maybe[word]&bit == 0 {
			continue
		}
		for _, c := range k.starts[sample] {
			if start := i - c.offset; start >= 0 && bytes.HasPrefix(data[start:], c.secret) {
				copy(data[start:], c.decoy)
				changed = true
			}
		}
	}
	return changed
}

// tailStart returns where the longest end of data that could begin a secret starts.
func (k *masker) tailStart(data []byte) int {
	start := len(data)
	for _, m := range k.masks {
		for i := max(0, len(data)-len(m.secret)+1); i < start; i++ {
			if data[i] == m.secret[0] && bytes.HasPrefix(m.secret, data[i:]) {
				start = i
			}
		}
	}
	return start
}
