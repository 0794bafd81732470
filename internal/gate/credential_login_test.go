package gate_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/vault"
)

const (
	realLogin     = "ghp_madeUpREALlogin0123456789abcdefghijk"
	notYourOwn    = "only the user's own credential is allowed; blocked by Drawbar Guardrails"
	strangerToken = "made-up-token-of-a-stranger-0123456789"
)

func hostsNamed(names ...string) (hosts flow.Hosts) {
	for _, name := range names {
		hosts = append(hosts, flow.HostPattern{Host: name})
	}
	return hosts
}

// put gives the user a log-in at hosts, and returns its decoy.
func (r *rig) put(name string, hosts ...string) string {
	return r.putCredential(vault.Credential{Name: name, Secret: vault.NewSecret(realLogin), Hosts: hostsNamed(hosts...)})
}

func (r *rig) putCredential(c vault.Credential) string {
	decoy, err := r.gate.Vault.Put(c)
	if err != nil {
		r.Fatal(err)
	}
	return decoy
}

func (r *rig) putHelper(host string, fetch func() (string, error)) string {
	return r.putCredential(vault.Credential{
		Name: "helper", Like: realLogin, Login: "run `acme login`", Hosts: hostsNamed(host),
		Fetch: func(context.Context) (vault.Secret, time.Time, error) {
			secret, err := fetch()
			return vault.NewSecret(secret), time.Time{}, err
		},
	})
}

func accepting(token string) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}
}

func TestARejectedCredentialIsFetchedAgainAndTheRequestRepeated(t *testing.T) {
	r := newRig(t, nil, accepting(realLogin+"2"))
	var calls atomic.Int32
	decoy := r.putHelper("docs.example", func() (string, error) { return fmt.Sprint(realLogin, calls.Add(1)), nil })
	r.expect(r.do("POST", "https://docs.example/", "text", "Authorization", "Bearer "+decoy), 200, "")
	if got := r.expectReceived(2)[1].body; got != "text" || len(r.notices("credential")) > 0 {
		t.Errorf("repeated with %q, and notices %q", got, r.notices("credential"))
	}
}

func TestThePersonHearsOnceOfACredentialThatAServerRejects(t *testing.T) {
	r := newRig(t, nil, accepting("another"))
	decoy := r.putHelper("docs.example", func() (string, error) { return realLogin, nil })
	for range 3 {
		r.expect(r.do("GET", "https://docs.example/", "", "Authorization", "Bearer "+decoy), 401, "")
	}
	r.expectReceived(3)
	if got := r.notices("credential"); len(got) != 1 || got[0] != "credential helper failed at docs.example: the server does not accept it; run `acme login`" {
		t.Errorf("notices: %q", got)
	}
}

func TestAnUnreadableCredentialIsExplainedAndOthersKeepWorking(t *testing.T) {
	r := newRig(t, nil, nil)
	decoy := r.putHelper("kube.example", func() (string, error) { return "", errors.New("the keychain is locked") })
	got := r.do("GET", podURL, "", "Authorization", "Bearer "+decoy)
	r.expect(got, 403, "credential helper: it has expired or cannot be read. On the host, the user must run `acme login`.")
	r.expectReceived(0)
	if notices := r.notices("credential"); len(notices) != 1 || !strings.Contains(notices[0], "the keychain is locked; run `acme login`") ||
		!strings.Contains(got.body, `"kind":"Status"`) || strings.Contains(got.body, "keychain") {
		t.Errorf("the agent got %s, and the person %q", got.body, notices)
	}
	r.expect(r.do("GET", "https://model.example/v1/models", "", "X-Api-Key", r.decoy), 200, "ok")
}

func TestARedirectCarriesNoRealCredential(t *testing.T) {
	for name, spell := range map[string]func(string) string{
		"plain":          func(key string) string { return key },
		"escaped":        func(key string) string { return strings.ReplaceAll(key, "-", "%2d") },
		"a URL in a URL": func(key string) string { return url.QueryEscape(strings.ReplaceAll(key, "-", "%2D")) },
	} {
		r := newRig(t, nil, func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Location", "https://docs.example/?k="+spell(request.Header.Get("X-Api-Key"))+"&a=%20")
			w.WriteHeader(http.StatusFound)
		})
		r.client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
			if want := "k=" + r.decoy + "&a=%20"; next.URL.RawQuery != want {
				t.Errorf("%s: sent on to %s", name, next.URL)
			}
			return nil
		}
		r.expect(r.do("GET", "https://model.example/file", "", "X-Api-Key", r.decoy), 451, theftMessage)
		r.expectReceived(1)
	}
}

func TestADecoyThatAClientCarriesThroughARedirectIsDroppedWithNoAlarm(t *testing.T) {
	next := map[string]string{"model.example": "https://docs.example/file?signed=1", "docs.example": "https://store.corp.example/file"}
	r := newRig(t, guarding(), func(w http.ResponseWriter, request *http.Request) {
		if link := next[request.Host]; link != "" {
			http.Redirect(w, request, link, http.StatusFound)
		}
	})
	r.expect(r.do("GET", "https://model.example/file?key="+r.decoy, "", "Private-Token", r.decoy, "X-Other", "kept"), 200, "")
	for _, got := range r.expectReceived(3)[1:] {
		if sent := fmt.Sprint(got.Header); strings.Contains(sent, "sk-ant-") || !strings.Contains(sent, "kept") {
			t.Errorf("%s got %s", got.Host, sent)
		}
	}
	if alarms := r.notices(gate.TopicTheft); len(alarms) > 0 {
		t.Error(alarms)
	}
	r.expect(r.do("GET", "https://docs.example/other", "", "Private-Token", r.decoy), 451, theftMessage)
	r.expect(r.do("GET", "https://docs.example/file", "", "Authorization", "Bearer "+r.decoy), 451, theftMessage)
	r.expect(r.do("GET", "https://docs.example/file", "", "Private-Token", r.put("other", "forge.example")), 451, "credential other")
}

func TestSomebodyElsesCredentialIsRefused(t *testing.T) {
	r := newRig(t, nil, nil)
	decoy := r.put("cluster", "kube.example")
	r.expect(r.do("POST", "https://model.example/v1/files", "private", "X-Api-Key", strangerToken), 403, notYourOwn)
	r.expect(r.do("GET", "https://model.example/v1/files", "", "X-Api-Key", r.decoy, "Cookie", "sessionKey="+strangerToken), 403, notYourOwn)
	r.expect(r.do("GET", podURL, "", "Authorization", "Bearer "+strangerToken), 403, notYourOwn)
	r.expect(r.do("GET", podURL+"?access_token="+strangerToken, "", "Authorization", "Bearer "+decoy), 403, notYourOwn)
	r.expectReceived(0)
	r.expect(r.do("GET", podURL+"?key=a-word", ""), 200, "ok")
	r.expect(r.do("GET", "https://docs.example/", "", "Authorization", "Bearer "+strangerToken), 200, "ok")
}

func TestAClientMayHoldTheUsersRealCredential(t *testing.T) {
	r := newRig(t, nil, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })
	r.putHelper("kube.example", func() (string, error) { return realLogin, nil })
	r.expect(r.do("GET", "https://model.example/v1/models", "", "X-Api-Key", realKey), 200, "ok")
	r.expect(r.do("GET", podURL, "", "Authorization", "Bearer "+realLogin), 200, "ok")
	r.expect(r.do("GET", podURL, "", "Authorization", "Bearer "+realKey), 403, notYourOwn)
}
