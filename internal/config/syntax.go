package config

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/unicode/runenames"

	"drawbar/internal/lazy"
)

const (
	curlyQuotes = "“”‘’„‚«»"
	retype      = "delete it, or retype it in ASCII"
)

var windowsPath = lazy.Regexp(`"[A-Za-z]:\\[^\\]`)

func character(r rune) string {
	return fmt.Sprintf("the character %U (%s)", r, strings.ToLower(runenames.Name(r)))
}

// syntaxProblem says why text is not TOML. It never repeats the line, which may hold a password.
func syntaxProblem(text []byte, err error) *problem {
	p := &problem{line: 1, message: "not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
	decodeErr, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return p
	}
	var column int
	p.line, column = decodeErr.Position()
	if strings.Contains(p.message, " already ") {
		return p.withHint("a key or a table may appear only once: merge the two")
	}
	lines := bytes.SplitN(text, []byte("\n"), p.line+1)
	line := strings.TrimSuffix(string(lines[min(p.line, len(lines))-1]), "\r")
	at, _ := utf8.DecodeRuneInString(line[min(column-1, len(line)):])
	cause, hint := likelyCause(line, at)
	if cause != "" {
		p.message = "not valid TOML: " + cause
	}
	p.hint = hint
	return p
}

// likelyCause knows the marks that editors and web pages leave on a line, and
// the usual slips. The parser stopped at the given character.
func likelyCause(line string, at rune) (cause, hint string) {
	code, _, _ := strings.Cut(strings.TrimSpace(line), "#")
	_, assigned, _ := strings.Cut(code, "=")
	assigned = strings.Trim(assigned, " \t[]")
	switch {
	case strings.Contains(line, "\x00"):
		return "the line has NUL bytes, as in UTF-16 with no byte order mark", "save the file as UTF-8"
	case !utf8.ValidString(line):
		return "the line is not UTF-8", "save the file as UTF-8"
	case strings.Contains(line, "\r"):
		return "the line ends in a carriage return alone", "save the file with LF or CRLF line ends"
	case strings.ContainsAny(code, curlyQuotes):
		return "the line has curly quotes", `retype them as straight quotes (")`
	case at >= utf8.RuneSelf && at != utf8.RuneError && !unicode.IsLetter(at):
		return "the line has " + character(at), retype
	case windowsPath().MatchString(code):
		return "in double quotes, a backslash starts an escape", `write a Windows path in single quotes, as in 'C:\src\shop'`
	case strings.HasPrefix(code, "[workspace.") && !strings.ContainsAny(code, `"'`):
		return "", `a folder goes in quotes, as in [workspace."~/src/shop".guardrails]`
	case strings.HasPrefix(code, "```"):
		return "the line is a Markdown code fence", "delete it, and the one that closes it"
	case strings.HasPrefix(code, ";") || strings.HasPrefix(code, "//"):
		return "", "a comment starts with #"
	case assigned != "" && !strings.ContainsAny(assigned, `"'{`):
		return "", `text goes in quotes, as in "ask" or "120s"; true and false are in lower case`
	case at == ':':
		return "", `a setting is written key = "value"; a key with a dot or a colon goes in quotes`
	}
	return "", ""
}
