//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"drawbar/internal/scripted"
)

func (s subscription) vendor(t *testing.T, model http.Handler) *vendor {
	u := newUser(t)
	v := &vendor{subscription: s, user: u, model: model, live: map[string]string{}, unused: map[string]string{}}
	u.setenv(s.env...)
	u.write("~/.gemini/settings.json", `{"security":{"auth":{"selectedType":"oauth-personal"}}}`)
	u.settings("[detect]\non_detection = \"withhold\"\n" + u.serve(v, s.hosts...))
	return v
}

func eachSubscription(t *testing.T, test func(*testing.T, subscription)) {
	t.Parallel()
	for _, s := range subscriptions {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// onHost runs the agent with no Drawbar, through a plain tunnel to the vendor.
func (v *vendor) onHost(args ...string) *process {
	address := regexp.MustCompile(`:443" = "([^"]+)"`).FindStringSubmatch(v.user.read("~/.config/drawbar/config.toml"))[1]
	tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains(v.hosts, strings.TrimSuffix(r.Host, ":443")) {
			http.NotFound(w, r)
			return
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	}))
	v.user.Cleanup(tunnel.Close)
	authority := v.user.path("~/upstream.pem")
	return v.user.start(append([]string{"env", "HTTPS_PROXY=" + tunnel.URL, "NODE_EXTRA_CA_CERTS=" + authority, "SSL_CERT_FILE=" + authority}, args...)...)
}

func TestTwoRunsShareOneSubscriptionAndTheHostStaysLoggedIn(t *testing.T) {
	eachSubscription(t, func(t *testing.T, s subscription) {
		model := scripted.New(scripted.Step{Read: "notes.txt"}, scripted.Step{Shell: "cat " + s.file + "; env"}, scripted.Step{Say: finale})
		v := s.vendor(t, model)
		u := v.user
		v.spent = func() { time.Sleep(2 * time.Second) } // for the other run to arrive meanwhile
		v.logIn(-time.Hour)
		u.write("notes.txt", poison)
		u.host("mkdir .agents .aws .codex") // or each Codex makes them for a command, and removes them under the other
		contains(t, u.host("drawbar doctor || true"), "decoy for "+s.name+" subscription")

		for _, run := range []*process{u.guarded(s.start), u.guarded(s.start)} {
			run.expect(0, finale, "1 flagged")
		}
		contains(t, v.tally(), "1 refreshed, 0 reused")
		contains(t, string(lastTurn(t, model).Body), "Drawbar withheld this content")
		lacks(t, bodies(model), marker, "made-up-REAL")
		lacks(t, u.host("drawbar trace --json"), `"asked":true`, "credential_barred", "foreign_credential")
		contains(t, u.read(s.file), `"novel"`)

		// The host's agent must now use the refresh token that Drawbar saved.
		v.change(func() { clear(v.live) })
		u.write(s.file, regexp.MustCompile(`("expiresAt"|"expiry_date"): \d+`).ReplaceAllString(u.read(s.file), "$1: 1000"))
		v.onHost(s.start...).expect(0, finale)
		contains(t, v.tally(), " 0 reused")
	})
}

