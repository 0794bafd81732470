package vault

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"drawbar/internal/flow"
)

// Made up, and in pieces so that no scanner takes them for real.
var (
	anthropicKey = "sk-ant-api03-" + strings.Repeat("Zq7_madeUp-", 8) + "AA"
	githubToken  = "ghp_" + strings.Repeat("madeUp9x1", 4)
	googleKey    = "AIzaSy" + strings.Repeat("madeUp-3_kq", 3)
	acmeToken    = "acme/made+up=0123456789=="
	localKey     = "local-made-up-0123456789"
)

func hosts(t testing.TB, patterns ...string) (list flow.Hosts) {
	for _, text := range patterns {
		pattern, err := flow.ParseHostPattern(text)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, pattern)
	}
	return list
}

func open(t testing.TB, dir string, credentials ...Credential) *Vault {
	t.Helper()
	v, err := Open(dir, credentials)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func usual(t testing.TB) *Vault {
	return open(t, t.TempDir(),
		Credential{Name: "anthropic", Secret: NewSecret(anthropicKey), Hosts: hosts(t, "api.anthropic.com:443")},
		Credential{Name: "github", Secret: NewSecret(githubToken), Hosts: hosts(t, "github.com", "api.github.com")},
		Credential{Name: "google", Secret: NewSecret(googleKey), Hosts: hosts(t, "google.example"), Query: []string{"key"}},
		Credential{Name: "acme", Secret: NewSecret(acmeToken), Hosts: hosts(t, "*.acme.example"), Custom: true},
		Credential{Name: "local", Secret: NewSecret(localKey), UnsafePlainHosts: hosts(t, "localhost:4000")},
	)
}

func decoyOf(t *testing.T, dir, secret string) string {
	return open(t, dir, Credential{Name: "c", Secret: NewSecret(secret)}).Decoy("c")
}

func TestSecretsDoNotPrint(t *testing.T) {
	secret := NewSecret(githubToken)
	type holder struct{ hidden Secret }
	var out bytes.Buffer
	for _, value := range []any{secret, &secret, holder{secret}, []Credential{{Secret: secret}}, usual(t), struct{ v *Vault }{usual(t)}} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			fmt.Fprintf(&out, verb, value)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
		if err := json.NewEncoder(&out).Encode(value); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(out.String(), "madeUp") || !strings.Contains(out.String(), redacted) {
		t.Errorf("printed:\n%s", &out)
	}
}

func TestDecoysKeepOnlyPrefixAndShape(t *testing.T) {
	for secret, shape := range map[string]string{
		anthropicKey:                           `sk-ant-api03-[[:alnum:]]{90}`,
		githubToken:                            `ghp_[[:alnum:]]{36}`,
		googleKey:                              `AIzaSy[[:alnum:]]{33}`,
		"0f8fad5b-d9cb-469f-a165-70867728950e": `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
		"eyJhbGciOiJub25lIn0.eyJtYWRlIjoidXAifQ.c2lnbmVk": `eyJ[[:alnum:]]{16}\.[[:alnum:]]{18}\.[[:alnum:]]{8}`,
		"hunter2_is-my-password-for-all":                  `[[:alnum:]]{30}`,
		"x":                                               `[[:alnum:]]{20}`,
	} {
		decoy := decoyOf(t, t.TempDir(), secret)
		if !regexp.MustCompile(`^` + shape + `$`).MatchString(decoy) {
			t.Errorf("decoy of %q = %q, want %s", secret, decoy, shape)
		}
		rest := secret[len(publicPrefix().FindString(secret)):]
		for i := 0; i+8 <= len(rest); i++ {
			if strings.Contains(decoy, rest[i:i+8]) {
				t.Errorf("decoy %q repeats part of %q", decoy, secret)
			}
		}
	}
}

func TestProcessesOfOneInstallAgreeOnDecoys(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	decoys := make([]string, 8)
	var all sync.WaitGroup
	for i := range decoys {
		all.Go(func() { decoys[i] = decoyOf(t, dir, githubToken) })
	}
	all.Wait()
	if len(slices.Compact(decoys)) != 1 {
		t.Errorf("decoys differ: %q", decoys)
	}
	if decoyOf(t, t.TempDir(), githubToken) == decoys[0] {
		t.Error("another install has the same decoy")
	}
	if info, err := os.Stat(filepath.Join(dir, keyFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("key file: %v, %v", info, err)
	}
}

func TestVariablesWithOneSecretShareADecoy(t *testing.T) {
	v := open(t, t.TempDir(),
		Credential{Name: "b", Env: []string{"B"}, Secret: NewSecret(githubToken)},
		Credential{Name: "a", Env: []string{"A"}, Secret: NewSecret(githubToken)})
	if got, want := v.Env(), []string{"A=" + v.Decoy("b"), "B=" + v.Decoy("a")}; !slices.Equal(got, want) || v.Decoy("a") != v.Decoy("b") {
		t.Errorf("Env() = %q, want %q", got, want)
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	good := Credential{Name: "A", Secret: NewSecret(githubToken)}
	for want, credentials := range map[string][]Credential{
		`"A" is empty`:        {{Name: "A"}},
		"line break":          {{Name: "A", Secret: NewSecret("madeUp\r\nX-Evil: 1")}},
		"longer than":         {{Name: "A", Secret: NewSecret(strings.Repeat("madeUp", maxSecret))}},
		"two credentials are": {good, good},
	} {
		if _, err := Open(t.TempDir(), credentials); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "madeUp") {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, keyFile), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir, nil); err == nil || !strings.Contains(err.Error(), "hint: delete it") {
		t.Errorf("empty key file: %v", err)
	}
}
