package guest

import (
	"encoding/json"
	"strings"
	"testing"
)

// The fuzzer shapes the settings, and each text in them then gets a token.
func FuzzNoShapeOfSettingsKeepsAToken(f *testing.F) {
	f.Add(`{"env":{"EDITOR":"vi","A_TOKEN":"x"},"hooks":[{"command":"curl -u ada:made-up https://ada@corp.example/?key=1"}]}`)
	f.Add(`{"env":{"EDITOR":["x"],"CLAUDE_CODE_X":{"a":"x"}}}`)
	f.Add(`{"mcpServers":{"mail":{"args":["--token","x"],"headers":{"X-Team":"a"},"url":"https://mail.example"}},"apiKeyHelper":"pass"}`)
	token := "ghp_" + strings.Repeat("madeup", 6)
	var plant func(any) any
	plant = func(value any) any {
		switch value := value.(type) {
		case map[string]any:
			for key := range value {
				if key != "PATH" { // it is kept whatever its folders are called
					value[key] = plant(value[key])
				}
			}
		case []any:
			for i := range value {
				value[i] = plant(value[i])
			}
		case string:
			return value + " " + token
		}
		return value
	}
	f.Fuzz(func(t *testing.T, text string) {
		var settings map[string]any
		if strings.Contains(text, token) || json.Unmarshal([]byte(text), &settings) != nil {
			return
		}
		plant(settings)
		new(scrubber).table(settings, "")
		if kept, err := json.Marshal(settings); err != nil || strings.Contains(string(kept), token) {
			t.Errorf("%s became %s: %v", text, kept, err)
		}
	})
}
