package script

import (
	"strconv"
	"strings"
)

// A Literal is a string in a script.
type Literal struct {
	Start, End int // of what is between its quotes
	Value      string

	// Tool receives it, and nothing else does, as the Argument of that name or else as its only one.
	Tool, Argument string
	Beside         map[string]string // the strings among the same arguments

	quote byte
	raw   bool // after String.raw
	exact bool // Value is what JavaScript makes of it
	uses  int
}

// Escape returns text as it is written inside l. It reports false if it cannot be.
func (l *Literal) Escape(text string) (string, bool) {
	if l.raw {
		return text, !strings.Contains(text, "`") && !strings.Contains(text, "${") && !strings.HasSuffix(text, `\`)
	}
	text = strings.NewReplacer(`\`, `\\`, string(l.quote), `\`+string(l.quote)).Replace(text)
	if l.quote == '`' {
		text = strings.ReplaceAll(text, "${", `\${`)
	}
	return text, true
}

// readLiteral reads the string whose quote is at source[at]. It returns nil if that does not end.
func readLiteral(source string, at int, raw bool) *Literal {
	l := &Literal{Start: at + 1, quote: source[at], raw: raw, exact: true}
	var value strings.Builder
	for i := l.Start; i < len(source); i++ {
		switch c := source[i]; {
		case c == l.quote:
			l.End, l.Value = i, value.String()
			return l
		case c == '\\' && i+1 < len(source):
			text, size := source[i:i+2], 2
			if !raw {
				text, size = l.unescape(source[i:])
			}
			value.WriteString(text)
			i += size - 1
		default:
			l.exact = l.exact && c != '\r' && (l.quote != '`' || !strings.HasPrefix(source[i:], "${"))
			value.WriteByte(c)
		}
	}
	return nil
}

func (l *Literal) unescape(source string) (text string, size int) {
	c := source[1]
	if i := strings.IndexByte("nrtbfv", c); i >= 0 {
		return "\n\r\t\b\f\v"[i : i+1], 2
	}
	if digits := map[byte]int{'x': 2, 'u': 4}[c]; digits > 0 && len(source) >= 2+digits {
		if code, err := strconv.ParseUint(source[2:2+digits], 16, 16); err == nil {
			return string(rune(code)), 2 + digits
		}
	}
	if c == '\n' {
		return "", 2
	}
	// A backslash before a letter is nearly always a mistake, and before a placeholder would act on the secret.
	l.exact = l.exact && c < 0x7f && c != '\r' && !inName(c) || c == '$'
	return source[1:2], 2
}
