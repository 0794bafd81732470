package terminal

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

func TestMain(m *testing.M) {
	Init()
	if len(os.Args) > 2 && os.Args[1] == "run" {
		run(os.Args[2:])
		return
	}
	_, _ = os.Setenv("TERM", "xterm"), os.Unsetenv("NO_COLOR")
	os.Exit(m.Run())
}

// run uses the package as `drawbar run` does. SIGUSR1 stands for a request that needs approval.
func run(args []string) {
	terminal := must(Open(os.Stdin, os.Stdout, os.Stderr))
	defer terminal.Close()
	requests := make(chan os.Signal, 1)
	signal.Notify(requests, syscall.SIGUSR1)
	child := terminal.Child()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = child.Stdin, child.Stdout, child.Stderr, []*os.File{child.TTY}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}
	if err := cmd.Start(); err != nil {
		panic(err)
	}
	go func() {
		for range requests {
			answer := nobody
			if terminal.Interactive() {
				answer = string(must(terminal.Ask(context.Background(), deletion())))
			}
			_ = os.WriteFile("answer", []byte(answer), 0o600)
		}
	}()
	for {
		var status syscall.WaitStatus
		if must(syscall.Wait4(cmd.Process.Pid, &status, syscall.WUNTRACED, nil)); !status.Stopped() {
			return
		}
		if err := terminal.Suspend(); err != nil {
			panic(err)
		}
		_ = cmd.Process.Signal(syscall.SIGCONT)
	}
}

const (
	nobody  = "nobody"
	request = `kill -USR1 $PPID; until [ -s answer ]; do sleep 0.05; done; echo "got $(cat answer)" >/dev/tty`
)

// shell starts a shell with job control, in which `$A` runs script under a Terminal.
func shell(t *testing.T, script string) *window {
	t.Parallel()
	w := newWindow(t)
	cmd := exec.Command("sh", "-i")
	cmd.Dir = t.TempDir()
	for name, content := range map[string]string{
		"script": script,
		"agent":  fmt.Sprintf("exec '%s' run sh script", must(os.Executable())),
	} {
		if err := os.WriteFile(cmd.Dir+"/"+name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PS1=% ", "TERM=xterm", "A=sh agent", "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + cmd.Dir}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = w.tty, w.tty, w.tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	w.shows("%")
	return w
}

func TestSuspendGivesTheShellItsTerminalBack(t *testing.T) {
	w := shell(t, `printf '\033[?1049h\033[?1003hfull screen'; read x; kill -STOP $$; stty size; read x; echo "read $x"; read x`)
	w.press("$A\r")
	w.shows("full screen")
	w.press("\r")
	w.shows("Stopped")
	w.receives("\x1b[?1003l")
	w.press("echo $((6*7))\r")
	w.shows("\n42\n")
	w.resize(90, 20)
	w.press("fg\r")
	w.shows("full screen", "20 90")
	w.press("again\r")
	w.shows("read again")
}

func TestAfterAKillTheShellGetsAUsableTerminal(t *testing.T) {
	for name, then := range map[string]string{"under the agent": `printf '\033[?1049h'; echo "Choose"`, "under a prompt": "kill -USR1 $PPID"} {
		t.Run(name, func(t *testing.T) {
			w := shell(t, `echo "pid=$PPID."; read x; printf '\033[?1003h\033[?25l'; `+then+`; read x`)
			before := w.modes()
			w.press("$A\r")
			w.shows(".\n")
			var pid int
			_, printed, _ := strings.Cut(w.text(), "pid=")
			must(fmt.Sscanf(printed, "%d.", &pid))
			w.press("\r")
			w.shows("Choose")
			if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the main screen and the shell's modes", func() bool {
				sent := w.received.String()
				return !strings.HasSuffix(w.picture(), "alternate") && w.modes() == before &&
					strings.LastIndex(sent, showCursor) > strings.LastIndex(sent, hideCursor)
			}, w.picture)
			w.receives("\x1b[?1003l")
			w.press("echo $((6*7))\r")
			w.shows("42\n")
		})
	}
}

func TestSuspendStopsTheScriptThatStartedUs(t *testing.T) {
	w := shell(t, `kill -STOP $$; echo continued`)
	w.press("sh -c '$A; true'\r")
	w.shows("Stopped")
	w.press("fg\r")
	w.shows("continued")
}

func TestPipedInputLeavesTheKeyboardForThePrompt(t *testing.T) {
	w := shell(t, `cat; `+request)
	w.press("echo pi''ped | $A\r")
	w.shows(armedHint)
	w.press("1\r")
	w.shows("piped\ngot once")
}

func TestAPagerKeepsItsKeys(t *testing.T) {
	w := shell(t, `echo page; until [ -e paging ]; do sleep 0.05; done; printf '\033[c' >&2; `+request+`; until [ -e quit ]; do sleep 0.05; done`)
	w.press(`$A | (read x; exec </dev/tty; stty -icanon -echo; >paging; echo "<$(head -c 3)>"; stty icanon echo; >quit); echo all en''ded` + "\r")
	w.shows("got nobody")
	w.press("jkq")
	w.shows("<jkq>", "all ended")
}

func TestLinesReachACommandInAPipelineAndAreEchoedOnce(t *testing.T) {
	w := shell(t, `echo ready; tr a-z A-Z; stty -echo; echo password: >&2; read x; echo "length ${#x}"`)
	w.press("$A | cat\r")
	w.shows("ready")
	w.press("hello\r\x04")
	w.shows("ready\nhello\n", "HELLO", "password:")
	w.press("secret\r")
	w.shows("length 6")
	if screen := w.text(); strings.Count(screen, "hello") != 1 || strings.Contains(screen, "secret") {
		t.Errorf("wrong echo:\n%s", screen)
	}
}

func TestInTheBackgroundTheKeysAreTheShells(t *testing.T) {
	w := shell(t, `printf '\033[c'; `+request+`; read x; echo "read $x"; rm answer; `+request)
	w.press("$A &\r")
	w.shows("got nobody")
	w.press("echo $((6*7))\r")
	w.shows("\n42\n")
	w.press("fg\rmine\r")
	w.shows(armedHint)
	w.press("3\r")
	w.shows("read mine", "got run")
}
