package subscription

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"drawbar/internal/flowtest"
	"drawbar/internal/vault"
)

func TestTheSandboxsFileHoldsDecoysThatOutlastARefresh(t *testing.T) {
	eachAgent(t, func(w *world) {
		first := w.logIn(0, -time.Hour).start()
		w.lacksSecrets(fmt.Sprint(first.inside, claimsOf(first.decoys.access), claimsOf(first.decoys.id)))
		first.wantTurn(1)
		if second := w.start(); second.decoys != first.decoys || !first.decoys.exist() {
			w.Errorf("the decoys were %v, and are %v", first.decoys, second.decoys)
		}
		w.has(first.vault.SecretsIn(madeUp("refresh", 1)), w.name)
		if w.webTokens {
			w.has(claimsOf(first.decoys.id), "ada@example.com", "chatgpt_account_id:shop")
		}
	})
}

func TestAFileAsPeopleSaveItWorksOrNamesItsFault(t *testing.T) {
	eachAgent(t, func(w *world) {
		whole := w.logIn(0, time.Hour).saved()
		w.save("\ufeff" + strings.ReplaceAll(whole, `,"`, ",\r\n\"") + " \r\n").start().wantTurn(0)
		for _, nothing := range []string{"", "{}", "null"} {
			if r := w.save(nothing).start(); r.login.Source != "" || r.inside != nil {
				w.Errorf("%q gives %v", nothing, r.login)
			}
		}
		spent := strings.Replace(w.logIn(0, -time.Hour).saved(), madeUp("refresh", 0), "", 1)
		decoys := strings.Replace(whole, madeUp("refresh", 0), w.start().decoys.refresh, 1)
		for content, fault := range map[string]string{whole[:len(whole)-9]: "not valid JSON", "[]": "array", spent: "expired", decoys: "decoys"} {
			r := w.save(content).start()
			w.has(r.login.Problem, fault, w.again)
			w.lacksSecrets(r.login.Problem)
		}
		w.host.Writable = []string{filepath.Dir(w.path)}
		w.has(w.save(whole).start().login.Problem, "the agent could change it")
	})
}

func TestWhereAnAccessTokenMayGo(t *testing.T) {
	const sent, barred, theft = "sent", "barred", "theft"
	for a, routes := range map[*agent]map[string]string{
		claude(): {
			"api.anthropic.com/v1/messages/count_tokens": sent, "mcp-proxy.anthropic.com/v1/mcp/one": sent,
			"api.anthropic.com/api/oauth/claude_cli/create_api_key": barred, "api.anthropic.com/api/oauth/claude_cli/Create_Api_%4bey/": barred,
			"api.anthropic.com/v1/oauth/token": barred, "api.anthropic.com/v1/environments/bridge": barred, "api.anthropic.com/a/../b": barred,
			"platform.claude.com/v1/oauth/hello": barred, "chatgpt.com/backend-api/codex/responses": theft,
		},
		codex(): {
			"chatgpt.com/backend-api/wham/usage": sent, "chatgpt.com/backend-api/conversations": barred,
			"chatgpt.com/backend-api/codex/../conversations": barred, "chatgpt.com/backend-api/wham/remote/control/server/enroll": barred,
			"auth.openai.com/agent/register": barred, "api.openai.com/v1/realtime/client_secrets": barred, "example.com/": theft,
		},
		gemini(): {
			"oauth2.googleapis.com/tokeninfo": sent, "www.googleapis.com/oauth2/v2/userinfo": sent, "oauth2.googleapis.com/revoke": barred,
			"www.googleapis.com/storage/v1/b": barred, "storage.googleapis.com/": theft, "generativelanguage.googleapis.com/v1beta/models": theft,
		},
	} {
		r := newWorld(t, a).logIn(0, time.Hour).start()
		for address, want := range routes {
			found, got := r.vault.Inspect(r.bearing("https://"+address)), sent
			switch {
			case len(found.Decoys) != 1 || !found.Decoys[0].Belongs:
				got = theft
			case found.Barred != "" || found.Foreign != "":
				got = barred
			}
			if got != want {
				t.Errorf("%s at %s: %s, want %s: %+v", a.name, address, got, want, found)
			}
		}
	}
}