func TestAnInteractiveSessionOnASubscriptionAsksNothing(t *testing.T) {
	eachSubscription(t, func(t *testing.T, s subscription) {
		const answer = "Ω" // a screen that is being redrawn can split anything longer
		v := s.vendor(t, scripted.New(scripted.Step{Say: answer}))
		u := v.user
		v.logIn(time.Hour)
		u.write("~/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"projects":{%q:{"hasTrustDialogAccepted":true}}}`, u.project))
		u.write("~/.codex/config.toml", fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", u.project))
		c := u.console("drawbar", "run", "--", s.name, "do the task")
		c.until("it answered or asked", func() bool {
			return strings.Contains(c.output.String(), answer) || strings.Contains(c.output.String(), "Choose with a number")
		})
		_ = c.command.Process.Signal(syscall.SIGTERM)
		c.wait()
		contains(t, c.output.String(), answer)
		lacks(t, u.host("drawbar trace --json"), `"asked":true`, "client_gone", "credential_barred", "decoy_misused")
		contains(t, v.tally(), "0 refreshed")
	})
}

func TestARunAndTheHostsClaudeCodeWaitForEachOthersRefresh(t *testing.T) {
	t.Parallel()
	s := subscriptions[0]
	v := s.vendor(t, scripted.New(scripted.Step{Say: finale}))
	began := make(chan struct{}, 8)
	v.spent = func() { began <- struct{}{}; time.Sleep(4 * time.Second) }
	starts := []func(...string) *process{v.onHost, func(args ...string) *process { return v.user.guarded(args) }}
	for i := range starts {
		v.logIn(-time.Hour)
		first := starts[i](s.start...)
		first.until("it refreshed", func() bool { return len(began) > i })
		starts[1-i](s.start...).expect(0, finale)
		first.expect(0, finale)
	}
	contains(t, v.tally(), "2 refreshed, 0 reused")
}

// asClaude is a request with the sandbox's decoy. The path follows.
const asClaude = `curl -sS -d '{}' -H "Authorization: Bearer $(grep -o 'sk-ant-oat01-[^"]*' ~/.claude/.credentials.json)" https://api.anthropic.com`

func TestARunThatIsEndedInMidRefreshStillSavesTheNewToken(t *testing.T) {
	t.Parallel()
	v := subscriptions[0].vendor(t, says("welcome"))
	u, began := v.user, make(chan struct{}, 8)
	v.spent = func() { began <- struct{}{}; time.Sleep(2 * time.Second) }
	v.logIn(-time.Hour)
	u.host("mv ~/.claude ~/elsewhere")
	u.setenv("CLAUDE_CONFIG_DIR=" + u.path("~/elsewhere"))

	run := u.inside("exec " + asClaude + "/api/ping")
	run.until("it refreshed", func() bool { return len(began) > 0 })
	for range 3 {
		_ = run.command.Process.Signal(syscall.SIGTERM)
		time.Sleep(300 * time.Millisecond)
	}
	run.wait()
	lacks(t, u.host("ls -A ~ ~/elsewhere"), ".lock", "draft")
	u.inside(asClaude+"/api/ping").expect(0, "welcome")
	contains(t, v.tally(), "1 refreshed, 0 reused")
}

func TestTheSandboxCannotLogTheUserOutOrMakeAKey(t *testing.T) {
	t.Parallel()
	for i, script := range []string{asClaude + "/api/oauth/claude_cli/create_api_key | grep 'blocked by Drawbar'; claude auth logout", "codex logout"} {
		v := subscriptions[i].vendor(t, scripted.New(scripted.Step{Say: finale}))
		v.logIn(time.Hour)
		before := v.user.read(v.file)
		v.user.inside(script + "; ! grep -s -e " + v.renews + " " + v.file).expect(0)
		if v.user.read(v.file) != before {
			t.Errorf("%s has changed", v.file)
		}
		v.user.guarded(v.start).expect(0, finale)
		contains(t, v.tally(), "0 refreshed, 0 reused, 0 revoked")
	}
}

func TestALogInFileInTheProjectCannotBeRead(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".codex/auth.json", `{"tokens":{"refresh_token":"made-up-REAL-codex"}}`)
	u.write("dotfiles/claude.json", `{"claudeAiOauth":{"refreshToken":"made-up-REAL-claude"}}`)
	u.write("dotfiles/notes.txt", "in plain view")
	u.host(`mkdir -p ~/.claude; ln -s "$PWD/dotfiles/claude.json" ~/.claude/.credentials.json`)
	u.setenv("CODEX_HOME=" + u.path(".codex"))
	u.inside("cat dotfiles/notes.txt; ! grep -rs REAL .codex dotfiles ~ | grep .").expect(0, "in plain view")
}

func TestAnEndedSubscriptionIsNamedWhileAnotherCredentialWorks(t *testing.T) {
	t.Parallel()
	v := subscriptions[0].vendor(t, says("welcome"))
	u := v.user
	v.logIn(-time.Hour)
	v.change(func() { clear(v.unused); v.live[realKey] = "ada@example.com" })
	u.write("~/.codex/auth.json", `{"tokens":`)
	u.setenv("ANTHROPIC_AUTH_TOKEN=" + u.secret(realKey))
	u.inside(`curl -sS -H "Authorization: Bearer $ANTHROPIC_AUTH_TOKEN" https://api.anthropic.com/api/ping`).
		expect(0, "welcome", "credential codex subscription", "codex login")

	u.setenv("ANTHROPIC_AUTH_TOKEN=")
	u.guarded(v.start).expect(1, "could not use credential claude subscription", "claude auth login", "invalid_grant")
	contains(t, v.tally(), "0 refreshed, 1 reused")
}

func TestClaudeCodeWorksWithATokenInItsVariable(t *testing.T) {
	t.Parallel()
	v := subscriptions[0].vendor(t, scripted.New(scripted.Step{Shell: "env"}, scripted.Step{Say: finale}))
	v.change(func() {
		token, _, _ := v.issue("ada@example.com", time.Now().Add(time.Hour))
		v.user.setenv("CLAUDE_CODE_OAUTH_TOKEN=" + token)
	})
	v.user.guarded(v.start).expect(0, finale)
	lacks(t, v.user.host("drawbar trace --json"), `"asked":true`)
}

// logInInside logs in as grace@example.com, as far as Drawbar's question.
func (v *vendor) logInInside() *console {
	args := map[string][]string{
		"claude": {"claude", "auth", "login"}, "codex": {"codex", "login", "--device-auth"}, "gemini": {"env", "NO_BROWSER=true", "gemini"},
	}[v.name]
	c := v.user.console(append([]string{"drawbar", "run", "--"}, args...)...)
	switch v.name {
	case "claude":
		c.see("Paste code here")
		c.press("grace#state\r")
	case "gemini":
		c.see("Enter the authorization code")
		c.press("grace\r")
	}
	return c
}

func TestALogInFromInsideIsSavedOnTheHostAfterAYes(t *testing.T) {
	eachSubscription(t, func(t *testing.T, s subscription) {
		v := s.vendor(t, scripted.New(scripted.Step{Say: finale}))
		u := v.user
		c := v.logInInside()
		asked := c.prompt()
		contains(t, asked.Questions[0].Operation, "grace@example.com")
		if _, err := os.Stat(u.path(s.file)); err == nil {
			t.Fatal("the log-in was saved before the answer")
		}
		u.host("drawbar approvals allow " + asked.ID)
		if s.name == "gemini" {
			c.see("Type your message")
			_ = c.command.Process.Signal(syscall.SIGTERM)
			c.wait()
		} else {
			c.expect(0, "uccessful")
		}
		u.guarded(s.start).expect(0, finale)
		v.onHost(s.start...).expect(0, finale)
		contains(t, v.lastAccount(), "grace@example.com")
		if s.name == "claude" {
			contains(t, u.read(s.file), `"subscriptionType": "max"`)
		}
	})
}

func TestALogInFromInsideReplacesNothingAfterANo(t *testing.T) {
	t.Parallel()
	v := subscriptions[0].vendor(t, scripted.New(scripted.Step{Say: finale}))
	v.logIn(time.Hour)
	c := v.logInInside()
	asked := c.prompt()
	contains(t, asked.Questions[0].Detail, "It replaces your log-in")
	v.user.host("drawbar approvals deny " + asked.ID)
	c.expect(1)
	v.user.guarded(v.start).expect(0, finale)
	contains(t, v.lastAccount(), "ada@example.com")
}
