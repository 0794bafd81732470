package vault

import (
	"slices"
	"strings"
)

// unescape undoes percent-encoding. One stray "%" does not hide the rest, as it
// would from url.PathUnescape.
func unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	return string(appendUnescaped(nil, []byte(text)))
}

func appendUnescaped(out, text []byte) []byte {
	n := len(out)
	out = slices.Grow(out, len(text))[:n+len(text)]
	for i := 0; i < len(text); i, n = i+1, n+1 {
		if out[n] = text[i]; text[i] == '%' {
			if char, ok := escapeAt(text, i); ok {
				out[n], i = char, i+2
			}
		}
	}
	return out[:n]
}

// escapeAt returns the character at i, and whether three bytes spell it.
func escapeAt(text []byte, i int) (byte, bool) {
	if text[i] == '%' && i+2 < len(text) {
		if high, low := hexValues[text[i+1]], hexValues[text[i+2]]; high|low < 16 {
			return high<<4 | low, true
		}
	}
	return text[i], false
}

var hexValues = func() (values [256]byte) {
	for char := range values {
		values[char] = 0xff
	}
	for value := range byte(16) {
		values[hexDigits[value]], values["0123456789ABCDEF"[value]] = value, value
	}
	return values
}()
