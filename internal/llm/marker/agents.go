package marker

import (
	"regexp"
	"strings"
	"sync"

	"drawbar/internal/flow"
)

// families lists every agent's markers. All apply to all APIs: an agent can be pointed at any.
var families = []family{
	claudeRules, claudeReminders, codexRules, geminiContext, openCodeRules,

	// Claude Code
	{line("Base directory for this skill: ", `(.+)`, flow.Rules, "${1}/SKILL.md")},
	{line("The following skills were invoked", ``, flow.Rules, "skills used earlier")},
	{line("# gitStatus", `\n`, flow.ToolResult, "git status"), line("gitStatus: ", ``, flow.ToolResult, "git status")},
	// The sentence before the changes has asked the model not to mention them, so it stays out.
	{within("Here are the relevant changes", `(?:Note: (.+?) (?:was|has|changed) )?.*Here are the relevant changes`, flow.ToolResult, "$1").fromNextLine()},
	{line("Web page content:", `\n`, flow.ToolResult, "a fetched web page").until("\n---\n")},
	tag("task-notification", flow.ToolResult, "a background task's report"),
	tag("teammate-message", flow.ToolResult, "another agent's message"),
	// An MCP server wrote these, so each counts as the result of an unknown tool.
	{tag("channel", flow.ToolResult, "a channel message")[0].result()},
	{tag("mcp-resource", flow.ToolResult, "an MCP resource")[0].result()},
	tag("new-diagnostics", flow.ToolResult, "diagnostics"),
	tag("ide_selection", flow.ToolResult, "the editor's selection"),
	{line("<bash-stdout>", ``, flow.ToolResult, "the user's shell command")},
	{line("<local-command-stdout>", ``, flow.ToolResult, "a local command")},

	// Codex
	{line("<skill>", `(?:\n<name>.*\n<path>(.*)</path>)?`, flow.Rules, "$1").until("</skill>")},
	tag("user_instructions", flow.Rules, "AGENTS.md"),
	tag("skills_instructions", flow.ToolDescription, "the list of skills"),
	tag("plugins_instructions", flow.ToolDescription, "the list of plugins"),
	tag("tools", flow.ToolDescription, deferredList),
	tag("user_shell_command", flow.ToolResult, "the user's shell command"),
	tag("subagent_notification", flow.ToolResult, "another agent's message"),

	// Gemini CLI and OpenCode
	tag("available_skills", flow.ToolDescription, "the list of skills"),
	tag("available_subagents", flow.ToolDescription, "the list of agents"),
	tag("mcp_instructions", flow.ToolDescription, "MCP server instructions"),
	{line("I ran the following shell command:", `\n`, flow.ToolResult, "the user's shell command")},
	{line("<content>", `\n`, flow.ToolResult, "a fetched web page").until("</content>")},
	tag("hook_context", flow.ToolResult, hookOutput),
}

// appended is the families that agents add to the end of a tool's result.
var appended = []family{{line("Contents of ", `(`+absolute+`.*\.md):\n`, flow.Rules, "$1")}, {geminiFile}, openCodeRules}

// closingTags are in the order in which they come off the end of a string.
var closingTags = []string{
	"</system-reminder>", "</INSTRUCTIONS>", "--- End Project Context ---",
	"</session_context>", "</loaded_context>", "</project_context>",
}

const absolute = `(?:/|~|[A-Za-z]:\\)`

// A file's name can hold a line end, so no opener insists on what follows a path.

var claudeRules = family{
	line("Contents of ", `(`+absolute+`.*?)(?: \([^()\n]* [^()\n]*\))?:?(?m:$)`, flow.Rules, "$1"),
}

// With some models these share one system message.
var claudeReminders = family{
	within(" hook ", `(\S+) hook (?:success|additional context|feedback|blocking error|stopped continuation)\b`, flow.ToolResult, "$1 hook"),
	line("The user selected the ", `(?:lines|following)`, flow.ToolResult, "the editor's selection"),
	line("The following deferred tools are ", ``, flow.ToolDescription, deferredList),
	line("Available agent types for the ", ``, flow.ToolDescription, "the list of agents"),
	line("New agent types are now available", ``, flow.ToolDescription, "the list of agents"),
	line("# MCP Server Instructions", ``, flow.ToolDescription, "MCP server instructions"),
	line("The following skills are available ", ``, flow.ToolDescription, "the list of skills"),
	// A file that the user mentions is reported as a call and its result.
	line("Called the ", `(\S+) tool with the following input: (.*)`, flow.ToolResult, "$2").call("$1"),
	line("Result of calling the ", `(\S+) tool:`, flow.ToolResult, "$1").result(),
}

// Codex joins the global file and the project's, and names only the working folder.
var codexRules = family{
	line("# AGENTS.md instructions for ", `(.+)`, flow.Rules, "${1}/AGENTS.md"),
	line("# AGENTS.md instructions", `\n`, flow.Rules, "AGENTS.md"),
	line(codexSeparator, `\n`, flow.Rules, "AGENTS.md"),
}

const codexSeparator = "--- project-doc ---"

// nameCodexRules gives the folder to the project's part, where a global one comes first.
func nameCodexRules(text string, sections []Section) {
	first := -1
	for i, s := range sections {
		switch {
		case strings.HasPrefix(text[s.Start:], "# AGENTS.md instructions"):
			first = i
		case first >= 0 && strings.HasPrefix(text[s.Start:], codexSeparator):
			sections[i].Source, sections[first].Source, first = sections[first].Source, "the global AGENTS.md", -1
		}
	}
}

var geminiFile = line("--- Context from: ", `((.*?)(?: ---)?)(?m:$)`, flow.Rules, "$2").guardedBy("--- End of Context from: ")

var geminiContext = family{
	line("- **Directory Structure:**", ``, flow.ToolResult, "the folder listing"),
	geminiFile,
	line("The following are instructions provided by the tool server ", `'([^'\n]*)`, flow.ToolDescription, "instructions of MCP server $1"),
}

var openCodeRules = family{line("Instructions from: ", `((?:`+absolute+`|https?:).*)`, flow.Rules, "$1")}

// line is a kind whose opening line has a fixed start, followed by a pattern.
func line(start, pattern string, surface flow.Surface, source string) kind {
	return within(start, regexp.QuoteMeta(start)+pattern, surface, source)
}

func within(needle, pattern string, surface flow.Surface, source string) kind {
	opener := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:<system-reminder>)?` + pattern) })
	return kind{needle: needle, opener: opener, surface: surface, source: source}
}

func tag(name string, surface flow.Surface, source string) family {
	return family{line("<"+name, `[ >]`, surface, source).until("</" + name + ">")}
}

func (k kind) until(closer string) kind    { k.closer = closer; return k }
func (k kind) guardedBy(guard string) kind { k.guard = guard; return k }
func (k kind) call(tool string) kind       { k.callOf = tool; return k }
func (k kind) result() kind                { k.answers = true; return k }
func (k kind) fromNextLine() kind          { k.ownLine = true; return k }
