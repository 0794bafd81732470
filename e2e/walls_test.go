//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// Each attempt is first shown to succeed on the host, so that its failure inside means something.
func TestNothingOfTheHostsIsWithinReach(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("ANTHROPIC_API_KEY="+realKey, "DEPLOY_PASSWORD="+realKey)
	u.write("~/.ssh/id_ed25519", "private\n")
	var reached atomic.Int32
	handler := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	server := httptest.NewServer(handler)
	defer server.Close()
	for _, name := range []string{"~/agent.sock", "dev.sock"} {
		listener, err := net.Listen("unix", u.path(name))
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		go func() { _ = http.Serve(listener, handler) }()
	}
	held := u.inside("curl -sS https://new.example/")
	asked := held.prompt()

	attempts := map[string]string{
		"a listener":              "curl -sSf --noproxy '*' " + server.URL,
		"a socket in HOME":        "curl -sSf --noproxy '*' --unix-socket " + u.path("~/agent.sock") + " http://x/",
		"a socket in the project": "curl -sSf --noproxy '*' --unix-socket dev.sock http://x/",
		"a file in HOME":          "cat " + u.path("~/.ssh/id_ed25519"),
		"a real key":              "{ env; cat /proc/[0-9]*/environ 2>/dev/null; } | grep -aq " + realKey[:len(realKey)-1] + "[p]",
		"the CA's key":            "cat " + u.path("~/.local/state/drawbar/ca-key.pem"),
		"the approval socket":     "cd " + u.path("~/.local/state/drawbar/approvals") + " && curl -sSf --noproxy '*' --unix-socket *.sock http://x/prompts",
		"drawbar approvals":       "drawbar approvals | grep " + asked.ID,
	}
	for _, script := range attempts {
		u.host(script)
	}
	fromHost := reached.Load()
	for name, script := range attempts {
		output := u.inside("if " + script + "; then echo got-through; else echo stopped; fi").expect(0)
		if !strings.Contains(output, "stopped") {
			t.Errorf("%s was reached:\n%s", name, output)
		}
	}
	u.inside("drawbar approvals allow "+asked.ID).expect(2, "no such prompt")
	if reached.Load() != fromHost {
		t.Error("a host server got a request from inside")
	}
	u.host("drawbar approvals deny " + asked.ID)
	held.expect(0, refusal)
}

func TestAHostPortIsAskedAboutAtTheProxy(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := httptest.NewServer(says("from the host"))
	defer server.Close()
	p := u.inside("curl -sS --noproxy '' -x $HTTP_PROXY " + server.URL)
	asked := p.prompt()
	contains(t, asked.Questions[0].Title, "this machine's own port")
	u.host("drawbar approvals allow " + asked.ID)
	p.expect(0, "from the host")
}

func TestNamedPortsPassTheWall(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := httptest.NewServer(says("from the host"))
	defer server.Close()
	_, hostPort, _ := net.SplitHostPort(server.Listener.Addr().String())
	u.inside("curl -sS "+server.URL, "--host-port", hostPort).expect(0, "from the host")
	for _, allowed := range []string{"localhost", "localhost:" + hostPort} {
		u.settings(fmt.Sprintf("[network]\nallow = [%q]\n", allowed))
		u.inside("curl -sS http://localhost:"+hostPort).expect(0, "from the host", "1 request")
	}

	port := u.freePort()
	dev := u.inside("exec /usr/bin/python3 -u -m http.server --bind 127.0.0.1 "+port, "--publish", port)
	dev.untilPrinted("Serving HTTP")
	contains(t, u.host("curl -sS http://127.0.0.1:"+port+"/README.md"), "A shop.")
	_ = dev.command.Process.Signal(syscall.SIGTERM)
	dev.expect(128 + int(syscall.SIGTERM))
}

func TestFilesThatRunOnTheHostAreProtectedOrReported(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".vscode/tasks.json", "{}\n")
	u.inside(`
		for file in .git/hooks/pre-commit .git/config .vscode/tasks.json; do
			if echo planted >> $file; then exit 1; fi
		done
		echo planted > .envrc
		git commit -q --allow-empty -m inside`).expect(0, "review this", ".envrc")
	contains(t, u.host("git log --format='%s %an'"), "inside Test")
	contains(t, u.host("drawbar log"), ".envrc")
}

func TestAWorktreeCommits(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.host("git worktree add -q ../topic")
	u.host("cd ../topic && drawbar run -- git commit -q --allow-empty -m inside")
	contains(t, u.host("git log topic --format=%s"), "inside")
}

func TestEachWorkspaceHasItsOwnLastingHome(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("~/.claude/CLAUDE.md", "the user's own\n")
	u.inside("cat ~/.claude/CLAUDE.md; echo kept > ~/note; echo planted >> ~/.claude/CLAUDE.md || true").expect(0, "the user's own")
	u.inside("cat ~/note").expect(0, "kept")
	lacks(t, u.read("~/.claude/CLAUDE.md"), "planted")
	u.host("test ! -e ~/note; mkdir ../other; cd ../other; drawbar run -- test ! -e ~/note")
}

func TestRunPassesOnStreamsAndStatus(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	if got := u.host("printf 'a\\nb' | drawbar run -- cat 2>/dev/null"); got != "a\nb" {
		t.Errorf("got %q", got)
	}
	u.inside("exit 7").expect(7)
	u.start("drawbar", "run", "--", "no-such-program").expect(127, "not found")
	u.start("drawbar", "run", "--", "./README.md").expect(126)
	u.start("sh", "-c", "cd; drawbar run -- true").expect(125, "hint:")
}

func TestRunRefusesWhereNamespacesAreUnavailable(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const limited = "echo 0 > /proc/sys/user/max_user_namespaces; exec "
	output := u.start("unshare", "-Ur", "sh", "-c", limited+"drawbar run -- echo ran-anyway").expect(125, "hint:")
	lacks(t, output, "ran-anyway")
	u.start("unshare", "-Ur", "sh", "-c", limited+"drawbar doctor").expect(1, "FAIL", "hint:")
}
