package seatbelt

import (
	"bufio"
	"io"
	"maps"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if os.Args[0] == KeeperName {
		syscall.Exit(Keep(os.Args[1], os.Args[2:]))
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAFamilyKeepsItsOrphansAndTakesNoStranger(t *testing.T) {
	at := func(pid, parent, session int) process { return process{identity{pid, 1}, parent, session} }
	drawbar, keeper, stranger := at(5, 4, 4), at(10, 5, 10), at(20, 1, 20)
	f := family{leader: 10}
	f.update([]process{at(13, 11, 13), at(12, 11, 12), at(11, 10, 10), drawbar, keeper, stranger})
	reused := process{identity{13, 2}, 1, 13}
	f.update([]process{drawbar, keeper, stranger, reused, at(12, 1, 12), at(14, 1, 12), at(15, 1, 10)})
	if want := map[identity]bool{{12, 1}: true, {14, 1}: true, {15, 1}: true}; !maps.Equal(f.members, want) {
		t.Errorf("got %v, want %v", f.members, want)
	}
}

func TestWhenDrawbarGoesTheKeeperEndsEverything(t *testing.T) {
	const script = `trap "" HUP TERM; [ -e /dev/fd/6 ] && echo inherited; (sleep 60 &); setsid sh -c 'echo started; sleep 60' & wait`
	folder, null := t.TempDir(), must(os.Open(os.DevNull))
	theirs, lifeline, _ := os.Pipe()
	output, stdout, _ := os.Pipe()
	keeper := &exec.Cmd{
		Path: must(os.Executable()), Args: []string{KeeperName, folder, "/bin/sh", "-c", script}, Stdout: stdout,
		ExtraFiles: []*os.File{theirs, null, null, null}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := keeper.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = stdout.Close(), output.SetDeadline(time.Now().Add(30*time.Second))
	if line, err := bufio.NewReader(output).ReadString('\n'); line != "started\n" {
		t.Errorf("got %q, %v", line, err)
	}
	_, _ = lifeline.Close(), keeper.Wait()
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("something still holds the output: %v", err)
	}
	if _, err := os.Stat(folder); err == nil {
		t.Error("the run's folder is still there")
	}
}
