package wire

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Unescape returns the text of any part of a JSON string. A lone surrogate
// becomes U+FFFD, and a backslash that starts no escape stays as it is.
func Unescape(raw []byte) string {
	var text strings.Builder
	text.Grow(len(raw))
	for {
		plain := bytes.IndexByte(raw, '\\')
		if plain < 0 {
			text.Write(raw)
			return text.String()
		}
		r, size := escape(raw[plain:])
		text.Write(raw[:plain])
		text.WriteRune(r)
		raw = raw[plain+size:]
	}
}

// Escape returns text as it is written between the quotes of a JSON string.
func Escape(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 becomes U+FFFD
	return quoted[1 : len(quoted)-1]
}

// RawOffsets maps ascending offsets in Unescape(raw) to offsets in raw.
func RawOffsets(raw []byte, offsets []int) map[int]int {
	mapped := make(map[int]int, len(offsets))
	at, decoded := 0, 0
	for _, offset := range offsets {
		for decoded < offset {
			if raw[at] != '\\' {
				at, decoded = at+1, decoded+1
				continue
			}
			r, size := escape(raw[at:])
			at, decoded = at+size, decoded+utf8.RuneLen(r)
		}
		mapped[offset] = at
	}
	return mapped
}

// escape decodes what starts with a backslash.
func escape(raw []byte) (r rune, size int) {
	if len(raw) > 1 {
		if i := strings.IndexByte(`nt"\/rbf`, raw[1]); i >= 0 {
			return rune("\n\t\"\\/\r\b\f"[i]), 2
		}
	}
	r, ok := codeUnit(raw)
	switch {
	case !ok:
		return '\\', 1
	case !utf16.IsSurrogate(r):
		return r, 6
	}
	low, _ := codeUnit(raw[6:])
	if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
		return pair, 12
	}
	return utf8.RuneError, 6
}

func codeUnit(raw []byte) (rune, bool) {
	if len(raw) < 6 || raw[0] != '\\' || raw[1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(raw[2:6]), 16, 16)
	return rune(n), err == nil
}