func TestOnlyTheUsersOwnCredentialIsNoStrangers(t *testing.T) {
	const address = "https://chatgpt.com/backend-api/codex/responses"
	w := newWorld(t, codex())
	early := w.start()
	r := w.logIn(0, time.Hour).start()
	if found := early.vault.Inspect(r.bearing(address)); found.Foreign != "" || len(found.Decoys) != 1 {
		t.Errorf("a run from before the log-in found %+v", found)
	}
	if found := r.vault.Inspect(r.bearing(address, "X-Api-Key", "made-up-key-of-a-stranger")); found.Foreign == "" || !found.Held {
		t.Errorf("a key beside the decoy gives %+v", found)
	}
	_, refreshed, err := (&store{w.agent, w.host, w.logIn(1, time.Hour).path}).read()
	w.must(err)
	if found := r.vault.Inspect(flowtest.Request(t, http.MethodPost, address, nil, "Authorization", "Bearer "+refreshed.access)); found.Foreign != "" {
		t.Errorf("the host's own new token gives %+v", found)
	}
}

func TestALogOutOrATradeOfTokensNeverReachesTheIssuer(t *testing.T) {
	eachAgent(t, func(w *world) {
		r := w.logIn(0, time.Hour).start()
		answer, err := r.send(r.toIssuer(w.revokePath, "token="+r.decoys.refresh))
		w.has(fmt.Sprint(answer, err), "{}")
		for _, form := range []string{
			"grant_type=token-exchange&requested_token=api-key&subject_token=" + r.decoys.access,
			"grant_type=authorization_code&code=c&expires_in=31536000&client_id=" + w.client,
		} {
			w.has(r.vault.Inspect(r.toIssuer(w.tokenPath, form)).Barred, "another credential")
		}
		other := r.vault.Inspect(r.toIssuer(w.tokenPath, "grant_type=authorization_code&code=c&client_id=another"))
		if (other.Barred == "") != w.sharedIssuer {
			w.Errorf("another program's log-in gives %+v", other)
		}
		w.wantPosts(0)
	})
}

func TestALogInIsSavedOnlyForTheRequestThatWasAskedAbout(t *testing.T) {
	eachAgent(t, func(w *world) {
		before := w.logIn(0, time.Hour).saved()
		r := w.start()
		r.wantTurn(0)
		form := "grant_type=authorization_code&code=c&client_id=" + w.client
		asked := r.toIssuer(w.tokenPath, form)
		_, first := r.send(asked)
		_, twin := r.send(r.toIssuer(w.tokenPath, form))
		if !errors.Is(first, vault.ErrLearned) || !errors.Is(twin, vault.ErrLearned) || w.saved() != before {
			w.Fatalf("got %v and %v, and the file holds %s", first, twin, w.saved())
		}
		w.has(r.vault.Inspect(asked).NewLogin, w.name, "ada@example.com", w.path+" true")

		answer, err := r.send(asked)
		w.must(err)
		w.has(answer, r.decoys.refresh)
		w.lacksSecrets(answer)
		w.has(w.saved(), madeUp("refresh", 1))
		r.wantTurn(1)
	})
}

func TestAClientWithNoSandboxIsNotGivenDecoysToSaveOverTheRealLogIn(t *testing.T) {
	eachAgent(t, func(w *world) {
		w.host.Project = ""
		r := w.logIn(0, time.Hour).start()
		found := r.vault.Inspect(r.toIssuer(w.tokenPath, "grant_type=authorization_code&code=c&client_id="+w.client))
		w.has(found.Barred, w.name, "without the proxy")
		r.wantTurn(0)
	})
}

func TestALogInThatIsNoSubscriptionIsNotOffered(t *testing.T) {
	w := newWorld(t, claude())
	w.during = func(reply http.ResponseWriter) {
		fmt.Fprintf(reply, `{"access_token":%q,"refresh_token":%q,"scope":"org:create_api_key"}`, madeUp("access", 1), madeUp("refresh", 1))
	}
	r := w.start()
	answer, err := r.send(r.toIssuer(w.tokenPath, "grant_type=authorization_code&code=c&client_id="+w.client))
	w.must(err)
	w.has(answer, "outside the sandbox")
	w.lacksSecrets(answer + w.saved())
}

func BenchmarkStartUp(b *testing.B) {
	w := &world{}
	w.host.Home, w.host.StateDir = b.TempDir(), b.TempDir()
	for _, w.agent = range []*agent{claude(), codex(), gemini()} {
		w.TB, w.path = b, filepath.Join(w.host.Home, w.file)
		w.logIn(0, time.Hour)
	}
	for b.Loop() {
		w.start()
	}
}
