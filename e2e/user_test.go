//go:build e2e

// Package e2e drives the built program with real agents, clients and servers. Start it with e2e/run.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const patience = 3 * time.Minute // for any one command or event; it bounds a hang and measures nothing

func TestMain(m *testing.M) {
	interfaces, err := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			err = fmt.Errorf("%s is up", each.Name)
		}
	}
	if err != nil || os.Getuid() == 0 {
		fmt.Fprintln(os.Stderr, "these tests need an ordinary user and a network of only loopback: start them with e2e/run;", err)
		os.Exit(2)
	}
	m.Run()
}

// A user has a HOME, a git project in it and an environment, all made up.
type user struct {
	*testing.T
	home, project string
	env           []string
	watch         *watch
}

func newUser(t *testing.T) *user {
	t.Helper()
	home, err := os.MkdirTemp("", "home") // short, for socket paths
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	u := &user{T: t, home: home, project: filepath.Join(home, "src", "shop"), watch: &watch{}}
	t.Cleanup(u.searchForSecrets) // after its processes have ended
	u.env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm-256color"}
	u.setenv("GIT_CONFIG_NOSYSTEM=1") // the machine may have credential helpers of its own
	u.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	u.write("README.md", "A shop.\n")
	u.host("git init -q && git add . && git commit -qm first")
	return u
}

// path takes a path in the project, or in HOME if it starts with "~/".
func (u *user) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(u.home, rest)
	}
	return filepath.Join(u.project, name)
}

func (u *user) write(name, content string) {
	u.Helper()
	if err := os.MkdirAll(filepath.Dir(u.path(name)), 0o700); err != nil {
		u.Fatal(err)
	}
	if err := os.WriteFile(u.path(name), []byte(content), 0o600); err != nil {
		u.Fatal(err)
	}
}

func (u *user) read(name string) string {
	u.Helper()
	content, err := os.ReadFile(u.path(name))
	if err != nil {
		u.Fatal(err)
	}
	return string(content)
}

func (u *user) setenv(entries ...string) { u.env = append(u.env, entries...) }

func (u *user) settings(toml string) { u.write("~/.config/drawbar/config.toml", toml) }

func (u *user) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.Context(), patience)
	u.Cleanup(cancel)
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir, command.Env, command.WaitDelay = u.project, u.env, time.Second
	return command
}

// A process is a command that has started.
type process struct {
	*user
	command *exec.Cmd
	output  transcript // stdout and stderr
	ended   chan struct{}
}

func (u *user) start(args ...string) *process {
	u.Helper()
	p := &process{user: u, command: u.command(args...), ended: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = &p.output, &p.output
	u.watch.follow(p)
	p.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := p.command.Start(); err != nil {
		u.Fatal(err)
	}
	go func() { _ = p.command.Wait(); close(p.ended) }()
	u.Cleanup(func() { <-p.ended })
	return p
}

// wait returns the exit status.
func (p *process) wait() int {
	<-p.ended
	return p.command.ProcessState.ExitCode()
}

// expect waits for the end, and returns the output.
func (p *process) expect(status int, texts ...string) string {
	p.Helper()
	if got := p.wait(); got != status {
		p.Fatalf("%q exited with %d, want %d:\n%s", p.command.Args, got, status, &p.output)
	}
	contains(p.T, p.output.String(), texts...)
	return p.output.String()
}

// until polls for something that the process should bring about before it ends.
func (p *process) until(what string, done func() bool) {
	p.Helper()
	for !done() {
		select {
		case <-p.ended:
			if !done() {
				p.Fatalf("%q ended before %s:\n%s", p.command.Args, what, &p.output)
			}
			return
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (p *process) untilPrinted(text string) {
	p.Helper()
	p.until("it printed "+text, func() bool { return strings.Contains(p.output.String(), text) })
}

// host runs a script outside the sandbox, and expects it to succeed.
func (u *user) host(script string) string {
	u.Helper()
	return u.start("sh", "-ec", script).expect(0)
}

// inside starts a script in the sandbox.
func (u *user) inside(script string, flags ...string) *process {
	u.Helper()
	return u.start(append(append([]string{"drawbar", "run"}, flags...), "--", "sh", "-ec", script)...)
}

type prompt struct {
	ID        string
	Questions []struct{ Title, Operation, Detail string }
}

// prompt waits until `drawbar approvals` lists one.
func (p *process) prompt() prompt {
	p.Helper()
	var waiting []prompt
	p.until("it asked", func() bool {
		if err := json.Unmarshal([]byte(p.host("drawbar approvals --json")), &waiting); err != nil {
			p.Fatal(err)
		}
		return len(waiting) > 0
	})
	return waiting[0]
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, each := range unwanted {
		if at := strings.Index(text, each); at >= 0 {
			t.Errorf("found %q in: …%s…", each, text[max(at-300, 0):min(at+300, len(text))])
		}
	}
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
