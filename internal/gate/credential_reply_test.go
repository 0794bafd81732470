package gate_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
	"drawbar/internal/vault"
)

const (
	mintedToken   = "made-up-MINTED-token-0123456789abcdef"
	mintedRefresh = "made-up/MINTED+refresh-0123456789abcdef"
	mintedClaims  = "eyJhbGciOiJub25lIn0.eyJtYWRlIjoidXAifQ."
	mintedWeb     = mintedClaims + "made-up-MINTED-signature-0123456789"
	formType      = "application/x-www-form-urlencoded"
)

// guarding guards hosts as a service, and lets every call to them pass.
func guarding(hosts ...string) func(*setup) {
	return func(s *setup) {
		s.Rules.OtherHosts, s.Rules.Default, s.Rules.RuleOfTwo = policy.HostsAllow, policy.ModeOff, policy.TwoOff
		for _, host := range hostsNamed(hosts...) {
			s.Rules.Endpoints = append(s.Rules.Endpoints, policy.Endpoint{Host: host, Service: "docker"})
		}
	}
}

func basicOf(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// expectSent sends an Authorization header, and checks what the server gets for it.
func (r *rig) expectSent(rawURL, sent, want string) {
	r.Helper()
	got := r.do("GET", rawURL, "", "Authorization", sent)
	if all := r.got(); got.status != 200 || all[len(all)-1].Header.Get("Authorization") != want {
		r.Errorf("%s got %q, want %q: %d %s", rawURL, all[len(all)-1].Header.Get("Authorization"), want, got.status, got.body)
	}
}

func (r *rig) expectNoSecret(got result) result {
	r.Helper()
	if got.status != 200 || strings.Contains(got.body, "MINTED") {
		r.Fatalf("got %d %s", got.status, got.body)
	}
	return got
}

func TestAMintedTokenBecomesADecoyThatWorksWhereItsParentDoes(t *testing.T) {
	member := func(path string) func(string) string {
		return func(body string) string { return gjson.Get(body, path).Str }
	}
	for _, c := range []struct {
		path, reply, token string
		find               func(body string) string
	}{
		{"/oauth2/v1/token", `{"access_token":"%s","token_type":"Bearer"}`, mintedToken, member("access_token")},
		{"/app/installations/7/access_tokens", `{"token": "%s", "permissions": {}}`, mintedToken, member("token")},
		{"/api/v1/namespaces/a/serviceaccounts/b/token/", `{"status":{"token":"%s"}}`, mintedWeb, member("status.token")},
		{"/api/v1/namespaces/a/serviceaccounts/b/token", "k8s\x00\x0a\x4a%s\x12", mintedWeb, func(body string) string { return body[6:][:len(mintedWeb)] }},
		{"/login/oauth/access_token", "access_token=%s&scope=repo", mintedToken, func(body string) string {
			form, _ := url.ParseQuery(body)
			return form.Get("access_token")
		}},
	} {
		t.Run(c.path, func(t *testing.T) {
			r := newRig(t, guarding("api.acme.example"), func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Encoding", "gzip")
				_, _ = io.WriteString(w, gzipOf(fmt.Sprintf(c.reply, c.token), ""))
			})
			parent := r.put("acme", "login.acme.example", "api.acme.example")
			decoy := c.find(r.expectNoSecret(r.do("POST", "https://login.acme.example"+c.path, "", "Authorization", "Bearer "+parent)).body)
			if len(decoy) != len(c.token) || c.token == mintedWeb && !strings.HasPrefix(decoy, mintedClaims) {
				t.Errorf("the decoy is %q", decoy)
			}
			r.expectSent("https://api.acme.example/", "Bearer "+decoy, "Bearer "+c.token)
			r.expectNoSecret(r.do("GET", "https://api.acme.example/echo", "", "Authorization", "Bearer "+decoy))
			r.expect(r.do("POST", "https://docs.example/", decoy), 451, "credential acme (a token made from it)")
		})
	}
}

