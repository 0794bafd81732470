package tool

import "strings"

// Names reports whether pattern, a name in the settings or a plan, names the tool that a
// catalogue calls name. "*" stands for any text. "mcp__SERVER__TOOL", as Claude Code and Codex
// spell it, also names Gemini CLI's "mcp_SERVER_TOOL" and OpenCode's "SERVER_TOOL".
func Names(pattern, name string) bool {
	_, builtin := builtins[name]
	pattern, name = FoldName(pattern), FoldName(name)
	if Wildcard(pattern, name) {
		return true
	}
	rest, isMCP := strings.CutPrefix(pattern, "mcp__")
	if !isMCP || builtin || strings.HasPrefix(name, "mcp__") {
		return false
	}
	rest = strings.Replace(rest, "__", "_", 1)
	return Wildcard("mcp_"+rest, name) || Wildcard(rest, name)
}

// FoldName gives one spelling to names that agents take for the same: OpenCode runs
// "Bash" as "bash", and each agent turns other punctuation of a server's name into "_".
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '.' || r == ' ' {
			return '_'
		}
		return r
	}, strings.ToLower(name))
}

// Wildcard reports whether text fits pattern, in which "*" stands for any text.
func Wildcard(pattern, text string) bool {
	part, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return part == text
	}
	text, found := strings.CutPrefix(text, part)
	for found {
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, found = strings.Cut(text, part)
	}
	return false
}

// narrower reports whether wide names every tool that narrow does, and more.
func narrower(narrow, wide string) bool {
	// "mcp__*" fits the text "*" in OpenCode's spelling, but names no built-in tool.
	return Names(wide, narrow) && (!Names(narrow, wide) || wide == "*" && narrow != "*")
}
