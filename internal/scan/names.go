package scan

import (
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Names are compared in lower case, as some file systems do.
var (
	rulesNames = []string{
		"claude.md", "claude.local.md", "agents.md", "agents.override.md", "agent.md", "gemini.md", "skill.md",
		"copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules", ".roorules", ".goosehints", ".rules",
	}
	rulesSuffixes = []string{".mdc", ".instructions.md", ".prompt.md", ".agent.md", ".chatmode.md"}
	// Agents load the prose in these folders.
	rulesFolders = []string{
		".claude", ".codex", ".gemini", ".opencode", ".agents", ".cursor", ".windsurf", ".clinerules", ".roo", ".kiro", ".junie",
	}
	proseExtensions = []string{".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc"}
)

// surfaceOf returns the surface on which an agent would meet a file.
func surfaceOf(path string) flow.Surface {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs // the scan may start inside a rules folder
	}
	parts := strings.Split(strings.ToLower(filepath.ToSlash(path)), "/")
	name := parts[len(parts)-1]
	inFolder := slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(rulesFolders, part) })
	// A link to the folder itself, or to its "rules" or "skills", stands for the files in it.
	loaded := isProse(name) || slices.Contains(rulesFolders, name) || name == "rules" || name == "skills"
	if inFolder && loaded || slices.Contains(rulesNames, name) ||
		slices.ContainsFunc(rulesSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
		return flow.Rules
	}
	return flow.ToolResult
}

func isProse(path string) bool {
	return slices.Contains(proseExtensions, strings.ToLower(filepath.Ext(path)))
}
