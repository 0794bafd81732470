package sandbox

import (
	"bufio"
	"os"
	"testing"
	"time"

	"github.com/creack/pty"
)

func (h *host) openTerminal() (master, slave *os.File) {
	master, slave, err := pty.Open()
	check(err)
	h.Cleanup(func() { _, _ = master.Close(), slave.Close() })
	return master, slave
}

func (h *host) startOnTerminal(script string) (*job, *os.File) {
	master, slave := h.openTerminal()
	cmd := h.shell(script)
	cmd.TTY = slave
	s := h.build()
	check(s.Start(cmd))
	check(slave.Close())
	watchdog := time.AfterFunc(patience, func() { _ = s.Close() })
	h.Cleanup(func() { watchdog.Stop() })
	return &job{h.T, s, master, bufio.NewReader(master)}, master
}

func TestCtrlCInterrupts(t *testing.T) {
	j, _ := newHost(t).startOnTerminal(`echo ready; exec sleep 1000`)
	j.await("ready")
	j.send("\x03")
	j.wantStatus(130)
}

func TestCtrlZStopsUntilContinued(t *testing.T) {
	j, _ := newHost(t).startOnTerminal(`echo ready; read line; echo "got $line"`)
	j.await("ready")
	j.send("\x1a")
	select {
	case <-j.Stopped():
	case <-j.done:
		t.Fatal("the command never stopped")
	}
	check(j.Continue())
	j.send("more\n")
	j.await("got more")
	j.wantStatus(0)
}

func TestResizingReachesTheCommand(t *testing.T) {
	j, master := newHost(t).startOnTerminal(`trap 'stty size; exit' WINCH; echo ready; sleep 1000 & wait`)
	j.await("ready")
	check(pty.Setsize(master, &pty.Winsize{Rows: 31, Cols: 97}))
	j.await("31 97")
}

func TestAShellInsideHasJobControl(t *testing.T) {
	j, _ := newHost(t).startOnTerminal(`PS1='prompt> ' exec sh -i`)
	j.await("prompt> ")
	j.send("sh -c 'echo rea\"\"dy; read line; exit $line'\n")
	j.await("ready")
	j.send("\x1a")
	j.await("prompt> ")
	j.send("fg; exit $?\n")
	j.await("exit $?")
	j.send("5\n")
	j.wantStatus(5)
}

func TestTheTerminalHasANameAndNoNeighbours(t *testing.T) {
	j, _ := newHost(t).startOnTerminal(`echo $(tty) $(ls /dev/pts) end > /dev/tty`)
	j.await("/dev/console ptmx end")
}

func TestAClosedTerminalHangsUp(t *testing.T) {
	j, master := newHost(t).startOnTerminal(`echo ready; exec sleep 1000`)
	j.await("ready")
	check(master.Close())
	j.wantStatus(129)
}

func TestWithoutATTYTheUsersTerminalIsOutOfReach(t *testing.T) {
	h := newHost(t)
	master, users := h.openTerminal()
	must(master.WriteString("password\n"))
	cmd := h.shell(`read line; for fd in 0 1 2; do test -t $fd && line=terminal; done; (: </dev/tty) 2>/dev/null && line=tty; echo "[$line]" >&2`)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = users, users, users
	s := h.build()
	check(s.Start(cmd))
	must(s.Wait())
	check(users.Close())
	(&job{T: t, output: bufio.NewReader(master)}).await("[]")
}
