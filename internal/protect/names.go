package protect

import "strings"

// A treatment is what is done about a path. Its contents are recorded in every case but pin.
type treatment int

const (
	watch    treatment = iota + 1 // changes are only reported
	pin                           // the folder keeps its name
	readOnly                      // and the sandbox cannot write to it
)

// settingsNames can start a program on the host, in whichever folder they are.
var settingsNames = set(
	// Hook managers.
	".husky", ".githooks", ".git-hooks", ".pre-commit-config.yaml", ".pre-commit-config.yml", ".overcommit.yml",
	"lefthook.yml", "lefthook.yaml", "lefthook.toml", "lefthook.json", "lefthook-local.yml",
	".lefthook.yml", ".lefthook.yaml", ".lefthook-local.yml", ".lefthook", ".lefthook-local",
	// Shells, on entering the folder.
	".envrc", ".envrc.local", "mise.toml", "mise.local.toml", ".mise.toml", ".mise.local.toml",
	// Editors, on opening it.
	".vscode", ".idea", ".zed", ".helix", ".devcontainer", ".devcontainer.json",
	".exrc", ".nvimrc", ".nvim.lua", ".lazy.lua", ".dir-locals.el",
	// Agents, on starting in it.
	".mcp.json", ".codex", ".gemini", "opencode.json", "opencode.jsonc",
	".cursor", ".windsurf", ".continue", ".roo", ".kiro", ".qwen", ".aider.conf.yml",
)

func isSettings(name string) bool {
	return settingsNames[name] || strings.HasSuffix(name, ".code-workspace")
}

// sharedFolders mix an agent's settings with what it writes as it works, which
// is listed here. The folder stays writable and the rest of it does not.
var sharedFolders = map[string]map[string]bool{
	".claude": set("worktrees", "plans", "agent-memory", "agent-memory-local", "CLAUDE.md", "rules",
		".cc-writes", "scheduled_tasks.lock"),
	".opencode": set("plans", ".gitignore", "node_modules", "bun.lock", "package-lock.json"),
}

// dependencyFolders are replaced whole by package managers, so nothing in them
// can be mounted, and nobody opens them as a project. Only repositories count there.
var dependencyFolders = set("node_modules", ".venv", "venv", "site-packages", ".tox", ".terraform", ".cache", "_deps")

// editorState, in .idea, is rewritten by an open editor all the time.
var editorState = []string{"workspace.xml", "shelf/"}

// gitControls are the parts of a git directory that name a program, or lead to files that can.
var gitControls = map[string]treatment{
	"config": readOnly, "config.worktree": readOnly, "hooks": readOnly, "commondir": readOnly,
	"rebase-merge/git-rebase-todo": watch, // its exec lines run at "git rebase --continue"
}

// hookNames matter when core.hooksPath is the top of the project. See githooks(5).
var hookNames = strings.Fields(`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit
	prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update
	proc-receive post-receive post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite
	sendemail-validate fsmonitor-watchman post-index-change`)

func set(names ...string) map[string]bool {
	s := make(map[string]bool, len(names))
	for _, name := range names {
		s[name] = true
	}
	return s
}
