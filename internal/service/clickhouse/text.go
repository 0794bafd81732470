package clickhouse

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"drawbar/internal/flow"
)

// maxSQL is 64 times the server's default max_query_size. Rows do not count.
const maxSQL = 16 << 20

var errLongSQL = fmt.Errorf("the SQL is %w: the limit is %d MiB, not counting an insert's rows", flow.ErrTooLarge, maxSQL>>20)

// A text is SQL that is pulled from its stream only as far as a lexer looks.
// What was pulled is kept, so that it can be read in more than one way.
type text struct {
	kept []byte
	rest io.Reader // nil once it has ended
	cut  error     // why it ended, if it was cut short
	// missed is cut, once a lexer has wanted a byte beyond it.
	missed error
}

// has reports whether there is a byte at offset i.
func (t *text) has(i int) bool { return i < len(t.kept) || t.pull(i) }

func (t *text) pull(i int) bool {
	for i >= len(t.kept) && t.rest != nil {
		have := len(t.kept)
		t.kept = slices.Grow(t.kept, 512)
		n, err := t.rest.Read(t.kept[have:min(cap(t.kept), maxSQL+1)])
		t.kept = t.kept[:have+n]
		switch {
		case len(t.kept) > maxSQL:
			t.kept, t.rest, t.cut = t.kept[:maxSQL], nil, errLongSQL
		case err == io.EOF: // a wrapped EOF is a body cut short
			t.rest = nil
		case err != nil:
			t.rest, t.cut = nil, fmt.Errorf("read the body: %w", err)
		}
	}
	if i >= len(t.kept) {
		t.missed = t.cut
	}
	return i < len(t.kept)
}

// at returns the byte at offset i, or 0 past the end.
func (t *text) at(i int) byte {
	if !t.has(i) {
		return 0
	}
	return t.kept[i]
}

// index returns the offset of the first needle at or after from, or -1.
func (t *text) index(from int, needle []byte) int {
	for t.has(from + len(needle) - 1) {
		if i := bytes.Index(t.kept[from:], needle); i >= 0 {
			return from + i
		}
		from = len(t.kept) - len(needle) + 1
		t.peek(from, 2*len(needle)) // or a long needle would be sought afresh after each small read
	}
	return -1
}

// peek returns up to n bytes. Getting fewer is no fault.
func (t *text) peek(from, n int) []byte {
	missed := t.missed
	t.has(from + n - 1)
	t.missed = missed
	return t.kept[min(from, len(t.kept)):min(from+n, len(t.kept))]
}
