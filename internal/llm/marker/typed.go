package marker

import (
	"slices"
	"strings"
)

const hookOutput = "hook output"

// agentsOwn is how the texts start that agents write in the user's name.
var agentsOwn = []string{
	// Claude Code
	"<system-reminder>", "<local-command-", "<ide_opened_file>", "[SYSTEM NOTIFICATION", "[Request interrupted", "Tool loaded.",
	"This session is being continued from", "Perform a web search for the query:",
	// Codex
	"<environment_context>", "<turn_aborted>", "Another language model started to solve",
	// Gemini CLI
	"<session_context>", "<state_snapshot>", "--- Content from referenced files ---", "--- End of content ---",
}

// Typed reports whether the user typed the unmarked sections of a user's message. The
// words around a pasted file are the agent's; only a hook's output is put beside the user's own.
func Typed(text string, sections []Section) bool {
	text = strings.TrimLeft(text, Space)
	return !slices.ContainsFunc(agentsOwn, func(start string) bool { return strings.HasPrefix(text, start) }) &&
		!slices.ContainsFunc(sections, func(s Section) bool { return s.Surface != "" && s.Source != hookOutput })
}
