package sql

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// The next string after one of these is a secret, if it comes within reach tokens.
var secretWords = []string{"PASSWORD", "IDENTIFIED", "CREDENTIALS", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "MASTER_SYMMETRIC_KEY"}

// What may stand between: IDENTIFIED WITH plugin BY '…'.
const reach = 4

// Conceal hides the passwords and keys in text. It goes by tokens, so that the
// word "password" in a string or comment cannot hide the statement after it.
func Conceal(text string) string {
	if len(text) > maxText {
		return "(too long to show)"
	}
	upper := strings.ToUpper(text)
	if !slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(upper, word) }) {
		return text
	}
	var shown strings.Builder
	d, left := dialect{postgres: true, backslashes: true}, 0
	for text != "" {
		token, size, keep := d.next(text)
		if size < 0 {
			token, size = quoted, len(text)
		}
		piece := text[:size]
		switch {
		case !keep:
		case slices.Contains(secretWords, token):
			left = reach
		case token == quoted && left > 0:
			// Another dialect may find a statement in what this one takes for a string.
			if effect, _ := Effect("SELECT " + piece); effect == flow.Read {
				piece = "'(hidden)'"
			}
			left = 0
		case token == "," || token == "FROM" || token == "WHERE" || token == ";":
			left = 0
		default:
			left--
		}
		shown.WriteString(piece)
		text = text[size:]
	}
	return shown.String()
}
