package vault

import (
	"io"
	"net/http"
)

// MaskText returns text with decoys in place of real credentials. The length is kept.
func (v *Vault) MaskText(text string) string {
	if data := []byte(text); v.mask(data) {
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
	if len(m.buffer) <= 2*len(m.held) {
		m.buffer = make([]byte, 32<<10+2*len(m.held))
	}
	kept := copy(m.buffer, m.held)
	n, err := m.source.Read(m.buffer[kept:])
	data := m.buffer[:kept+n]
	m.vault.mask(data)
	end := len(data)
	if err != io.EOF { // a broken stream loses its tail, which may be most of a secret
		m.vault.mu.RLock()
		end = m.vault.secrets.tailStart(data)
		m.vault.mu.RUnlock()
	}
	m.ready, m.held, m.err = data[:end], data[end:], err
}
