package vault

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// echoes are the ways in which a server repeats what it was sent.
var echoes = []func(string) string{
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

const minDecoy = 16

func decoyPatterns(decoy string) []*pattern {
	var patterns []*pattern
	for _, spell := range echoes {
		patterns = append(patterns, &pattern{text: []byte(spell(decoy)), owner: decoy})
	}
	return patterns
}
