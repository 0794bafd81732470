//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
)

func TestRegistryClientsLogInWithAPasswordAHelperOrAnIdentityToken(t *testing.T) {
	t.Parallel()
	const basic, helped, identity, public, tokens = "basic.corp.example", "helped.corp.example", "identity.corp.example", "public.corp.example", "tokens.corp.example"
	r := newRegistry(t)
	r.host("crane push image " + r.addr + "/acme/shop:v1")
	password, refresh, minted := r.madeUp("", "password"), r.madeUp("", "refresh"), r.madeUp("", "minted")
	r.write("~/.docker/config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}, %q: {}, %q: {"auth": "eDo=", "identitytoken": %q}, %q: {}}, "credsStore": "safe"}`,
		basic, base64.StdEncoding.EncodeToString([]byte("ada:"+password)), helped, identity, refresh, public))
	r.write("~/safe/"+helped, `{"Username": "ada", "Secret": "`+password+`"}`)
	r.program("docker-credential-safe", `cat ~/safe/"$(cat)" 2>/dev/null || { echo credentials not found in native keychain; exit 1; }`)

	r.settings(impatient + "[guardrails]\ndocker = \"block-destructive\"\n" + r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		user, given, _ := req.BasicAuth()
		isAda, bearer := user == "ada" && given == password, req.Header.Get("Authorization")
		switch account := req.FormValue("account"); {
		case req.Host == tokens && (isAda && (account == "" || account == user) || req.PostFormValue("refresh_token") == refresh):
			fmt.Fprintf(w, `{"access_token": %q}`, minted)
		case req.Host == tokens && bearer == "" && req.Method == http.MethodGet:
			fmt.Fprint(w, `{"token": "for-anybody"}`)
		case req.Host == basic && isAda, req.Host != basic && bearer == "Bearer "+minted, req.Host == public && bearer == "Bearer for-anybody":
			r.ServeHTTP(w, req)
		case req.Host == basic:
			w.Header().Set("WWW-Authenticate", `Basic realm="images"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+tokens+`/token",service="images"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}), basic, helped, identity, public, tokens) + `allow = ["` + tokens + `"]`)

	for _, host := range []string{basic, helped, identity, public} {
		r.inside(fmt.Sprintf("crane ls %s/acme/shop; skopeo list-tags docker://%[1]s/acme/shop", host)).expect(0, "v1\n", `"v1"`)
	}
	r.inside("crane auth token "+helped+"/acme/shop").expect(0, "token") // the minted one is not shown
	r.inside("crane tag " + helped + "/acme/shop:v1 v2").expect(0)
	contains(t, r.host("crane ls "+r.addr+"/acme/shop"), "v2")
}
