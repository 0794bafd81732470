// Package script reads the JavaScript in which Codex calls its tools, far enough to tell where each
// string goes. It follows only scripts that call tools with literals and print what comes back.
package script

import (
	"slices"
	"strings"
)

const maxDepth = 32

// A token is a name, a number, a mark of punctuation or a string.
type token struct {
	text    string
	literal *Literal
}

// Read returns the strings in source, and whether the script is one that we can follow.
func Read(source string) (literals []*Literal, plain bool) {
	r := reader{names: map[string]*Literal{}, plain: true}
	for at := 0; at < len(source); {
		size, rest := 1, source[at:]
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "//"):
			if size = strings.IndexAny(rest, "\n\r\u2028\u2029"); size < 0 {
				size = len(rest)
			}
		case c == '"' || c == '\'' || c == '`' || strings.HasPrefix(rest, "String.raw`"):
			l := readLiteral(source, at+strings.IndexAny(rest, "\"'`"), c == 'S')
			if l == nil {
				return literals, false
			}
			literals, r.tokens, r.plain = append(literals, l), append(r.tokens, token{literal: l}), r.plain && l.exact
			size = l.End + 1 - at
		case strings.IndexByte(" \t\r\n", c) < 0:
			for inName(c) && size < len(rest) && inName(rest[size]) {
				size++
			}
			r.tokens = append(r.tokens, token{text: rest[:size]})
		}
		at += size
	}
	for r.plain && len(r.tokens) > 0 {
		r.statement()
	}
	for _, l := range literals {
		if l.uses != 1 {
			l.Tool = ""
		}
	}
	return literals, r.plain
}

func inName(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$'
}

type reader struct {
	tokens []token
	names  map[string]*Literal // of variables; nil for one that holds a tool's result
	plain  bool
	depth  int
}

// take passes over the given tokens if they come next.
func (r *reader) take(texts ...string) bool {
	if len(r.tokens) < len(texts) || !slices.EqualFunc(r.tokens[:len(texts)], texts, func(t token, text string) bool { return t.text == text }) {
		return false
	}
	r.tokens = r.tokens[len(texts):]
	return true
}

func (r *reader) need(text string) { r.plain = r.take(text) && r.plain }

func (r *reader) next() (t token) {
	if r.plain = r.plain && len(r.tokens) > 0; r.plain {
		t, r.tokens = r.tokens[0], r.tokens[1:]
	}
	return t
}

func (r *reader) name() string {
	name := r.next().text
	r.plain = r.plain && name != "" && inName(name[0])
	return name
}

var builtIn = []string{"tools", "text", "console", "JSON", "Promise", "String", "await"}

func (r *reader) statement() {
	switch {
	case r.take(";"):
	case r.tokens[0].literal != nil || r.tokens[0].text == "(":
		r.plain = false // it would call what the line before ends in
	case r.take("const") || r.take("let"):
		name := r.name()
		r.need("=")
		r.names[name] = r.value()
		r.plain = r.plain && !slices.Contains(builtIn, name)
	default:
		r.spend(r.value())
	}
}

func (r *reader) spend(l *Literal) {
	if l != nil {
		l.uses++
	}
}

// value reads an expression, and returns the literal that it stands for, if any.
func (r *reader) value() *Literal {
	if r.depth++; r.depth > maxDepth {
		r.plain = false
		return nil
	}
	defer func() { r.depth-- }()
	r.take("await")
	switch {
	case r.take("tools", "."):
		r.call(r.name())
	case r.take("text", "(") || r.take("console", ".", "log", "(") || r.take("JSON", ".", "stringify", "("):
		r.list(")")
	case r.take("Promise", ".", "all", "(", "["):
		r.list("]")
		r.need(")")
	case r.take("("):
		r.spend(r.value())
		r.need(")")
	default:
		t := r.next()
		l, declared := r.names[t.text]
		if t.literal != nil {
			return t.literal
		} else if l != nil {
			return l
		}
		r.plain = r.plain && (declared || isConstant(t.text))
	}
	for r.plain && r.take(".") {
		r.name()
	}
	return nil
}

func isConstant(text string) bool {
	return text == "true" || text == "false" || text == "null" || text != "" && strings.Trim(text, "0123456789_") == ""
}

func (r *reader) list(end string) {
	for r.plain && !r.take(end) {
		r.spend(r.value())
		r.comma(end)
	}
}

func (r *reader) comma(end string) {
	r.plain = r.plain && (r.take(",") || len(r.tokens) > 0 && r.tokens[0].text == end)
}

// call reads a tool's arguments. Each is a constant or a literal, so no tool is given what another returned.
func (r *reader) call(tool string) {
	r.need("(")
	if !r.take("{") {
		r.argument(tool, "", nil)
		r.need(")")
		return
	}
	beside := map[string]string{}
	for r.plain && !r.take("}") {
		key := r.next()
		if key.literal != nil {
			key.text = key.literal.Value
		}
		if _, twice := beside[key.text]; twice || key.text == "" || !inName(key.text[0]) || key.text == "__proto__" {
			r.plain = false
		}
		switch {
		case !r.take(":"): // as in {cmd}
			r.plain = r.plain && key.literal == nil
			r.give(r.names[key.text], tool, key.text, beside)
		case len(r.tokens) > 0 && isConstant(r.tokens[0].text):
			beside[key.text] = r.next().text
		default:
			r.argument(tool, key.text, beside)
		}
		r.comma("}")
	}
	r.need(")")
}

func (r *reader) argument(tool, name string, beside map[string]string) {
	r.give(r.value(), tool, name, beside)
}

func (r *reader) give(l *Literal, tool, name string, beside map[string]string) {
	if r.plain = r.plain && l != nil; !r.plain {
		return
	}
	l.Tool, l.Argument, l.Beside = tool, name, beside
	if l.uses++; beside != nil {
		beside[name] = l.Value
	}
}
