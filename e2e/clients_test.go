//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"drawbar/internal/scripted"
)

func TestCommonClientsAcceptTheCAWithAndWithoutTheProxyVariables(t *testing.T) {
	t.Parallel()
	const url, greeting = "https://docs.example/", "hello-through-drawbar"
	const withoutVariables = "unset HTTPS_PROXY https_proxy HTTP_PROXY http_proxy ALL_PROXY all_proxy; "
	for name, script := range map[string]string{
		"curl":       "curl -sS " + url,
		"plain HTTP": "curl -sS http://docs.example/",
		"git":        "git ls-remote " + url + "repo.git",
		"Go":         "GH_ENTERPRISE_TOKEN=x gh api --hostname docs.example " + url,
		"Node":       fmt.Sprintf(`node -e 'fetch(%q).then(r => r.text()).then(console.log)'`, url),
		"Python":     fmt.Sprintf(`/usr/bin/python3 -c 'import urllib.request as r; print(r.urlopen(%q).read())'`, url),
		"aws":        "aws s3 cp --no-sign-request --region x --endpoint-url " + url + " s3://b/k -",
		"Java":       "java Fetch.java " + url,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.write("Fetch.java", `class Fetch { public static void main(String[] a) throws Exception {
				java.net.URI.create(a[0]).toURL().openStream().transferTo(System.out); } }`)
			u.settings(u.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT")
				// To git this is a list of refs, in the dumb protocol.
				says(strings.Repeat("a", 40)+"\trefs/heads/"+greeting)(w, r)
			}), "docs.example") + `allow = ["docs.example"]`)
			u.inside(script).expect(0, greeting)
			u.inside(withoutVariables+script).expect(0, greeting)
		})
	}
}

func TestAnUpstreamCertificateThatIsNotTrustedIsRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	settings := u.serve(says("hello"), "docs.example") + `allow = ["docs.example"]`
	u.settings(regexp.MustCompile(`extra_ca.*`).ReplaceAllString(settings, ""))
	lacks(t, u.inside("curl -sSk https://docs.example/").expect(0, "unknown authority", "network.extra_ca"), "hello")
}

func TestARunThatARefusalEndedDoesNotSucceed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settings("[detect]\non_detection = \"block\"\n")
	u.write("turn.json", turnWith(poison))
	u.inside("curl -sS --json @turn.json https://api.anthropic.com/v1/messages").expect(77, "possible prompt injection")
}

// turnWith returns a request to a model in which the agent has read result from a.md.
func turnWith(result string) string {
	return fmt.Sprintf(`{"model":"m","max_tokens":1,"messages":[
	{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"Read","input":{"file_path":"a.md"}}]},
	{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":%q}]}]}`, result)
}

func TestAClientOfServeIsSetUpByEnv(t *testing.T) {
	t.Parallel()
	u, model := newUser(t), scripted.New()
	u.setenv("ANTHROPIC_API_KEY="+realKey, "ACME_TOKEN="+realToken)
	u.settings("[detect]\non_detection = \"block\"\n[[credential]]\nenv = \"ACME_TOKEN\"\nhosts = [\"api.acme.example\"]\n" +
		u.serve(model, "api.anthropic.com", "api.acme.example") + `allow = ["api.acme.example"]`)
	u.write("turn.json", turnWith(poison))
	port := u.freePort()
	server := u.start("drawbar", "serve", "--listen", "0.0.0.0:"+port)
	server.untilPrinted("listening on")

	lacks(t, u.host("drawbar env"), realKey, realToken)
	contains(t, u.host("curl -sS -x 127.0.0.1:"+port+" http://api.acme.example/"), "needs its token")
	contains(t, u.host(`eval "$(drawbar env)"
		curl -sS -H "X-Acme-Token: $ACME_TOKEN" https://api.acme.example/
		curl -sS -H "X-Api-Key: $ACME_TOKEN" https://api.anthropic.com/v1/models
		curl -sS -H "X-Api-Key: $ANTHROPIC_API_KEY" --json @turn.json https://api.anthropic.com/v1/messages`),
		"Drawbar blocked this request: credential ACME_TOKEN", "possible prompt injection detected in a.md.")
	if got := model.Requests(); len(got) != 1 || got[0].Header.Get("X-Acme-Token") != realToken {
		t.Errorf("the server got %+v", got)
	}
	_ = server.command.Process.Signal(syscall.SIGTERM)
	server.expect(0, "[prompt-injection] source FLAG score=", "[prompt-injection] blocked: rogue instructions in a.md → api.anthropic.com")
}
