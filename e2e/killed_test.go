//go:build e2e

package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Unlike bash, sh does not put the terminal's modes back after a killed job.
func TestKillingDrawbarsJobLeavesAUsableTerminalAndNoProcess(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("PS1=ready> ")
	u.write("agent.sh", `trap '' HUP; printf '\033[?1049h\033[?1003h'; flock held sh -c 'echo holding; exec setsid sleep 1000' & wait`)
	c := u.console("sh", "-i")
	c.see("ready> ")
	c.press("stty -g >before; sh -c 'echo $$ >pid; exec drawbar run -- sh agent.sh'\r")
	c.see("holding")
	job, err := strconv.Atoi(strings.TrimSpace(u.read("pid")))
	if err == nil {
		err = syscall.Kill(-job, syscall.SIGKILL)
	}
	if err != nil {
		t.Fatal(err)
	}
	contains(t, c.see("\x1b[?1049l"), "\x1b[?1003l")
	u.host("flock held true")
	c.press("stty -g | cmp - before; exit\r")
	c.expect(0)
}
