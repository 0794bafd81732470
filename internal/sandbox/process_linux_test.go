package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/sys/unix"
)

func TestTheExitStatusIsTheCommands(t *testing.T) {
	h := newHost(t)
	for script, status := range map[string]int{`:`: 0, `exit 7`: 7, `kill -TERM $$`: 143, `kill -KILL $$`: 137} {
		h.start(h.build(), script).wantStatus(status)
	}
}

func TestStartSaysWhyACommandCannotRun(t *testing.T) {
	h := newHost(t)
	h.write("home/src/app/bin/plain", "")
	check(os.Chmod(h.write("home/src/app/bin/orphan", "#!/missing\n"), 0o755))
	check(os.Chmod(h.write("home/bin/outside", "#!/bin/sh\n"), 0o755))
	s := h.build()
	env := []string{"PATH=" + h.path("home/bin") + ":" + h.path("home/src/app/bin") + ":" + defaultPath}
	for name, want := range map[string]error{
		"missing": ErrNotFound, "./missing": ErrNotFound, "outside": ErrNotFound, "": ErrNotFound,
		"plain": ErrNotExecutable, "./bin": ErrNotExecutable, "orphan": ErrNotExecutable,
	} {
		if err := s.Start(Command{Args: []string{name}, Env: env}); !errors.Is(err, want) {
			t.Errorf("Start(%q) = %v, want %v", name, err, want)
		}
	}
	if _, err := s.Wait(); !errors.Is(err, errNotStarted) {
		t.Errorf("Wait: %v", err)
	}
	h.start(s, `read line`)
	if err := s.Start(h.shell(`:`)); err == nil {
		t.Error("a second command was started")
	}
}

func TestNothingOfTheParentIsInherited(t *testing.T) {
	h := newHost(t)
	leaked := must(unix.Open(h.Home, unix.O_RDONLY, 0)) // not closed on exec
	defer unix.Close(leaked)
	h.want(`ls /proc/$$/fd; :`, "0\n1\n2")
	h.want(`cat /proc/1/cmdline`, initName+"\x00")
	h.want(`grep -E 'Sig(Ign|Blk)' /proc/self/status | tr -d '0\t'`, "SigBlk:\nSigIgn:")

	out := must(os.Create(h.path("out")))
	defer out.Close()
	s := h.build()
	check(s.Start(Command{Args: []string{"env"}, Env: []string{"ONLY=\xff"}, Stdout: out}))
	must(s.Wait())
	if got := h.read("out"); got != "ONLY=\xff\n" {
		t.Errorf("the environment is %q", got)
	}
}

func TestPid1CannotBeReadTracedOrEnded(t *testing.T) {
	h := newHost(t)
	h.wantRefused("permission denied", `cat /proc/1/environ`, `ls /proc/1/root/`, `cat /proc/1/mem`, `cat /proc/1/exe`, `cat /proc/1/fd/0`)
	h.wantRefused("not permitted", `$PROBE trace`)
	s := h.build()
	j := h.start(s, `for s in TERM INT QUIT ABRT SEGV TSTP STOP KILL; do kill -$s 1; done; echo sent; read line`)
	j.await("sent")
	check(must(s.Listen(":0")).Close())
	j.send("\n")
	j.wantStatus(0)
}

func TestOrphansAreReaped(t *testing.T) {
	h := newHost(t)
	h.want(`pid=$(sh -c 'sleep 0.05 >/dev/null & echo $!'); while test -e /proc/$pid; do sleep 0.01; done; echo gone`, "gone")
}

func TestRiskySystemCallsAreRefused(t *testing.T) {
	h := newHost(t)
	h.wantRefused("not permitted", `$PROBE type`) // on a pipe, so the kernel's own answer would be ENOTTY
	h.wantRefused("not supported", `$PROBE vsock`)
	h.wantRefused("not implemented", `$PROBE io_uring`, `$PROBE keyring`)
}

func TestSignalsReachTheCommand(t *testing.T) {
	h := newHost(t)
	j := h.start(h.build(), `trap 'exit 3' USR1; echo ready; sleep 1000 & wait`)
	j.await("ready")
	check(j.Signal(unix.SIGUSR1))
	j.wantStatus(3)
	if err := j.Signal(unix.SIGUSR1); !errors.Is(err, errEnded) {
		t.Errorf("after the end: %v", err)
	}
}

