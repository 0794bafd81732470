package sql

import (
	"iter"
	"strings"
)

// A dialect is one way to find the ends of strings and comments.
type dialect struct {
	backslashes  bool // escape in '…'
	postgres     bool // E'…', $tag$…$tag$ and nested comments
	mysql        bool // # comments, "-- " with its space, and /*! … */ that runs
	backticks    bool // quote
	doubleQuoted bool // backslashes escape in "…" too
}

// The request does not say which engine runs it, nor with which settings.
var dialects = []dialect{
	{},                                  // Trino
	{backticks: true},                   // PartiQL
	{postgres: true},                    // PostgreSQL
	{postgres: true, backslashes: true}, // Redshift
	{backticks: true, backslashes: true, doubleQuoted: true},              // Hive, for Athena's DDL
	{backticks: true, mysql: true, backslashes: true, doubleQuoted: true}, // MySQL
	{backticks: true, mysql: true, backslashes: true},                     // with ANSI_QUOTES
	{backticks: true, mysql: true},                                        // with NO_BACKSLASH_ESCAPES
}

// Without one of these, all dialects agree.
const disputed = "\\$#`-*"

// A token is a word in upper case, one character of punctuation, or one of these.
const (
	quoted   = "'" // a string or a quoted name
	unclosed = ""  // one that does not end; it is the last token
)

func (d dialect) tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			token, size, keep := d.next(text)
			if size < 0 {
				yield(unclosed)
				return
			}
			if text = text[size:]; keep && !yield(token) {
				return
			}
		}
	}
}

// next returns a negative size for a string or comment that does not end.
func (d dialect) next(text string) (token string, size int, keep bool) {
	switch c := text[0]; {
	case c <= ' ':
		return "", 1, false
	case c == '#' && d.mysql, strings.HasPrefix(text, "--") && (!d.mysql || len(text) == 2 || text[2] <= ' '):
		ends := "\r\n"
		if d.mysql {
			ends = "\n"
		}
		if end := strings.IndexAny(text, ends); end >= 0 {
			return "", end, false
		}
		return "", len(text), false
	case d.mysql && strings.HasPrefix(text, "/*!"):
		return "", len("/*!"), false
	case strings.HasPrefix(text, "/*"):
		return "", commentSize(text, d.postgres), false
	case c == '\'':
		return quoted, quotedSize(text, d.backslashes), true
	case c == '"', c == '`' && d.backticks:
		return quoted, quotedSize(text, c == '"' && d.doubleQuoted), true
	case d.postgres && (c == 'e' || c == 'E') && strings.HasPrefix(text[1:], "'"):
		if size = quotedSize(text[1:], true); size > 0 {
			size++
		}
		return quoted, size, true
	case c == '$' && d.postgres:
		if size, ok := dollarSize(text); ok {
			return quoted, size, true
		}
	case isLetter(c):
		size = span(text, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' })
		return strings.ToUpper(text[:size]), size, true
	case isDigit(c): // "1into" is two tokens to a server, so a number never takes in a word
		return "0", span(text, isDigit), true
	}
	return text[:1], 1, true
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

func span(text string, in func(byte) bool) int {
	size := 0
	for size < len(text) && in(text[size]) {
		size++
	}
	return size
}

func quotedSize(text string, backslashes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashes, text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return -1
}

func commentSize(text string, nests bool) int {
	depth := 1
	for i := 2; i+1 < len(text); i++ {
		switch pair := text[i : i+2]; {
		case pair == "*/" && depth == 1:
			return i + 2
		case pair == "*/":
			depth, i = depth-1, i+1
		case pair == "/*" && nests:
			depth, i = depth+1, i+1
		}
	}
	return -1
}

// dollarSize reports false for a parameter such as $1.
func dollarSize(text string) (int, bool) {
	end := 1 + span(text[1:], func(c byte) bool { return isLetter(c) || isDigit(c) })
	if end == len(text) || text[end] != '$' || isDigit(text[1]) {
		return 0, false
	}
	tag := text[:end+1]
	if at := strings.Index(text[len(tag):], tag); at >= 0 {
		return at + 2*len(tag), true
	}
	return -1, true
}
