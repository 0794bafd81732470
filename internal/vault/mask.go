package vault

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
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

// maskInPlace reports whether it changed data.
func (v *Vault) maskInPlace(data []byte) (changed bool) {
	for _, m := range v.masks {
		for rest := data; ; changed = true {
			i := bytes.Index(rest, m.secret)
			if i < 0 {
				break
			}
			rest = rest[i+copy(rest[i:], m.decoy):]
		}
	}
	return changed
}

// MaskText returns text with decoys in place of real credentials. The length is kept.
func (v *Vault) MaskText(text string) string {
	if data := []byte(text); v.maskInPlace(data) {
		return string(data)
	}
	return text
}

// MaskHeader applies [Vault.MaskText] to every value of a reply's header or trailer.
func (v *Vault) MaskHeader(header http.Header) {
	for _, values := range header {
		for i, value := range values {
			values[i] = v.MaskText(value)
		}
	}
}

// Mask is [Vault.MaskText] for a decoded stream. It passes on what it has read at
// once, but for a tail that could begin a secret.
//
// Use it only on replies from a host that was sent a real credential. A server
// that works with the client could learn a secret a byte at a time from which tails are held.
func (v *Vault) Mask(r io.Reader) io.Reader {
	if len(v.masks) == 0 {
		return r
	}
	return &maskReader{vault: v, source: r}
}

type maskReader struct {
	vault  *Vault
	source io.Reader
	buffer []byte
	ready  []byte // masked, and not yet handed over
	held   []byte // follows ready
	err    error
}

func (m *maskReader) Read(p []byte) (int, error) {
	for len(m.ready) == 0 && len(p) > 0 {
		if m.err != nil {
			return 0, m.err
		}
		m.fill()
	}
	n := copy(p, m.ready)
	m.ready = m.ready[n:]
	return n, nil
}

func (m *maskReader) fill() {
	if m.buffer == nil {
		m.buffer = make([]byte, 16<<10+len(m.vault.masks[0].secret))
	}
	kept := copy(m.buffer, m.held)
	n, err := m.source.Read(m.buffer[kept:])
	data := m.buffer[:kept+n]
	m.vault.maskInPlace(data)
	end := len(data)
	if err != io.EOF { // a broken stream loses its tail, which may be most of a secret
		end = m.vault.tailStart(data)
	}
	m.ready, m.held, m.err = data[:end], data[end:], err
}

// tailStart returns where the longest end of data that could begin a secret starts.
func (v *Vault) tailStart(data []byte) int {
	start := len(data)
	for _, m := range v.masks {
		for i := max(0, len(data)-len(m.secret)+1); i < start; i++ {
			if data[i] == m.secret[0] && bytes.HasPrefix(m.secret, data[i:]) {
				start = i
			}
		}
	}
	return start
}
