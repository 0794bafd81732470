package config

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Each paragraph of the file is a settings file, then "=> " and the whole error that it gets.
func TestAMistakeIsNamedWithItsLineAndFix(t *testing.T) {
	cases, err := os.ReadFile("testdata/mistakes.txt")
	must(t, err)
	h := newHome(t)
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(cases)), "\n\n") {
		content, expected, _ := strings.Cut(paragraph, "=> ")
		_, err := h.tryLoad(t, content, "")
		got := strings.ReplaceAll(fmt.Sprint(err), h.path("conf")+"/", "")
		if got != expected {
			t.Errorf("%sgot  %s\nwant %s", content, got, expected)
		}
	}
}

func TestAnInvisibleMistakeIsNamed(t *testing.T) {
	h := newHome(t)
	for content, cause := range map[string]string{
		"[detect]\nrules_files\u00a0= true":       ":2: not valid TOML: the line has the character U+00A0 (no-break space)",
		"[detect]\n\ufeff[network]":               ":2: not valid TOML: the line has the character U+FEFF",
		`network.allow = ["“a.example”"]`:         "has the character U+201C (left double quotation mark)",
		`network.allow = ["my–host.example"]`:     "has the character U+2013 (en dash)",
		"workspace.'~/shop\u00a0'.flow = {}":      "starts or ends with a space",
		`[workspace."C:\Users\ana".flow]`:         "a backslash starts an escape",
		"[detect]\n# caf\xe9\n":                   ":2: not valid TOML: the line is not UTF-8",
		"[\x00d\x00]\x00":                         "UTF-16 with no byte order mark",
		"[detect]\rrules_files = true\r":          "carriage return alone",
		"guardrails.git = \"read\u2013only\"":     `found "read\u2013only"`,
		"\"\\u001b[2J\\n\" = 1":                   `:1: "<U+001B>[2J\n": unknown key`,
		"a = " + strings.Repeat("[", 100_000):     "nested",
		strings.Repeat("a.", maxKeys) + "a = 1\n": "more than the limit of 5000 keys",
	} {
		_, err := h.tryLoad(t, content, "")
		wantError(t, err, cause)
	}
}

func TestAnErrorNeverRepeatsASecret(t *testing.T) {
	h := newHome(t)
	for _, content := range []string{
		`network.proxy = "http://ana:hunter2/x@proxy:3128"`,
		`network.proxy = "http://ana:12/hunter2@proxy:3128"`,
		`network.proxy = "http://ana:12#hunter2@proxy:3128"`,
		`network.proxy = "http://ana:hunter2%zz@proxy:3128"`,
		`network.proxy = "http://ana:hunter2"`,
		`network.proxy = "ftp://ana:hunter2@proxy"`,
		`network.proxy = "http://ana:hunter2@proxy:99999"`,
		`network.proxy = "http://ana:hunter2@"`,
		`network.proxy = "http://ana:hunter2@proxy`,
		`network.proxy = http://ana:hunter2@proxy`,
		`network.proxy = ["http://ana:hunter2@proxy"]`,
		`network.prxy = "http://ana:hunter2@proxy"`,
		`network.allow = ["https://ana:hunter2@host"]`,
		`detect.judge.url = "https://ana:hunter2@host/v1"`,
		`detect.judge.url = "host/v1?key=hunter2"`,
		`detect.judge.key_env = "sk-hunter2"`,
		`detect.model = "https://ana:hunter2@hub.example/acme/guard"`,
		`redact.patterns = ["hunter2("]`,
		`quarantine.url = "https://ana:hunter2@host/v1"`,
		`credential = [{ command = "echo hunter2" }]`,
		`sandbox.env = ["TOKEN=hunter2"]`,
	} {
		if _, err := h.tryLoad(t, content, ""); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", content, err)
		}
	}
}
