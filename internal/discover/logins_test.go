package discover

import (
	"encoding/json"
	"strings"
	"testing"
)

func loginsOf(t *testing.T, f *Found) string {
	t.Helper()
	text, err := json.Marshal(f.Logins(openVault(t, f)))
	if err != nil || strings.Contains(string(text), "hunter2") {
		t.Errorf("log-ins: %s, %v", text, err)
	}
	return string(text)
}

func TestKeysThatAgentsStoreBecomeDecoys(t *testing.T) {
	f := Find(newHost(t, map[string]string{
		".codex/auth.json":   `{"auth_mode": "apikey", "OPENAI_API_KEY": "sk-hunter2"}`,
		".codex/config.toml": "openai_base_url = 'https://llm.example/v1'",
		".gemini/.env":       "\ufeffexport GEMINI_API_KEY = \"gem\" # mine\r\n#GEMINI_API_KEY=old\r\nGOOGLE_API_KEY=filed\r\nOPENAI_API_KEY=other",
	}, "GOOGLE_API_KEY=exported"), nil)
	checkProblems(t, f)
	checkRoutes(t, f,
		route{codexLogin, "https://api.openai.com/", "sk-hunter2"},
		route{codexLogin, "https://llm.example/", "sk-hunter2"},
		route{codexLogin, "https://api.anthropic.com/", ""},
		route{"GEMINI_API_KEY", "https://generativelanguage.googleapis.com/", "gem"},
		route{"GOOGLE_API_KEY", "https://generativelanguage.googleapis.com/", "exported"},
		route{"OPENAI_API_KEY", "https://api.openai.com/", ""})
	if logins := loginsOf(t, f); !strings.Contains(logins, `"OPENAI_API_KEY":"sk-`) {
		t.Errorf("log-ins: %s", logins)
	}
}

func TestAStoredKeyIsNotUsedWhereTheHostWouldNotUseIt(t *testing.T) {
	f := Find(newHost(t, map[string]string{
		".codex/auth.json": `{"OPENAI_API_KEY": "sk-hunter2", "tokens": {"access_token": "hunter2"}}`,
		".gemini/.env":     "GEMINI_API_KEY=hunter2\nGOOGLE_GEMINI_BASE_URL=https://gateway.example",
	}), nil)
	checkProblems(t, f, "sets a base URL")
	if len(f.Credentials) > 0 {
		t.Errorf("found %v", f.Credentials)
	}
}

func TestClaudeCodeApprovesTheDecoyOfAnApprovedKeyOnly(t *testing.T) {
	const ending = "hunter2-0123456789ab"
	for list, want := range map[string]bool{"approved": true, "rejected": false} {
		f := Find(newHost(t, map[string]string{".claude.json": `{"customApiKeyResponses": {"` + list + `": ["` + ending + `"]}}`},
			"ANTHROPIC_API_KEY=sk-ant-api03-"+ending), nil)
		if logins := loginsOf(t, f); strings.Contains(logins, "approved") != want {
			t.Errorf("%s: %s", list, logins)
		}
	}
}
