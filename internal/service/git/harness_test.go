package git

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"drawbar/internal/body"
	"drawbar/internal/flow"
)

const refusal = "this push is destructive: blocked by Drawbar Guardrails"

// A world is real git, a gate that blocks what is destructive, and real git
// http-backend serving acme/Shop.git, none of which read this machine's configuration.
type world struct {
	t       *testing.T
	root    string
	env     []string
	work    string // the clone that commands run in
	bare    string
	url     string
	backend http.Handler
	files   int

	mu      sync.Mutex
	refuses func(*flow.Request, flow.Effect) bool
	onlyV0  bool
	pushes  [][]flow.Operation // of each request that named a ref
	others  []flow.Operation
	probes  int
}

// newWorld starts with three commits on main, at both ends.
func newWorld(t *testing.T, initOptions ...string) *world {
	t.Parallel()
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	w := &world{
		t: t, root: root, work: filepath.Join(root, "work"), bare: filepath.Join(root, "acme", "Shop.git"),
		refuses: func(_ *flow.Request, effect flow.Effect) bool { return effect == flow.Destructive },
		env: []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + root, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		},
	}
	w.write(filepath.Join(root, ".gitconfig"), "[user]\nname = A\nemail = a@example.com\n[init]\ndefaultBranch = main\n"+
		"[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n[http]\nreceivepack = true\n")
	w.backend = &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Dir: root, Stderr: io.Discard,
		Env: append(slices.Clone(w.env), "GIT_PROJECT_ROOT="+root, "GIT_HTTP_EXPORT_ALL=1"),
	}
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.url = server.URL + "/acme/Shop.git"

	w.gitIn(root, slices.Concat([]string{"init", "--template=", "--bare"}, initOptions, []string{w.bare})...)
	w.gitIn(root, slices.Concat([]string{"init", "--template="}, initOptions, []string{w.work})...)
	w.git("remote", "add", "origin", w.url)
	w.commit("one", "two", "three")
	w.git("push", "origin", "main")
	return w
}

func (w *world) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	spool := body.NewSpool(in.Body, in.ContentLength, in.Header, w.root)
	defer spool.Close()
	target, _ := flow.ParseTarget(in.Host, false)
	r := &flow.Request{Method: in.Method, Target: target, URL: in.URL, Header: in.Header, Length: in.ContentLength, Body: spool}
	if (Service{}).Match(r) != flow.ByShape {
		w.t.Errorf("git sent %s, which does not match", r.Line())
	}
	ops := w.settle(Service{}.Inspect(r))
	if flow.Worst(ops) == flow.Read {
		w.others = append(w.others, ops...)
	} else {
		w.pushes = append(w.pushes, ops)
	}
	if w.refuses(r, flow.Worst(ops)) {
		reply := Service{}.Refuse(r, refusal)
		_, _ = io.Copy(io.Discard, spool.Original())
		out.Header().Set("Content-Type", reply.ContentType)
		out.WriteHeader(reply.Status)
		_, _ = out.Write(reply.Body)
		return
	}
	content, _ := io.ReadAll(spool.Original())
	answer := w.upstream(in.Method, in.URL, in.Header, content)
	out.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	out.WriteHeader(answer.Code)
	_, _ = io.Copy(out, answer.Body)
}

func (w *world) settle(ops []flow.Operation) []flow.Operation {
	left := 16
	for i := range ops {
		for ; ops[i].Probe != nil && left > 0; left-- {
			probe := ops[i].Probe
			answer := w.upstream(probe.Method, probe.URL, probe.Header, probe.Body)
			ops[i] = probe.Settle(answer.Code, answer.Body)
			w.probes++
		}
	}
	return ops
}

func (w *world) upstream(method string, u *url.URL, header http.Header, content []byte) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, u.RequestURI(), bytes.NewReader(content))
	if r.Header = header.Clone(); w.onlyV0 {
		r.Header.Del("Git-Protocol")
	}
	answer := httptest.NewRecorder()
	w.backend.ServeHTTP(answer, r)
	return answer
}

// with gives access to the gate's settings and records.
func (w *world) with(use func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	use()
}

func (w *world) command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, w.env
	return cmd
}

func (w *world) try(args ...string) (output string, status int) {
	cmd := w.command(w.work, args...)
	combined, _ := cmd.CombinedOutput()
	return string(combined), cmd.ProcessState.ExitCode()
}

func (w *world) feed(dir, input string, args ...string) []byte {
	w.t.Helper()
	cmd := w.command(dir, args...)
	var complaint strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	output, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, complaint.String())
	}
	return output
}

func (w *world) gitIn(dir string, args ...string) string {
	w.t.Helper()
	return strings.TrimSpace(string(w.feed(dir, "", args...)))
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	return w.gitIn(w.work, args...)
}

func (w *world) write(path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		w.t.Fatal(err)
	}
}

// commit makes one commit, with a new file, for each message.
func (w *world) commit(messages ...string) {
	w.t.Helper()
	for _, message := range messages {
		w.files++
		w.write(filepath.Join(w.work, fmt.Sprint("file", w.files)), message)
		w.git("add", ".")
		w.git("commit", "-m", message)
	}
}

func (w *world) short(revision string) string { return w.git("rev-parse", revision)[:10] }

// push runs git push, and checks the gate's operations, git's status and output, and the server's refs.
// Each line of want is "EFFECT: SUMMARY".
func (w *world) push(want string, args ...string) []flow.Operation {
	w.t.Helper()
	before := w.gitIn(w.bare, "for-each-ref")
	w.with(func() { w.pushes, w.probes = nil, 0 })
	output, status := w.try(append([]string{"push", "origin"}, args...)...)
	var ops []flow.Operation
	w.with(func() { ops = slices.Concat(w.pushes...) })
	if got := describe(ops); got != want {
		w.t.Fatalf("git push %s:\n got %s\nwant %s\n%s", strings.Join(args, " "), got, want, output)
	}
	changed := w.gitIn(w.bare, "for-each-ref") != before
	if flow.Worst(ops) == flow.Destructive {
		if changed || status != 1 || strings.Count(output, refusal) != 1 || strings.Contains(output, "up-to-date") ||
			strings.Count(output, "[remote rejected]") != len(ops) {
			w.t.Fatalf("refused, but changed is %v and the status %d:\n%s", changed, status, output)
		}
	} else if !changed || status != 0 {
		w.t.Fatalf("allowed, but changed is %v and the status %d:\n%s", changed, status, output)
	}
	return ops
}

func (w *world) wantProbes(want int) {
	w.t.Helper()
	w.with(func() {
		if w.probes != want {
			w.t.Errorf("sent %d probes, want %d", w.probes, want)
		}
	})
}

func describe(ops []flow.Operation) string {
	var lines []string
	for _, op := range ops {
		line := op.Effect.String() + ": " + op.Summary
		if op.Unread != nil {
			line += " (unread: " + op.Unread.Error() + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
