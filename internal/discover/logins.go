package discover

import (
	"cmp"
	"path/filepath"

	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
	"drawbar/internal/vault"
)

const codexLogin = "codex key"

// storedCodexKey returns what `codex login --with-api-key` saved. Interactive Codex reads no variable.
func (f *Found) storedCodexKey(h Host) string {
	var auth struct {
		Mode   string `json:"auth_mode"`
		Key    string `json:"OPENAI_API_KEY"`
		Tokens any    `json:"tokens"`
	}
	f.load(h, filepath.Join(h.Dir("CODEX_HOME", ".codex"), "auth.json"), host.DecodeJSON, &auth)
	// A subscription's log-in may hold a key too, which is billed differently.
	if auth.Mode == "apikey" || auth.Mode == "" && auth.Tokens == nil {
		return auth.Key
	}
	return ""
}

var geminiAssignment = lazy.Regexp(`(?m)^[ \t]*(?:export +)?((?:GEMINI|GOOGLE)_\w+)[ \t]*=[ \t]*["']?([^\s"'#]+)`)

// geminiEnv returns Google's variables in the .env file where Gemini CLI tells people to keep their key.
func (f *Found) geminiEnv(h Host) map[string]string {
	env := map[string]string{}
	f.load(h, filepath.Join(h.Dir("GEMINI_CLI_HOME", ""), ".gemini", ".env"), func(data []byte, _ any) error {
		for _, match := range geminiAssignment().FindAllSubmatch(data, -1) {
			env[string(match[1])] = string(match[2])
		}
		return nil
	}, nil)
	// The sandbox would have the key but not the gateway that it is meant for.
	if gateway := cmp.Or(env["GOOGLE_GEMINI_BASE_URL"], env["GOOGLE_VERTEX_BASE_URL"]); gateway != "" &&
		gateway != h.Getenv("GOOGLE_GEMINI_BASE_URL") && gateway != h.Getenv("GOOGLE_VERTEX_BASE_URL") {
		f.problem("Gemini CLI's .env file is ignored, since it sets a base URL: export its variables instead")
		return nil
	}
	return env
}

// Logins returns the settings that log agents in with decoys, as they are logged in on the host.
func (f *Found) Logins(v *vault.Vault) []host.Login {
	var logins []host.Login
	if decoy := v.Decoy(codexLogin); decoy != "" {
		logins = append(logins, host.Login{File: ".codex/auth.json", Settings: map[string]any{"auth_mode": "apikey", "OPENAI_API_KEY": decoy}})
	}
	return append(logins, f.claudeLogins(v)...)
}
