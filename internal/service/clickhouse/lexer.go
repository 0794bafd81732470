package clickhouse

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

type kind uint8

const (
	nothing kind = iota // the end of the text, or a fault
	bare                // a keyword or a name: ClickHouse reserves no word
	quoted              // a name in quotes
	literal             // a string
	number              // or a name that starts with a digit
	symbol              // one character
)

type token struct {
	kind       kind
	start, end int
	// word is a bare word in upper case, or a symbol.
	word string
}

func (t token) is(words ...string) bool { return slices.Contains(words, t.word) }

// A reading is one of the ways in which servers split a text into tokens.
// Forms that old servers merely reject, such as # comments, need none.
type reading struct {
	// flat ends a comment at the first */, as old servers do.
	flat bool
	// loose lets any character into the tag of a heredoc, as the first servers with heredocs do.
	loose bool
	// horizon is the offset by which a heredoc must close to be one.
	horizon int
}

var current = reading{horizon: maxSQL}

// A syntaxError is text that a server with this reading would reject.
type syntaxError string

func (e syntaxError) Error() string { return "read the SQL: " + string(e) }

// A lexer follows src/Parsers/Lexer.cpp in where each string, name and comment
// ends. Copying one saves its place.
type lexer struct {
	*text
	reading
	pos int
	err error

	// What another reading would take differently.
	nested      bool
	tagged      bool
	looseSeen   bool
	insertsUpTo int // the end of the last heredoc that could hide an insert

	searched int // bytes, for the ends of heredocs
}

func (l *lexer) next() token {
	if l.skipBlanks(); l.err != nil || !l.has(l.pos) {
		return token{start: l.pos, end: l.pos}
	}
	t := token{start: l.pos}
	if t.kind = l.scan(); l.err != nil {
		return token{start: t.start, end: t.start}
	}
	t.end = l.pos
	if t.kind == bare || t.kind == symbol {
		t.word = strings.ToUpper(string(l.kept[t.start:t.end]))
	}
	return t
}

// nextWord returns the next token if it starts with a letter, and otherwise
// reads no further, since what follows may be rows.
func (l *lexer) nextWord() string {
	ahead := *l
	ahead.skipBlanks()
	l.nested = ahead.nested
	if c := ahead.at(ahead.pos) | 0x20; c < 'a' || c > 'z' {
		return ""
	}
	return ahead.next().word
}

func (l *lexer) scan() kind {
	switch c := l.kept[l.pos]; {
	case c == '\'':
		l.skipQuoted(c)
		return literal
	case c == '"' || c == '`':
		l.skipQuoted(c)
		return quoted
	case c == '$' && l.skipHeredoc():
		return literal
	case isDigit(c):
		l.skipNumber()
		return number
	case isWord(c) || c == '$' && isWord(l.at(l.pos+1)):
		for isWord(l.at(l.pos)) || l.at(l.pos) == '$' {
			l.pos++
		}
		return bare
	case c > ' ' && c <= '~' && c != '#' && c != '$':
		l.pos++
		return symbol
	}
	r, size := l.rune()
	switch r {
	case '‘':
		l.skipUntil("’")
		return literal
	case '“':
		l.skipUntil("”")
		return quoted
	case '−':
		l.pos += size
		return symbol
	}
	l.err = syntaxError(fmt.Sprintf("%+q at byte %d starts no token", l.kept[l.pos:l.pos+size], l.pos+1))
	return nothing
}

func (l *lexer) rune() (rune, int) { return utf8.DecodeRune(l.peek(l.pos, 3)) }

func (l *lexer) skipBlanks() {
	for l.err == nil && l.has(l.pos) {
		switch c := l.kept[l.pos]; {
		case c == ' ' || c >= '\t' && c <= '\r':
			l.pos++
		case (c == '-' || c == '/') && l.at(l.pos+1) == c, c == '#' && (l.at(l.pos+1) == ' ' || l.at(l.pos+1) == '!'):
			if l.pos = l.index(l.pos, []byte{'\n'}); l.pos < 0 {
				l.pos = len(l.kept)
			}
		case c == '/' && l.at(l.pos+1) == '*':
			l.skipComment()
		case c >= utf8.RuneSelf:
			r, size := l.rune()
			if !isSpace(r) {
				return
			}
			l.pos += size
		default:
			return
		}
	}
}

func (l *lexer) skipComment() {
	depth := 1
	for i := l.pos + 2; l.has(i + 1); i++ {
		switch a, b := l.kept[i], l.kept[i+1]; {
		case a == '/' && b == '*' && !l.flat:
			depth, i, l.nested = depth+1, i+1, true
		case a == '*' && b == '/':
			if depth, i = depth-1, i+1; depth == 0 {
				l.pos = i + 1
				return
			}
		}
	}
	l.unclosed("comment")
}

func (l *lexer) skipQuoted(quote byte) {
	for i := l.pos + 1; l.has(i); i++ {
		switch c := l.kept[i]; {
		case c == '\\', c == quote && l.at(i+1) == quote:
			i++
		case c == quote:
			l.pos = i + 1
			return
		}
	}
	l.unclosed("quote")
}

// skipUntil skips typographic quotes, which have no escapes.
func (l *lexer) skipUntil(closing string) {
	end := l.index(l.pos+len(closing), []byte(closing))
	if end < 0 {
		l.unclosed("quote")
		return
	}
	l.pos = end + len(closing)
}

func (l *lexer) unclosed(what string) {
	l.err = syntaxError(fmt.Sprintf("the %s at byte %d is not closed", what, l.pos+1))
}

// skipNumber takes more than the server does, but never a quote or a comment.
func (l *lexer) skipNumber() {
	for isWord(l.at(l.pos)) || l.at(l.pos) == '.' && isWord(l.at(l.pos+1)) {
		l.pos++
	}
	// In 1e--x the first dash may be the exponent's sign, and then no comment starts.
	exponent := strings.IndexByte("eEpP", l.kept[l.pos-1]) >= 0
	if c := l.at(l.pos); c == '$' || exponent && c == '-' && l.at(l.pos+1) == '-' {
		l.err = errors.New("read the SQL: a number runs into a comment or a heredoc")
	}
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWord(c byte) bool { return isDigit(c) || c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// isSpace is the server's list, which differs from Unicode's.
func isSpace(r rune) bool {
	switch r {
	case 0x85, 0xA0, 0x180E, 0x2028, 0x2029, 0x202F, 0x205F, 0x2060, 0x3000, 0xFEFF:
		return true
	}
	return r >= 0x2000 && r <= 0x200D
}
