package guest

import (
	"path/filepath"
	"regexp"
	"strings"

	"drawbar/internal/lazy"
)

// A tool is a program whose settings the sandbox gets. Names are relative to its
// folder. What is not listed, such as log-ins and history, stays on the host.
type tool struct {
	dir      string // in HOME
	variable string // moves dir on the host
	below    string // the end of dir that lies below what variable names

	settings []settingsFile                   // scrubbed, and merged with the agent's own
	lines    map[string]func() *regexp.Regexp // only the lines that match
	copies   []string                         // patterns of files and folders
	readOnly []string                         // patterns of folders that are too large to copy
}

type settingsFile struct {
	name      string
	only      []string              // if set, the only top-level keys that are taken
	defaults  func() map[string]any // for what the host leaves unset
	loginOnly bool                  // the host's file holds credentials, and is not read
}

// projectKeys are taken from what Claude Code and Codex note about this project.
var projectKeys = []string{
	"trust_level", "hasTrustDialogAccepted", "allowedTools",
	"mcpServers", "disabledMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers",
}

// codexDefaults does without the daemon. It could not outlive the run, and it
// copies Codex, some 400 MB, into each workspace's HOME.
func codexDefaults() map[string]any {
	return map[string]any{"features": map[string]any{"daemon_auto_start": false}}
}

// geminiDefaults does without the update check, since the installation is read-only.
func geminiDefaults() map[string]any {
	return map[string]any{"general": map[string]any{"enableAutoUpdateNotification": false}}
}

func (t tool) hostDir(h Host) string {
	return filepath.Join(h.Dir(t.variable, strings.TrimSuffix(t.dir, t.below)), t.below)
}

var tools = []tool{
	{
		dir: ".claude", variable: "CLAUDE_CONFIG_DIR",
		settings: []settingsFile{
			{name: "settings.json"}, {name: "keybindings.json"}, {name: ".credentials.json", loginOnly: true},
			{name: "plugins/installed_plugins.json"}, {name: "plugins/known_marketplaces.json"},
		},
		readOnly: []string{"plugins/cache/*/*", "plugins/marketplaces/*/*"},
		copies:   []string{"*.md", "statusline*", "rules", "skills", "commands", "agents", "output-styles", "hooks"},
	},
	{
		// The rest of this file is the account, part of the API key, and every project's history.
		variable: "CLAUDE_CONFIG_DIR",
		settings: []settingsFile{{name: ".claude.json", only: []string{
			"hasCompletedOnboarding", "lastOnboardingVersion", "theme", "editorMode", "verbose",
			"autoCompactEnabled", "preferredNotifChannel", "mcpServers", "projects",
		}}},
	},
	{
		dir: ".codex", variable: "CODEX_HOME",
		settings: []settingsFile{{name: "config.toml", defaults: codexDefaults}, {name: "hooks.json"}, {name: "auth.json", loginOnly: true}},
		copies:   []string{"*.md", "prompts", "rules", "skills", "agents", "hooks"},
	},
	{dir: ".agents", copies: []string{"skills"}},
	{
		dir: ".gemini", variable: "GEMINI_CLI_HOME", below: ".gemini",
		settings: []settingsFile{{name: "settings.json", defaults: geminiDefaults}, {name: "oauth_creds.json", loginOnly: true}},
		copies:   []string{"*.md", "commands", "skills", "agents", "policies", "hooks"},
	},
	{
		dir: ".config/opencode", variable: "XDG_CONFIG_HOME", below: "opencode",
		settings: []settingsFile{{name: "opencode.json"}, {name: "opencode.jsonc"}, {name: "tui.json"}},
		copies: []string{"*.md", "agent", "agents", "command", "commands", "skill", "skills",
			"plugin", "plugins", "tool", "tools", "prompts", "themes"},
	},

	// Package tools keep the user's registries and precautions, but not the log-ins.
	{lines: map[string]func() *regexp.Regexp{
		".npmrc": lazy.Regexp(`^\s*((@[\w.-]+:)?registry|ignore-scripts|save-exact|audit|fund|before|min-release-age)\s*=`),
	}},
	{dir: ".config", variable: "XDG_CONFIG_HOME", lines: map[string]func() *regexp.Regexp{
		"go/env":       lazy.Regexp(`^GO(PROXY|NOPROXY|PRIVATE|SUMDB|NOSUMDB|FLAGS|TOOLCHAIN)=`),
		"pip/pip.conf": pipLine,
	}},
	{dir: ".pip", lines: map[string]func() *regexp.Regexp{"pip.conf": pipLine}},
	{
		dir: ".cargo", variable: "CARGO_HOME",
		settings: []settingsFile{{name: "config.toml", only: []string{"source", "registries", "alias"}}},
	},
}

// pipLine matches a section, an index, or a further line of a list of indexes.
var pipLine = lazy.Regexp(`^(\[|(extra[-_])?index[-_]url\s*[=:]|\s+https?://)`)
