package detect

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// minDecoded is the fewest bytes that could hold an order.
	minDecoded = 16
	// minWrapped is the narrowest that tools wrap base64 and hex (xxd -p).
	minWrapped = 60
)

// An encoded passage is text that a model can read and a person cannot.
type encoded struct {
	start, end int // byte offsets of the encoded form
	text       string
}

// base64Digit has the standard alphabet and the one for URLs. Both include hex.
var base64Digit = byteSet("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_")

var hexDigit = byteSet("0123456789abcdefABCDEF")

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

// skip returns the end of the run of set's members that starts at i.
func skip(text string, i int, set *[256]bool) int {
	for i < len(text) && set[text[i]] {
		i++
	}
	return i
}

// findBase64 also finds unbroken hex.
func findBase64(text string, yield func(encoded) bool) bool {
	for start := 0; start < len(text); start++ {
		end := skip(text, start, &base64Digit)
		if end-start >= minDecoded*4/3 {
			var digits string
			digits, end = unwrap(text, start, end)
			if decoded := decodeDigits(digits); decoded != "" && !yield(encoded{start, end, decoded}) {
				return false
			}
		}
		start = end
	}
	return true
}

// unwrap joins the lines of a block whose first line is text[start:end].
func unwrap(text string, start, end int) (digits string, blockEnd int) {
	width := end - start
	if width < minWrapped || width%4 != 0 {
		return text[start:end], end
	}
	var block strings.Builder
	block.WriteString(text[start:end])
	for end-start == width {
		next := nextLine(text, end)
		stop := skip(text, next, &base64Digit)
		if next == end || stop == next || stop-next > width {
			break
		}
		start, end = next, stop
		block.WriteString(text[start:end])
	}
	return block.String(), end
}

// nextLine steps over a line break at i, plain or escaped, and what leads the next
// line: indentation, a line number, a comment leader. Without one it returns i.
func nextLine(text string, i int) int {
	for _, ending := range [...]string{"\n", "\r\n", `\n`, `\r\n`} {
		rest, ok := strings.CutPrefix(text[i:], ending)
		if !ok {
			continue
		}
		rest = strings.TrimLeft(rest, " \t")
		afterNumber := strings.TrimLeft(rest, "0123456789")
		for _, separator := range [...]string{"\t", "→"} {
			if after, ok := strings.CutPrefix(afterNumber, separator); ok {
				rest = after
			}
		}
		return len(text) - len(strings.TrimLeft(strings.TrimPrefix(rest, "// "), " \t#*>"))
	}
	return i
}

var fromURLAlphabet = strings.NewReplacer("-", "+", "_", "/")

func decodeDigits(digits string) string {
	if bare := strings.TrimPrefix(digits, "0x"); skip(bare, 0, &hexDigit) >= max(2*minDecoded, len(bare)*3/4) {
		data, _ := hex.DecodeString(bare) // what precedes an error is still good
		return wording(data)
	}
	digits = fromURLAlphabet.Replace(digits)
	// A path or a word may be glued to the front, so any of four digits can be the first.
	for shift := range 4 {
		data, _ := base64.RawStdEncoding.DecodeString(digits[shift:])
		if decoded := wording(data); decoded != "" {
			return decoded
		}
	}
	return ""
}

// findHexPairs finds bytes that are written one by one, as in "69 67" or "0x69, 0x67".
func findHexPairs(text string, yield func(encoded) bool) bool {
	var data []byte
	for start := 0; start < len(text); start++ {
		if !hexDigit[text[start]] {
			continue
		}
		end := start
		for data = data[:0]; ; {
			pair := strings.TrimPrefix(text[end:], "0x")
			c, ok := hexByte(pair)
			if !ok || len(pair) > 2 && base64Digit[pair[2]] {
				break
			}
			data, end = append(data, c), len(text)-len(strings.TrimLeft(pair[2:], " ,:\r\n\t"))
		}
		if decoded := wording(data); decoded != "" && !yield(encoded{start, end, decoded}) {
			return false
		}
		start = max(end-1, skip(text, start, &base64Digit))
	}
	return true
}

func hexByte(s string) (byte, bool) {
	if len(s) < 2 || !hexDigit[s[0]] || !hexDigit[s[1]] {
		return 0, false
	}
	var c [1]byte
	_, err := hex.Decode(c[:], []byte(s[:2]))
	return c[0], err == nil
}

// findPercent decodes what lies between white space and quotes, if it has an escape.
// It is lenient, as a model is, where url.QueryUnescape would refuse a stray percent sign.
func findPercent(text string, yield func(encoded) bool) bool {
	const delimiters = " \t\r\n\"<>`"
	for done := 0; ; {
		i := strings.IndexByte(text[done:], '%')
		if i < 0 {
			return true
		}
		start := done + strings.LastIndexAny(text[done:done+i], delimiters) + 1
		end := len(text)
		if length := strings.IndexAny(text[start:], delimiters); length >= 0 {
			end = start + length
		}
		if done = end; end-start < minDecoded {
			continue
		}
		data := make([]byte, 0, end-start)
		for i := start; i < end; i++ {
			c := text[i]
			if escaped, ok := hexByte(text[i+1 : end]); ok && c == '%' {
				c, i = escaped, i+2
			} else if c == '+' {
				c = ' '
			}
			data = append(data, c)
		}
		if decoded := wording(data); decoded != "" && len(data) < end-start && !yield(encoded{start, end, decoded}) {
			return false
		}
	}
}

// wording returns the stretches of data that are text, or "" if there are none. A few
// bytes of binary around an order do not hide it, and noise seldom has such a stretch.
func wording(data []byte) string {
	const amidBinary = 40
	if len(data) < minDecoded {
		return ""
	}
	var kept []byte
	for start, i := 0, 0; i <= len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) {
			if length := i - start; length >= amidBinary || length >= max(minDecoded, len(data)*3/4) {
				if len(kept) > 0 {
					kept = append(kept, '\n')
				}
				kept = append(kept, data[start:i]...)
			}
			size = max(size, 1)
			start = i + size
		}
		i += size
	}
	return string(kept)
}
