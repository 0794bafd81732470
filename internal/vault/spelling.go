package vault

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
)

type spelling func(string) string

// base64s spell a text that starts anywhere in a longer one, in either alphabet.
var base64s = []spelling{
	inBase64(base64.RawStdEncoding, 0), inBase64(base64.RawStdEncoding, 1), inBase64(base64.RawStdEncoding, 2),
	inBase64(base64.RawURLEncoding, 0), inBase64(base64.RawURLEncoding, 1), inBase64(base64.RawURLEncoding, 2),
}

// echoes are the ways in which a server repeats what it was sent.
var echoes = append([]spelling{
	func(text string) string { return text },
	url.QueryEscape,
	strings.NewReplacer(`/`, `\/`, `"`, `\"`, `\`, `\\`).Replace, // in JSON
}, base64s...)

// inBase64 returns the characters that text alone decides, when it starts offset bytes into a group.
func inBase64(encoding *base64.Encoding, offset int) spelling {
	return func(text string) string {
		if text == "" {
			return ""
		}
		encoded := encoding.EncodeToString(append(make([]byte, offset), text...))
		return encoded[(offset*8+5)/6 : (offset+len(text))*8/6]
	}
}

const (
	minDecoy = 16
	// A decoy is known by its end, so a long one costs no more to look for. In hex, it fits on a line of xxd.
	telltale = 28
)

// decoyPatterns spells each half of a decoy's end by itself. The base64 and xxd commands
// break their output into lines, and a break, however it is escaped, spoils only one half.
func decoyPatterns(decoy string) []*pattern {
	end := decoy[len(publicPrefix().FindString(decoy)):]
	if len(end) < minDecoy {
		end = decoy
	}
	end = end[max(0, len(end)-telltale):]
	parts := []string{end}
	if len(end) >= minRandom {
		parts = []string{end[:len(end)/2], end[len(end)/2:]}
	}
	patterns := []*pattern{{text: []byte(end), owner: decoy}}
	for _, part := range parts {
		patterns = append(patterns, &pattern{text: hex.AppendEncode(nil, []byte(part)), owner: decoy})
		for _, spell := range base64s {
			patterns = append(patterns, &pattern{text: []byte(spell(part)), owner: decoy})
		}
	}
	return patterns
}
