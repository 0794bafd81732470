package provenance

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

const (
	maxLayers  = 2 // of encoding
	minEncoded = 8
)

// views returns text, and the text that is encoded in it. Together they are at most a few times as long.
func views(text string) []string {
	all := []string{text}
	for range maxLayers {
		var decoded strings.Builder
		if unquoted := percentDecoded(text); unquoted != text {
			all, text = append(all, unquoted), unquoted
			if again := percentDecoded(text); again != text {
				all, text = append(all, again), again
			}
		}
		// A run is read alone, and again with its neighbours: it may be wrapped, or cut into labels.
		for start, end := range runs(text, func(r rune) bool { return r < utf8.RuneSelf && isAlnum(byte(r)) }) {
			decode(&decoded, text[start:end])
		}
		for start, end := range runs(text, inWrappedCode) {
			if run := text[start:end]; len(run) >= 2*minEncoded && strings.ContainsAny(run, "+/-_.\r\n") {
				decode(&decoded, unwrap.Replace(run))
			}
		}
		if text = readable(decoded.String()); text == "" {
			break
		}
		all = append(all, text)
	}
	return all
}

var unwrap = strings.NewReplacer("-", "+", "_", "/", ".", "", "\r", "", "\n", "")

func inWrappedCode(r rune) bool {
	return r < utf8.RuneSelf && isAlnum(byte(r)) || strings.ContainsRune("+/-_.\r\n", r)
}

// decode tries each alignment, since other text may run into the start of the encoded part.
func decode(out *strings.Builder, run string) {
	// Small letters alone are words.
	if len(run) < minEncoded || !strings.ContainsFunc(run[1:], func(r rune) bool { return r < 'a' && r != '+' && r != '/' }) {
		return
	}
	var buffer []byte
	for skip := range 4 {
		digits := run[skip:]
		if len(digits)%4 == 1 {
			digits = digits[:len(digits)-1]
		}
		if decoded, err := base64.RawStdEncoding.AppendDecode(buffer[:0], []byte(digits)); err == nil {
			keepText(out, decoded)
			buffer = decoded
		}
	}
	for start, end := range runs(run, isHex) {
		for skip := 0; skip < 2 && end-start >= minEncoded; skip++ {
			decoded, _ := hex.AppendDecode(buffer[:0], []byte(run[start+skip:end])) // an odd last digit is left over
			keepText(out, decoded)
		}
	}
}

func isHex(r rune) bool { return '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'f' }

// keepText writes the stretches of data that are long enough to be text and not chance.
func keepText(out *strings.Builder, data []byte) {
	text := string(data)
	for start, end := range runs(text, func(r rune) bool { return r != utf8.RuneError && (r >= ' ' || r == '\n' || r == '\r' || r == '\t') }) {
		if end-start >= minToken {
			out.WriteString(text[start:end])
			out.WriteByte(' ')
		}
	}
}

// percentDecoded passes over a stray percent sign, at which net/url would give up on the whole text.
func percentDecoded(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) && isHex(rune(text[i+1])) && isHex(rune(text[i+2])) {
			out, _ = hex.AppendDecode(out, []byte(text[i+1:i+3]))
			i += 2
		} else {
			out = append(out, text[i])
		}
	}
	return string(out)
}
