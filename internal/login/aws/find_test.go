package aws

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/vault"
)

const userConfig = `[default]
region = eu-west-1 ; nearest
cli_pager = /home/me/pager

[profile sso]
sso_session = corp
sso_account_id = 123456789012
sso_role_name = Reader
region = us-west-2

[profile store]
credential_process = vault read --token made-up-argument
services = local
s3 =
  addressing_style = path

[profile empty]
region = eu-north-1

[services local]
s3 =
  endpoint_url = https://me:made-up-password@minio.corp.example:9000

[sso-session corp]
sso_start_url = https://corp.example/start
sso_region = eu-west-1
`

func TestEachProfileGetsItsOwnStableDecoyAndSettingsAndNothingIsContacted(t *testing.T) {
	keys, inEnv := madeUp("AKIA", "a"), madeUp("ASIA", "env")
	w := newWorld(t, "AWS_PROFILE=sso", "AWS_ACCESS_KEY_ID="+inEnv.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+inEnv.SecretAccessKey, "AWS_SESSION_TOKEN="+inEnv.SessionToken)
	w.write(".aws/config", userConfig).write(".aws/credentials", stored("default", keys)).start()

	var names []string
	for _, l := range w.logins {
		names = append(names, l.Name)
	}
	if want := []string{"AWS_ACCESS_KEY_ID", "aws default", "aws sso", "aws store"}; !slices.Equal(names, want) || len(w.received) > 0 {
		t.Errorf("found %q, with %d requests", names, len(w.received))
	}
	const signing = "  signature_version = s3v4\n"
	if got, want := w.file("config"), "[profile sso]\nregion = us-west-2\ns3 =\n"+signing+"[default]\nregion = eu-west-1\ns3 =\n"+signing+
		"[profile store]\ns3 =\n  addressing_style = path\n"+signing+"services = local\n"+
		"[services local]\ns3 =\n  endpoint_url = https://minio.corp.example:9000\n"; got != want {
		t.Errorf("the sandbox's config is\n%s", got)
	}
	env, first := strings.Join(w.supply.Env, "\n"), w.file("credentials")
	w.hides(env+first, keys, inEnv)
	if !strings.Contains(env, "AWS_PROFILE=sso") || !strings.Contains(env, "AWS_ACCESS_KEY_ID=ASIA") || !strings.Contains(env, "AWS_SESSION_TOKEN=") {
		t.Errorf("the variables are\n%s", env)
	}
	for _, name := range []string{"default", "sso"} {
		if d := w.decoy(name); len(d.AccessKeyID) != 20 || d.AccessKeyID[:4] != "AKIA" || len(d.SecretAccessKey) != 40 || d == w.decoy("store") {
			t.Errorf("the decoy of %s is %v", name, d)
		}
	}
	if w.write(".aws/credentials", stored("default", madeUp("AKIA", "rotated"))).start().file("credentials") != first {
		t.Error("the decoys changed between runs")
	}
}

func TestAUserWithNoLogInGetsNothing(t *testing.T) {
	if w := newWorld(t).write(".aws/config", "[default]\nregion = eu-west-1\n").start(); len(w.logins) > 0 {
		t.Errorf("found %v", w.logins)
	}
}

func TestFilesAsPeopleSaveThemWorkOrAreNamed(t *testing.T) {
	keys := madeUp("AKIA", "a")
	clean := stored("default", keys)
	for _, text := range []string{strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", " \t\n"), "# keys\n\n" + strings.TrimSpace(clean)} {
		w := newWorld(t).write(".aws/credentials", text).start()
		w.works(w.decoy("default"), keys)
	}

	w := newWorld(t).write(".aws/config", "\ufeff[default]\n").write(".aws/credentials", clean).start()
	if w.works(w.decoy("default"), keys); !strings.Contains(w.logins[0].Problem, "byte order mark") {
		t.Errorf("problem: %q", w.logins[0].Problem)
	}
	w = newWorld(t, "AWS_SHARED_CREDENTIALS_FILE=~/shop/keys").write("shop/keys", clean).start()
	if len(w.logins) != 1 || !strings.Contains(w.logins[0].Problem, "in the project") {
		t.Errorf("found %v", w.logins)
	}
}

func TestABedrockKeyIsSwappedInTheUsersRegion(t *testing.T) {
	const key = "made-up-bedrock-key-0123456789"
	w := newWorld(t, "AWS_BEARER_TOKEN_BEDROCK="+key).write(".claude/settings.json", `{"env": {"AWS_REGION": "eu-west-3"}}`).start()
	r := w.signed(madeUp("AKIA", "a"), "bedrock", "https://bedrock-runtime.eu-west-3.amazonaws.com/model/m/invoke", "{}")
	r.Header.Set("Authorization", "Bearer "+w.vault.Decoy("AWS_BEARER_TOKEN_BEDROCK"))
	if _, err := w.vault.Swap(t.Context(), r.Target, r.Header, r.URL); err != nil || r.Header.Get("Authorization") != "Bearer "+key || !w.logins[0].Providers.Match(r.Target) {
		t.Errorf("sent %q, %v", r.Header.Get("Authorization"), err)
	}
}

func BenchmarkStart(b *testing.B) {
	for _, profiles := range []int{2, 50} {
		b.Run(fmt.Sprint(profiles, " profiles"), func(b *testing.B) {
			var config strings.Builder
			for n := range profiles {
				fmt.Fprintf(&config, "[profile p%d]\nsso_session = corp\nregion = eu-west-1\n", n)
			}
			w := newWorld(b).write(".aws/config", config.String())
			for b.Loop() {
				v, err := vault.Open(w.host.StateDir, nil)
				w.must(err)
				for _, l := range Find(w.host) {
					_, err := l.Start(v)
					w.must(err)
				}
			}
		})
	}
}