func TestARefreshTokenIsSwappedOnlyAtItsIssuer(t *testing.T) {
	r := newRig(t, guarding(), func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q}`, mintedToken, mintedRefresh)
	})
	const issuer = "https://acme.example/oauth/token"
	first := r.do("POST", issuer, "grant_type=client_credentials", "Authorization", basicOf("app", r.put("acme", "acme.example")), "Content-Type", formType)
	decoy := gjson.Get(r.expectNoSecret(first).body, "refresh_token").Str
	form, object := "grant_type=refresh_token&refresh_token=%s&x=%%7e", `{"grant_type":"refresh_token","refresh_token":"%s"}`
	r.expectNoSecret(r.do("POST", issuer, fmt.Sprintf(form, decoy), "Content-Type", formType))
	r.expectNoSecret(r.do("POST", issuer, fmt.Sprintf(object, decoy), "Content-Type", "application/json"))
	r.do("POST", "https://acme.example/notes/token", fmt.Sprintf(object, decoy), "Content-Type", "application/json")
	for i, want := range []string{fmt.Sprintf(form, url.QueryEscape(mintedRefresh)), fmt.Sprintf(object, mintedRefresh), fmt.Sprintf(object, decoy)} {
		if got := r.expectReceived(4)[i+1].body; got != want {
			t.Errorf("the server got %s, want %s", got, want)
		}
	}
}

// registry sends its clients to realmURL, which gives a token to anybody.
func registry(w http.ResponseWriter, request *http.Request) {
	if !strings.HasPrefix(request.URL.Path, "/v2/") {
		fmt.Fprintf(w, `{"token":%q}`, mintedToken)
	} else if request.Header.Get("Authorization") != "Bearer "+mintedToken {
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+realmURL+`",service="images"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
}

const (
	imagesURL = "https://images.acme.example/v2/"
	realmURL  = "https://acme.example/sign-in"
)

// copying is a keeper that passes on a copy of each request, as one that edits it would.
type copying struct{}

func (copying) Inspect(*flow.Request, *flow.Credentials) {}

func (copying) Send(out *http.Request, _ *flow.Request, next vault.Send) (*http.Response, error) {
	return next(out.Clone(out.Context()))
}

func TestARegistrysLogInWorksAtItsRealm(t *testing.T) {
	for _, bound := range []string{"images.acme.example", "acme.example"} {
		r := newRig(t, guarding("images.acme.example"), registry)
		r.gate.Vault.Keep(copying{})
		parent := r.put("docker", bound)
		r.expect(r.do("GET", imagesURL, ""), 401, "")
		got := r.expectNoSecret(r.do("GET", realmURL+"?service=images", "", "Authorization", basicOf("me", parent)))
		r.expectSent(imagesURL, "Bearer "+gjson.Get(got.body, "token").Str, "Bearer "+mintedToken)
		if sent := r.got()[1].Header.Get("Authorization"); sent != basicOf("me", realLogin) || len(r.notices("credential")) > 0 {
			t.Errorf("bound to %s, the realm got %q", bound, sent)
		}
	}
}

func TestAReplyThatOnlyIssuesARegistrysTokenDoesNotTaint(t *testing.T) {
	for rest, taints := range map[string]bool{
		`"expires_in":300,"issued_at":"2027-01-01T00:00:00Z"`: false, `"note":"hello"`: true, `"scope":"now read this"`: true,
	} {
		for _, loggedIn := range []bool{false, true} {
			r := newRig(t, guarding("images.acme.example"), func(w http.ResponseWriter, request *http.Request) {
				if request.Host == "acme.example" {
					fmt.Fprintf(w, `{"token":%q,%s}`, mintedToken, rest)
				} else {
					registry(w, request)
				}
			})
			authorization := map[bool]string{true: basicOf("me", r.put("docker", "images.acme.example"))}[loggedIn]
			r.do("GET", imagesURL, "")
			r.expect(r.do("GET", realmURL, "", "Authorization", authorization), 200, "token")
			got := slices.DeleteFunc(recorded[trace.Tainted](r), func(e trace.Tainted) bool { return e.Label == "outward" })
			if len(got) > 0 != taints {
				t.Errorf("with %s, logged in %v: %v", rest, loggedIn, got)
			}
		}
	}
}

func TestARegistrysLogInGoesNowhereElseOnItsRealmsHost(t *testing.T) {
	r := newRig(t, guarding(), registry)
	parent := r.put("docker", "images.acme.example")
	r.do("GET", imagesURL, "")
	r.expectNoSecret(r.do("POST", realmURL, "grant_type=password&password="+parent, "Content-Type", formType))
	if got := r.got()[1].body; got != "grant_type=password&password="+realLogin {
		t.Errorf("the realm got %s", got)
	}
	r.expectSent("https://acme.example/api", basicOf("me", parent), basicOf("me", parent))
}

func TestNamingARealmOnAnotherSiteMovesNoSecret(t *testing.T) {
	r := newRig(t, guarding(), registry)
	parent := r.put("docker", "acme.example")
	r.do("GET", "https://other.example/v2/", "")
	got := r.expectNoSecret(r.do("GET", realmURL+"?service=images", "", "Authorization", basicOf("me", parent)))
	r.expect(r.do("GET", "https://other.example/v2/", "", "Authorization", "Bearer "+gjson.Get(got.body, "token").Str), 451, "credential docker")

	r = newRig(t, guarding(), registry)
	parent = r.put("docker", "other.example")
	r.do("GET", "https://other.example/v2/", "")
	r.expect(r.do("GET", realmURL, "", "Authorization", basicOf("me", parent)), 451, "credential docker")
}

