package discover

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"drawbar/internal/discover/host"
	"drawbar/internal/vault"
)

const (
	claudeKey       = "ANTHROPIC_API_KEY"
	claudeStoredKey = "claude key"
	claudeHelperKey = "claude apiKeyHelper"
)

// claudeSettings holds the parts of the user's settings.json in which gateways tell people to put their base URL and token.
type claudeSettings struct {
	Env          map[string]any
	APIKeyHelper string
}

func (f *Found) claudeSettings(h Host) (settings claudeSettings) {
	f.load(h, filepath.Join(h.Dir("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"), host.DecodeJSON, &settings)
	return settings
}

func (s claudeSettings) env() map[string]string {
	env := map[string]string{}
	for name, value := range s.Env {
		env[name], _ = value.(string)
	}
	return env
}

// addClaudeKeys finds the key that a log-in to the Console stored, and the one that helper prints.
func (f *Found) addClaudeKeys(h Host, c vault.Credential, helper string) {
	// It may hold megabytes of history, so it is not decoded. A fault in it is reported when it is copied.
	path := filepath.Join(h.Dir("CLAUDE_CONFIG_DIR", ""), ".claude.json")
	state, _ := readNamedFile(h, path)
	if key := f.named(claudeKey).Secret.Reveal(); key != "" {
		approved := gjson.GetBytes(state, "customApiKeyResponses.approved").Array()
		f.claudeApproved = slices.ContainsFunc(approved, func(ending gjson.Result) bool { return ending.Str == keyEnding(key) })
	}

	c.Name, c.Login = claudeStoredKey, "run `claude auth login`"
	f.addValue(c, path, gjson.GetBytes(state, "primaryApiKey").Str)
	if strings.TrimSpace(helper) != "" {
		c.Name, c.Login = claudeHelperKey, "run Claude Code's apiKeyHelper on the host, and log in as that asks"
		c.Like = "sk-ant-api03-" + strings.Repeat("x", 95)
		c.Fetch = lasting(5*time.Minute, printedBy(h, host.Helper{Command: []string{"/bin/sh", "-c", helper}})) // as Claude Code does
		f.add(c, "Claude Code's apiKeyHelper"+onFirstUse)
	}
}

// keyEnding is how Claude Code remembers a key that the user has agreed to use.
func keyEnding(key string) string { return key[max(0, len(key)-20):] }

func (f *Found) claudeLogins(v *vault.Vault) (logins []host.Login) {
	set := func(file, key string, value any) {
		logins = append(logins, host.Login{File: file, Settings: map[string]any{key: value}})
	}
	if decoy := v.Decoy(claudeKey); decoy != "" && f.claudeApproved {
		set(".claude.json", "customApiKeyResponses", map[string]any{"approved": []any{keyEnding(decoy)}})
	}
	if decoy := v.Decoy(claudeStoredKey); decoy != "" {
		set(".claude.json", "primaryApiKey", decoy)
	}
	if decoy := v.Decoy(claudeHelperKey); decoy != "" {
		set(".claude/settings.json", "apiKeyHelper", "echo "+decoy)
	}
	return logins
}