// In these, the output ends only when the last process that holds it has died.
func TestNothingOutlivesTheCommandOrClose(t *testing.T) {
	h := newHost(t)
	h.want(`sleep 1000 & echo left`, "left")
	j := h.start(h.build(), `sleep 1000 & echo ready; wait`)
	j.await("ready")
	check(j.Close())
	j.rest()
	j.wantStatus(137)
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	h := newHost(t)
	output, stdout, err := os.Pipe()
	check(err)
	defer output.Close()
	check(output.SetDeadline(time.Now().Add(patience)))
	parent := exec.Command(h.self, "probe", "parent", h.Workspace, h.Home, h.PrivateHome)
	parent.Stdout = stdout
	check(errors.Join(parent.Start(), stdout.Close()))
	j := &job{T: t, output: bufio.NewReader(output)}
	j.await("started")
	check(parent.Process.Kill())
	_ = parent.Wait()
	j.rest()
}

func TestRedirectedFilesGiveOnlyTheirBytes(t *testing.T) {
	h := newHost(t)
	cmd := h.shell(`cat; echo err >&2; echo out; echo changed > /proc/self/fd/0; : > /proc/self/fd/1`)
	cmd.Stdin = must(os.Open(h.write("home/in", "in\n")))
	cmd.Stdout = must(os.OpenFile(h.write("home/log", "old\n"), os.O_WRONLY|os.O_APPEND, 0))
	cmd.Stderr = cmd.Stdout
	defer cmd.Stdin.Close()
	defer cmd.Stdout.Close()
	s := h.build()
	check(s.Start(cmd))
	must(s.Wait())
	if got := h.read("home/in") + h.read("home/log"); got != "in\nold\nin\nerr\nout\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestOutputThatCannotBeWrittenIsAnError(t *testing.T) {
	h := newHost(t)
	cmd := h.shell(`test -c /dev/stdin && echo text`)
	cmd.Stdin, cmd.Stdout = must(os.Open(os.DevNull)), must(os.OpenFile("/dev/full", os.O_WRONLY, 0))
	defer cmd.Stdin.Close()
	defer cmd.Stdout.Close()
	s := h.build()
	check(s.Start(cmd))
	if _, err := s.Wait(); !errors.Is(err, unix.ENOSPC) {
		t.Errorf("Wait: %v", err)
	}
}

func TestCheckBuildsTheWalls(t *testing.T) {
	if err := Check(); err != nil {
		t.Fatal(err)
	}
}

func TestARefusalComesWithItsFix(t *testing.T) {
	for _, c := range []struct {
		cause             error
		file, value, want string
	}{
		{unix.ENOSPC, "other", "", "user.max_user_namespaces"},
		{unix.EPERM, "proc/sys/kernel/unprivileged_userns_clone", "0\n", "unprivileged_userns_clone=1"},
		{unix.EACCES, "proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "apparmor_parser -r"},
		{unix.EPERM, "proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "dmesg"},
		{unix.EPERM, ".dockerenv", "", "seccomp=unconfined"},
		{unix.ENOSYS, "other", "", "Linux 5.12"},
		{io.EOF, ".dockerenv", "", ""},
	} {
		root := fstest.MapFS{c.file: {Data: []byte(c.value)}}
		err := withHint(reportOf(fmt.Errorf("mount: %w", c.cause)).err(), root)
		if _, hint, _ := strings.Cut(err.Error(), "\nhint: "); !strings.Contains(hint, c.want) || c.want == "" && hint != "" {
			t.Errorf("%v with %s: %v", c.cause, c.file, err)
		}
	}
}

func BenchmarkBuildAndRun(b *testing.B) {
	for b.Loop() {
		check(Check())
	}
}

func TestTheAppArmorHintIsThePackagesProfile(t *testing.T) {
	_, rules, _ := strings.Cut(string(must(os.ReadFile("../../packaging/apparmor/drawbar"))), "\n\n")
	want := "printf '%s\\n' '" + strings.ReplaceAll(strings.TrimSpace(rules), "\n", "' '") + "' |"
	if hint := appArmorHint(); !strings.Contains(hint, want) {
		t.Errorf("no %q in %q", want, hint)
	}
}
