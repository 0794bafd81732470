//go:build e2e

package e2e

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// The keys that choose at a guardrail's prompt.
const (
	allowOnce = "1"
	allowRun  = "3"
	deny      = "4"
	// At a prompt about a host.
	allowAlways = "4"
	denyHost    = "5"
)

// A console is a process on a pseudo-terminal, at which a person types.
type console struct {
	*process
	keyboard *os.File
	seen     int // how much of the output has been waited for
}

func (u *user) console(args ...string) *console {
	u.Helper()
	c := &console{process: &process{user: u, command: u.command(args...), ended: make(chan struct{})}}
	u.watch.follow(c.process)
	var err error
	if c.keyboard, err = pty.StartWithSize(c.command, &pty.Winsize{Rows: 40, Cols: 160}); err != nil {
		u.Fatal(err)
	}
	go func() {
		_, _ = io.Copy(&c.output, c.keyboard)
		_ = c.command.Wait()
		close(c.ended)
	}()
	u.Cleanup(func() { <-c.ended; _ = c.keyboard.Close() })
	return c
}

// see waits for text that has not been seen yet, and returns what came up to it.
func (c *console) see(text string) string {
	c.Helper()
	var fresh string
	c.until("it showed "+text, func() bool {
		before, _, found := strings.Cut(c.output.String()[c.seen:], text)
		fresh = before + text
		return found
	})
	c.seen += len(fresh)
	return fresh
}

func (c *console) press(keys string) {
	c.Helper()
	if _, err := c.keyboard.WriteString(keys); err != nil {
		c.Fatal(err)
	}
}

// answer waits for a prompt that shows operation to take keys, and chooses.
func (c *console) answer(operation, choice string) {
	c.Helper()
	contains(c.T, c.see("Choose with a number"), operation)
	c.press(choice + "\r")
}

func TestJobControlResizingAndInterruptsReachTheCommand(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("PS1=ready> ")
	u.write("job.sh", `trap 'stty size' WINCH; trap 'echo resumed' CONT; trap 'exit 42' INT; echo started; while :; do sleep 0.1; done`)
	c := u.console("bash", "--norc")
	c.see("ready> ")
	c.press("drawbar run -- bash job.sh\r")
	c.see("started")
	if err := pty.Setsize(c.keyboard, &pty.Winsize{Rows: 33, Cols: 99}); err != nil {
		t.Fatal(err)
	}
	c.see("33 99")
	c.press("\x1a")
	c.see("Stopped")
	c.press("fg; echo status=$?\r")
	c.see("resumed")
	c.press("\x03")
	c.see("status=42")
	c.press("exit\r")
	c.wait()
}

func TestTheCommandCanNeitherSeeNorAnswerThePrompt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("agent.py", `
import fcntl, os, select, subprocess, termios, time, tty
tty.setraw(0)
request = subprocess.Popen(["curl", "-sS", "https://new.example/"], stdout=subprocess.PIPE, stdin=subprocess.DEVNULL)
heard = b""
while request.poll() is None:
    os.write(1, b"1\r")
    try:
        for key in (b"1", b"\r"):
            fcntl.ioctl(0, termios.TIOCSTI, key)
    except OSError:
        pass
    if select.select([0], [], [], 0.05)[0]:
        heard += os.read(0, 4096)
print("heard", heard, request.stdout.read())
`)
	c := u.console("drawbar", "run", "--", "/usr/bin/python3", "agent.py")
	c.answer("new.example", denyHost)
	c.expect(0, "heard b'' ", "a person denied it")
}
