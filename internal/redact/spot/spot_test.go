package spot

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const (
	hexDigits = "0123456789abcdef"
	letters   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	mixed     = letters + "0123456789"
)

// A dice makes up secrets.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(5, 5))} }

func (d dice) roll(alphabet string, size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = alphabet[d.IntN(len(alphabet))]
	}
	return string(text)
}

func found(file, text string) (secrets []string) {
	for _, hit := range Secrets(file, text) {
		secrets = append(secrets, text[hit.Start:hit.End])
	}
	return slices.Compact(slices.Sorted(slices.Values(secrets)))
}

// presentations are the ways in which agents and their commands show a file's line.
var presentations = map[string]func(n int, line string) string{
	"plain":       func(_ int, line string) string { return line + "\n" },
	"CRLF":        func(_ int, line string) string { return line + " \r\n" },
	"Claude Code": func(n int, line string) string { return fmt.Sprintf("%d\t%s\n", n, line) },
	"OpenCode":    func(n int, line string) string { return fmt.Sprintf("%d: %s\n", n, line) },
	"nl":          func(n int, line string) string { return fmt.Sprintf("%6d\t%s\n", n, line) },
	"grep": func(n int, line string) string {
		return fmt.Sprintf("deployment/production/server.pem:%d:%s\n", n, line)
	},
	"context": func(n int, line string) string { return fmt.Sprintf("deployment/identity-%d-%s\n", n, line) },
	"added":   func(_ int, line string) string { return "+" + line + "\n" },
	"removed": func(_ int, line string) string { return "-" + line + "\n" },
	"escaped": func(_ int, line string) string { return strings.ReplaceAll(line, `"`, `\"`) + `\n` },
}

