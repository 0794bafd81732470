package vault

import (
	"io"
	"net/http"
	"strings"
)

// MaskText returns text with decoys in place of real credentials. The length is kept.
func (v *Vault) MaskText(text string) string {
	if data := []byte(text); v.mask(data) {
		return string(data)
	}
	return text
}

// MaskHeader puts whole decoys in place of real credentials in a reply's header or trailer.
// A redirect may hold one in a URL within a URL, with any of its characters escaped.
func (v *Vault) MaskHeader(header http.Header) {
	for _, values := range header {
		for i, value := range values {
			for depth := range min(strings.Count(value, "%"), maxEscapes) + 1 {
				value = v.maskEscaped(value, depth)
			}
			values[i] = value
		}
	}
}

const maxEscapes = 3

// maskEscaped masks what value spells once it has been unescaped depth times.
func (v *Vault) maskEscaped(value string, depth int) string {
	text := []byte(value)
	for range depth {
		text = appendUnescaped(nil, text)
	}
	found := v.findSecrets(text)
	if len(found) == 0 {
		return value
	}
	places := placesIn(value, depth)
	var masked strings.Builder
	done := 0
	for _, m := range found {
		if start := places[m.start]; start >= done {
			masked.WriteString(value[done:start] + m.decoy)
			done = places[m.start+len(m.text)]
		}
	}
	return masked.String() + value[done:]
}

// placesIn returns where in value each byte of its unescaped form starts, and then its end.
func placesIn(value string, depth int) []int {
	text, places := []byte(value), make([]int, len(value)+1)
	for i := range places {
		places[i] = i
	}
	for range depth {
		var outer []int
		for i := 0; i < len(text); i++ {
			outer = append(outer, places[i])
			if _, escaped := escapeAt(text, i); escaped {
				i += 2
			}
		}
		outer = append(outer, len(value))
		text, places = appendUnescaped(nil, text), outer
	}
	return places
}

// Mask is [Vault.MaskText] for a decoded stream. It passes on what it has read at
// once, but for a tail that could begin a secret.
//
// Use it only on replies from a host that was sent a real credential. A server
// that works with the client could try guesses at a secret, and see which one is masked.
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