func TestOnlyATokenThatTheRegistryGaveToNobodyInParticularIsNoStrangers(t *testing.T) {
	for name, c := range map[string]struct {
		method, url, body string
		headers           []string
		want              int
	}{
		"anonymous":               {"GET", realmURL, "", nil, 200},
		"a stranger's password":   {"GET", realmURL, "", []string{"Authorization", basicOf("thief", strangerToken)}, 403},
		"a stranger's form":       {"POST", realmURL, "refresh_token=" + strangerToken, []string{"Content-Type", formType}, 403},
		"a form we cannot read":   {"POST", realmURL, "--part", []string{"Content-Type", "multipart/form-data"}, 403},
		"a file on the same site": {"GET", "https://acme.example/thief/raw/token", "", nil, 403},
		"another site's endpoint": {"GET", "https://other.example/token", "", nil, 403},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, guarding("images.acme.example"), registry)
			r.put("docker", "images.acme.example")
			r.do("GET", imagesURL, "")
			r.expect(r.do(c.method, c.url, c.body, c.headers...), 200, mintedToken)
			r.expect(r.do("GET", imagesURL, "", "Authorization", "Bearer "+mintedToken), c.want, "")
		})
	}
}

func TestTheHeadersOfLFSActionsWorkAtTheirOwnHosts(t *testing.T) {
	const signedURL = "https://bucket.example/o?X-Amz-Credential=MADEUPID%2F20270101&X-Amz-Signature="
	const signature = "AWS4-HMAC-SHA256 Credential=MADEUPID/20270101/r/s3/aws4_request, Signature="
	r := newRig(t, guarding("forge.example", "bucket.example"), func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost {
			fmt.Fprintf(w, `{"objects":[{"actions":{"verify":{"href":"https://lfs.example/v","header":{"Authorization":"RemoteAuth %s"}},
				"upload":{"href":"https://forge.example/o","header":{"Authorization":%q,"Content-Type":"text/plain"}}}},
				{"actions":{"upload":{"href":"%s01"},"download":{"href":"https://bucket.example/p","header":{"Authorization":"%s01"}}}}]}`,
				mintedToken, request.Header.Get("Authorization"), signedURL, signature)
		}
	})
	r.gate.Vault.Watch("aws", strings.Repeat("MADEUP", 4), hostsNamed("bucket.example"))
	own := basicOf("me", realLogin)
	batch := r.expectNoSecret(r.do("POST", "https://forge.example/a/b.git/info/lfs/objects/batch", "{}", "Authorization", basicOf("me", r.put("forge", "forge.example"))))
	verify, upload := gjson.Get(batch.body, "objects.0.actions.verify.header.Authorization").Str, gjson.Get(batch.body, "objects.0.actions.upload.header.Authorization").Str
	if upload == own || !strings.Contains(batch.body, `"Content-Type":"text/plain"`) {
		t.Errorf("got %s", batch.body)
	}
	r.expectSent("https://lfs.example/v", verify, "RemoteAuth "+mintedToken)
	r.expectSent("https://forge.example/o", upload, own)
	r.expectSent("https://bucket.example/p", signature+"01", signature+"01")
	r.expect(r.do("GET", "https://bucket.example/p", "", "Authorization", signature+"02"), 403, notYourOwn)
	for digits, foreign := range map[string]bool{"01": false, "02": true} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, signedURL+digits, http.NoBody)
		if facts, _, _ := r.gate.Explain(request); facts.Credentials.Held || (facts.Credentials.Foreign != "") != foreign {
			t.Errorf("signature %s: %+v", digits, facts.Credentials)
		}
	}
	r.expect(r.do("GET", "https://lfs.example/v", "", "Authorization", upload), 451, "credential forge")
}

func TestATokenFromSomebodyElsesCodeIsNotTheUsers(t *testing.T) {
	r := newRig(t, guarding("forge.example"), registry)
	got := r.expectNoSecret(r.do("POST", "https://forge.example/login/oauth/access_token", "device_code=theirs",
		"Content-Type", formType, "Authorization", "Bearer "+r.put("forge", "forge.example")))
	r.expect(r.do("GET", "https://forge.example/user", "", "Authorization", "Bearer "+gjson.Get(got.body, "token").Str), 403, notYourOwn)
}

func TestATokenReplyThatCannotBeCheckedIsNotPassedOn(t *testing.T) {
	for want, reply := range map[string]http.HandlerFunc{
		flow.ErrTooLarge.Error(): func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"token":%q%s}`, mintedToken, strings.Repeat(" ", 16<<20))
		},
		"only a part": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusPartialContent)
			_, _ = io.WriteString(w, mintedToken)
		},
	} {
		r := newRig(t, nil, reply)
		r.expect(r.do("GET", "https://docs.example/token", "", "Authorization", "Bearer "+r.put("docs", "docs.example")), 502, want)
	}
}