func TestSecretsAreFoundHoweverAFileIsShown(t *testing.T) {
	for _, c := range []struct {
		line, start, alphabet string
		size                  int
	}{
		{"remote https://%s@git.example/a", "ghp_", mixed, 36},
		{"use %s.", "npm_", mixed, 36},
		{"aws_access_key_id = %s", "AKIA", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16},
		{"aws_secret_access_key = %s", "w", mixed + "+/", 39},
		{`  "SessionToken": "%s",`, "IQ", mixed + "+/", 700},
		{"export STRIPE=%s", "sk_live_", mixed, 24},
		{"login(%s)", "hf_", letters, 34},
		{"%s", "sk-ant-oat01-", mixed + "_-", 95},
		{"SECRET_KEY_BASE=%s", "", hexDigits, 64},
		{"WEATHER_KEY=%s", "", hexDigits, 32},
		{`const apiKey = "%s";`, "", mixed, 32},
		{"GET /v1?api_key=%s&page=2", "", mixed, 32},
		{"<token>%s</token>", "", mixed, 32},
		{"TYPEFORM_PAT=%s", "tfp_", mixed, 59},
		{`const newRelic = "%s";`, "NRAK-", mixed, 27},
		{"new_relic_insert: %s", "NRII-", mixed, 32},
		{"LOB=%s", "live_", hexDigits, 35},
		{"use %s", "ATATT3", mixed, 186},
		{"DATADOG_APP=%s", "", hexDigits, 40},
		{"DATABASE_URL=postgres://app:%s@db:5432/app", "7!", mixed, 14},
		{"DB_PASSWORD=%s", "w4$", mixed + "!#^&*", 14},
		{`password = '%s'`, "w(4", mixed + "!#^&*", 14},
		{`curl -H "Authorization: Bearer %s" https://api.example`, "", mixed, 40},
		{"machine git.example login me password %s", "4", mixed, 24},
		{"client-key-data: %s", base64.StdEncoding.EncodeToString([]byte("-----BEGIN RSA PRIVATE KEY-----\nA")), mixed + "+/", 2000},
		{"cookie %s", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJtYWRlLXVwIn0.", mixed + "_", 43},
	} {
		const tries = 3
		d, missed := newDice(), 0
		for _, how := range slices.Sorted(maps.Keys(presentations)) {
			show, before := presentations[how], missed
			for range tries {
				secret := c.start + d.roll(c.alphabet, c.size)
				text := show(1, "# settings") + show(2, fmt.Sprintf(c.line, secret)) + show(3, "DEBUG=1")
				if !slices.Contains(found("", text), secret) {
					missed++
				}
			}
			if missed-before == tries {
				t.Errorf("%s, shown as %s: never found", c.line, how)
			}
		}
		if missed > 2 { // a few random values look like words
			t.Errorf("%s: missed %d of %d", c.line, missed, tries*len(presentations))
		}
	}
}

func TestEachLineOfAPrivateKeyIsOneSecret(t *testing.T) {
	d := newDice()
	var body []string
	for _, size := range []int{63, 63, 63, 63, 22} {
		body = append(body, "M"+d.roll(mixed+"+/", size)+"=")
	}
	whole := slices.Concat([]string{"-----BEGIN RSA PRIVATE " + "KEY-----", "Proc-Type: 4,ENCRYPTED", ""}, body, []string{"-----END RSA PRIVATE KEY-----", "aLongNameAfterIt1"})
	for part, c := range map[string]struct{ lines, want []string }{
		"whole": {whole, body}, "twice": {slices.Concat(whole, whole), body}, "head": {whole[:6], body[:3]}, "tail": {whole[5:], body[2:]},
	} {
		for how, show := range presentations {
			text := ""
			for n, line := range c.lines {
				text += show(n+1, line)
			}
			if got := found("", text); !slices.Equal(got, slices.Sorted(slices.Values(c.want))) {
				t.Errorf("%s, shown as %s: found %q", part, how, got)
			}
		}
	}
}

func TestOnlyTheDataOfAKubernetesSecretIsFound(t *testing.T) {
	value := base64.StdEncoding.EncodeToString([]byte("made up words"))
	for _, manifest := range []string{
		"apiVersion: v1\ndata:\n  dsn: %s\nkind: Secret\nmetadata:\n  name: Ab1Cd2Ef3Gh4\n",
		"{\n    \"data\": {\n        \"dsn\": \"%s\"\n    },\n    \"kind\": \"Secret\"\n}\n",
	} {
		for _, how := range []string{"plain", "CRLF", "Claude Code", "OpenCode", "nl", "added"} {
			text := ""
			for n, line := range strings.Split(fmt.Sprintf(manifest, value), "\n") {
				text += presentations[how](n+1, line)
			}
			if got := found("", text); !slices.Equal(got, []string{value}) {
				t.Errorf("found %q in\n%s", got, text)
			}
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	d := newDice()
	for _, text := range []string{
		"github.com/sourcegraph/conc v0.3.0 h1:" + d.roll(mixed+"+/", 43) + "=",
		`"integrity": "sha512-` + d.roll(mixed+"+/", 86) + `=="`,
		"commit " + d.roll(hexDigits, 40) + " Rotate the api key",
		`"NextToken": "` + d.roll(mixed, 80) + `"`,
		`cacheKey: "` + d.roll(hexDigits, 32) + `"`,
		`public_key = "` + d.roll(mixed, 44) + `"`,
		"arn:aws:secretsmanager:us-west-2:111122223333:secret:Shop-a1b2c3",
		"if !s.ReadUint16LengthPrefixed(&x) {",
		"SIOCGLIFTOKEN = -0x3f879678", "password = base64.b64decode", "password: config.v2Password", "token := oauth2.StaticTokenSource",
		"DB_PASSWORD=${DB_PASSWORD_2}", "password: '{{vault_db1}}'", "postgres://postgres:postgres@db:5432/app",
		"GITHUB_TOKEN=ghp_" + strings.Repeat("x", 36), "AKIA" + "IOSFODNN7EXAMPLE", "API_KEY=your-api-key-here-2",
		`const header = "-----BEGIN RSA PRIVATE ` + `KEY-----"` + "\nfunc parsePrivateKey(encodedBytes []byte)",
		"-----BEGIN CERTIFICATE-----\n" + d.roll(mixed, 64) + "\n-----END CERTIFICATE-----",
	} {
		if got := found("", text); got != nil {
			t.Errorf("found %q in %s", got, text)
		}
	}
}

func TestInTestsAndDependenciesOnlyVendorsTokensCount(t *testing.T) {
	d := newDice()
	token := "ghp_" + d.roll(mixed, 36)
	text := "secret = '" + d.roll(mixed, 32) + "'\n" + token
	for file, want := range map[string]int{
		"/p/a_test.go": 1, "/p/testdata/a": 1, "/p/node_modules/a/b.js": 1, "/p/a.spec.ts": 1, "/p/yarn.lock": 1,
		"/p/a.go": 2, "/home/test/a.py": 2, "/p/fixtures/.env": 2, "": 2,
	} {
		if got := found(file, text); len(got) != want || !slices.Contains(got, token) {
			t.Errorf("%s: found %q, want %d", file, got, want)
		}
	}
}

func TestEveryRuleCompilesAndHasKeywords(t *testing.T) {
	rules := allRules()
	for _, r := range rules {
		if r.regex().MatchString("") || r.Path != "" && r.path().MatchString("") {
			t.Errorf("%s matches nothing at all", r.ID)
		}
		if len(r.Keywords) == 0 || slices.ContainsFunc(r.Keywords, func(k string) bool { return len(k) < 2 || k != strings.ToLower(k) }) {
			t.Errorf("%s has the keywords %q", r.ID, r.Keywords)
		}
		for _, a := range r.allow {
			a.regex()
		}
	}
	if len(rules) < 200 {
		t.Errorf("there are %d rules", len(rules))
	}
}

func TestASlowRuleRunsOnlyWhereANameIsGivenAValue(t *testing.T) {
	for text, want := range map[string]bool{
		"token=a": true, `secret_key\" : a`: true, "key ?= a": true, "token', 'a'": true,
		"secrets/default-token-x7k2p": false, "api/v1/pods?limit=5": false, "tokens?page=2": false, "token": false,
	} {
		if assigned(text) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}
